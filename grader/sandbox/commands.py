"""Lets a test start the learner's script with `subprocess` or `os.system`, though no process may.

The script runs in the learner's process, in one go, once the test asks for its outcome.
"""

import io
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path, PurePath
from typing import Any, NamedTuple

_PYTHON = re.compile(r"py(thon)?[\d.]*(\.exe)?")
_FLAGS = re.compile(r"-[uBEIOsS]+")
_REDIRECTS = {"<": "stdin", ">": "stdout", "2>": "stderr"}
_SHELL_WORD = re.compile(r"""2>&1|2?>|[<|]|(?:"[^"]*"|'[^']*'|[^\s<>|])+""")


class Command(NamedTuple):
    module: str
    args: tuple[str, ...]
    stdin: bytes
    cwd: str
    environ: tuple[tuple[str, str], ...]
    """The variables that differ from the test's own."""
    seconds: float = 0.0
    """How long the test waits, if it has said."""


Run = Callable[[Command], tuple[str, str, int]]
"""Gives the output, the error output and the exit code."""


def module_at(path: str, modules: Mapping[str, str]) -> str | None:
    """`modules` has the learner's, by the names that import them. The last that fits counts."""
    file = PurePath(path).name.replace("-", "_").lower()
    named = reversed([*modules.items()])
    found = (id for name, id in named if f"{name.split('.')[-1].lower()}.py" == file)
    return next(found, None)


def script_patches(modules: Mapping[str, str], run: Run) -> list[tuple[object, str, object]]:
    """The attributes to set. Any other command goes to the real function."""
    real_popen, real_system = subprocess.Popen, os.system

    def script(args: Any, options: dict[str, Any]) -> _Script | None:
        words, redirects = _split(args)
        rest = words[1:]
        while rest and _FLAGS.fullmatch(rest[0]):
            del rest[0]
        if not (rest and _PYTHON.fullmatch(PurePath(words[0]).name)):
            return None
        if rest[0] == "-m" and rest[1:]:
            module, given = modules.get(rest[1]), rest[2:]
        else:
            module, given = module_at(rest[0], modules), rest[1:]
        return _Script(args, module, given, options | redirects, run) if module else None

    class Popen(real_popen):  # type: ignore[misc, valid-type]
        def __new__(cls, args: Any, *more: Any, **options: Any) -> Any:
            return script(args, options) or super().__new__(cls)

    def system(command: str) -> int:
        started = script(command, {})
        return started.wait() << 8 * (os.name == "posix") if started else real_system(command)

    return [(subprocess, "Popen", Popen), (os, "system", system)]


def _split(args: Any) -> tuple[list[str], dict[str, Any]]:
    """Of the shell it knows `<`, `>`, `2>`, `2>&1`, and a pipe from `echo` or `cat`."""
    if not isinstance(args, str | os.PathLike):
        return [*map(str, args)], {}
    words: list[str] = []
    redirects: dict[str, Any] = {}
    pending = iter(_SHELL_WORD.findall(str(args)))
    for word in pending:
        match word, words:
            case "2>&1", _:
                redirects["stderr"] = subprocess.STDOUT
            case "<" | ">" | "2>", _:
                redirects[_REDIRECTS[word]] = Path(*shlex.split(next(pending, "")))
            case "|", ["cat", file]:
                words, redirects["stdin"] = [], Path(file)
            case "|", ["echo", *said]:
                text = " ".join(said).removeprefix("-e ").replace(r"\n", "\n")
                words, redirects["stdin"] = [], io.StringIO(f"{text}\n")
            case "|", _:
                return [], {}
            case _:
                words += shlex.split(word)
    return words, redirects


class _Input(io.BytesIO):
    def close(self) -> None:
        """The script has yet to read it."""


class _Script:
    """Stands for a `Popen`."""

    def __init__(
        self, args: Any, module: str, given: list[str], options: dict[str, Any], run: Run
    ) -> None:
        self.args, self._options, self._run = args, options, run
        self._is_text = any(map(options.get, ("text", "universal_newlines", "encoding", "errors")))
        self._typed = _Input()
        self.stdin: Any = None
        if options.get("stdin") == subprocess.PIPE:
            text = self._is_text and io.TextIOWrapper(self._typed, "utf-8", write_through=True)
            self.stdin = text or self._typed
        cwd = str(Path(options.get("cwd") or "").resolve())
        environ = tuple(dict(options.get("env") or {}).items() - os.environ.items())
        self._command = Command(module, (*given,), b"", cwd, environ)

    def __enter__(self) -> "_Script":
        return self

    def __exit__(self, *error: object) -> None:
        if not error[0]:
            self.wait()

    @cached_property
    def _outcome(self) -> tuple[Any, Any, int]:
        source = self._options.get("stdin")
        if isinstance(source, Path):
            typed = (self._command.cwd / source).read_bytes()
        else:
            typed = getattr(source, "read", self._typed.getvalue)()
        stdin = typed.encode() if isinstance(typed, str) else typed
        out, err, code = self._run(self._command._replace(stdin=stdin))
        if self._options.get("stderr") == subprocess.STDOUT:
            out, err = out + err, ""
        return self._deliver("stdout", out), self._deliver("stderr", err), code

    def _deliver(self, stream: str, text: str) -> Any:
        target = self._options.get(stream) or getattr(sys, stream)
        if target == subprocess.PIPE:
            return io.StringIO(text, None) if self._is_text else io.BytesIO(text.encode())
        if isinstance(target, Path):
            (self._command.cwd / target).write_bytes(text.encode())
        elif not isinstance(target, int):
            target.write(text.encode() if "b" in getattr(target, "mode", "") else text)
            target.flush()
        return None

    stdout = property(lambda self: self._outcome[0])
    stderr = property(lambda self: self._outcome[1])
    returncode = property(lambda self: self._outcome[2])

    def communicate(self, input: Any = None, timeout: float | None = None) -> tuple[Any, ...]:
        if input and self.stdin:
            self.stdin.write(input)
        self.wait(timeout)
        return tuple(stream and stream.read() for stream in self._outcome[:2])

    def wait(self, timeout: float | None = None) -> int:
        self._command = self._command._replace(seconds=timeout or 0.0)
        return self._outcome[2]

    poll = wait

    def kill(self) -> None:
        vars(self).setdefault("_outcome", (None, None, -9))

    terminate = kill
