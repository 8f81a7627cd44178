"""What an ordinary test does with the learner's file is done in the learner's process instead.

What can't be, such as unpickling what the code wrote, is refused: it would run that code here.
"""

import builtins
import inspect
import io
import os
import pickle
import re
import runpy
import shlex
import subprocess
import sys
import unittest.case
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PurePath
from types import SimpleNamespace
from typing import Any, NoReturn

from grader.marking.imports import LearnerModule
from grader.marking.safeguards import patched
from grader.remote.failure import Failure
from grader.remote.proxies import NEEDS_INSIDE
from grader.remote.session import Session
from grader.remote.standins import Rules, remote_of
from grader.sandbox.loader import no_input
from grader.suite.scripts import run_script
from grader.suite.source_rules import source_of


def _refuse(what: str) -> Callable[..., NoReturn]:
    def refuse(*args: object, **kwargs: object) -> NoReturn:
        raise Failure(f"The suite uses {what}, {NEEDS_INSIDE}.")

    return refuse


REFUSED_BUILTINS = {name: _refuse(f"`{name}`") for name in ("eval", "exec")}
_REFUSED = [(pickle, "load"), (pickle, "loads"), (pickle._Unpickler, "load")]
_REFUSED += [(subprocess.Popen, "__init__"), (os, "system")]


class _Nobody(io.StringIO):
    def readline(self, size: int | None = -1, /) -> str:  # type: ignore[override]
        return ""


@contextmanager
def intercepting(session: Session, exercises: Mapping[str, str], suites: str) -> Iterator[None]:
    """Also puts back what tests are apt to change and leave."""
    real_run, real_source = subprocess.run, inspect.getsource

    def by_file(path: str) -> str | None:
        file, own = PurePath(path).name, session.program.name
        found = [id for name, id in exercises.items() if f"{name.rpartition('.')[2]}.py" == file]
        return own if own in found else next(reversed(found), None)

    def run(args: Any, **options: Any) -> Any:
        words = shlex.split(args) if isinstance(args, str) else [*map(str, args)]
        match [word for word in words[1:3] if word != "-u"]:
            case ["-m", name] if name in exercises:
                exercise, rest = exercises[name], words[3:]
            case [file, *_] if found := by_file(file):
                exercise, rest = found, words[words.index(file) + 1 :]
            case _:
                return real_run(args, **options)
        if not re.match(r"py(thon)?[\d.]*(\.exe)?$", PurePath(words[0]).name):
            return real_run(args, **options)
        return _as_subprocess(session, exercise, args, rest, **options)

    def run_module(name: str, init_globals: Any = None, run_name: Any = None, **more: Any) -> Any:
        exercise = exercises.get(name) or by_file(name)
        if exercise is None:
            _refuse(f"runpy on {name}")()
        session.connect()
        module = session.request("run", exercise, run_name or "<run_path>", rules=Rules.PLAIN)
        return _Globals(module)

    def getsource(value: Any) -> str:
        if isinstance(value, LearnerModule):
            return source_of(session.program.modules[value._exercise_], "")
        if remote := remote_of(value):
            return source_of(session.program.modules[session.program.name], remote.origin.name)
        return real_source(value)

    environment = dict(os.environ._data)  # type: ignore[attr-defined]
    stdin, ask = _Nobody(), builtins.input
    with patched(
        *((owner, name, _unless_for_suite(owner, name, suites)) for owner, name in _REFUSED),
        (subprocess, "run", run),
        (runpy, "run_module", run_module),
        (runpy, "run_path", lambda path, *a, **k: run_module(str(path), *a, **k)),
        (inspect, "getsource", getsource),
        (sys, "argv", [f"{session.program.name}.py"]),
        (sys, "stdin", stdin),
        (builtins, "input", lambda *a: no_input() if sys.stdin is stdin else ask(*a)),
        (builtins, "print", print),
        # Feedback is made from the operands. unittest's own diff can take minutes.
        (unittest.case, "difflib", SimpleNamespace(ndiff=lambda *texts: ())),
        (unittest.case, "pprint", SimpleNamespace(pformat=lambda value: "")),
    ):
        try:
            yield
        finally:
            if os.environ._data != environment:  # type: ignore[attr-defined]
                os.environ.clear()
                os.environ.update({os.fsdecode(k): os.fsdecode(v) for k, v in environment.items()})


@contextmanager
def reading_at_hand(files: Mapping[str, Path]) -> Iterator[None]:
    """The suite reads these by relative paths, whatever the learner's code has written there."""
    real = io.open
    places = {os.path.abspath(name): path for name, path in files.items()}  # noqa: PTH100

    def open_file(file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
        if isinstance(file, str | PurePath) and set(mode) <= set("rbt"):
            file = places.get(os.path.abspath(file), file)  # noqa: PTH100
        return real(file, mode, *args, **kwargs)

    with patched(*((owner, "open", open_file) for owner in (builtins, io) if files)):
        yield


def _unless_for_suite(owner: Any, name: str, suites: str) -> Callable[..., Any]:
    """A library may still start a program for its own needs, and other threads do as they like."""
    real = getattr(owner, name)

    def guarded(*args: Any, **kwargs: Any) -> Any:
        frame: Any = sys._getframe(1)
        while frame and not frame.f_code.co_filename.startswith(suites):
            module = frame.f_globals.get("__name__", "")
            is_program = owner in (subprocess.Popen, os)
            if module.startswith("importlib") or (
                is_program and module not in ("subprocess", "os", __name__)
            ):
                return real(*args, **kwargs)
            frame = frame.f_back
        what = "another program" if owner in (subprocess.Popen, os) else "pickle"
        return (_refuse(what) if frame else real)(*args, **kwargs)

    return guarded


class _Globals(Mapping[str, Any]):
    """What `runpy` gives. Only the names that the test asks for cross."""

    def __init__(self, module: Any) -> None:
        self._module = module

    def __getitem__(self, name: str) -> Any:
        try:
            return getattr(self._module, name)
        except AttributeError:
            raise KeyError(name) from None

    def __iter__(self) -> Iterator[str]:
        return iter(dir(self._module))

    def __len__(self) -> int:
        return len(dir(self._module))


def _as_subprocess(
    session: Session, exercise: str, args: Any, given: list[str], **options: Any
) -> subprocess.CompletedProcess[Any]:
    typed = options.get("input") or getattr(options.get("stdin"), "read", bytes)()
    stdin = typed.encode() if isinstance(typed, str) else typed
    done = run_script(session, exercise, tuple(given), stdin, str(options.get("cwd") or ""))
    out, err = done.stdout, done.stderr
    if options.get("stderr") == subprocess.STDOUT:
        out += err
    is_text = any(map(options.get, ("text", "universal_newlines", "encoding", "errors")))
    kept = (
        (text if is_text else text.encode())
        if options.get("capture_output") or options.get(stream) == subprocess.PIPE
        else None
        for stream, text in (("stdout", out), ("stderr", err))
    )
    completed = subprocess.CompletedProcess(args, done.exit_code, *kept)
    if options.get("check"):
        completed.check_returncode()
    return completed
