"""What an ordinary test does with the learner's file is done in the learner's process instead.

What can't be, such as unpickling what the code wrote, is refused: it would run that code here.
"""

import builtins
import inspect
import io
import json
import os
import pickle
import runpy
import subprocess
import sys
import unittest.case
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PurePath
from types import SimpleNamespace
from typing import Any, NoReturn

from grader.marking.imports import LearnerModule
from grader.remote.failure import Failure
from grader.remote.proxies import NEEDS_INSIDE
from grader.remote.session import Session
from grader.remote.standins import Rules, plain, remote_of
from grader.sandbox.commands import Command, module_at, script_patches
from grader.sandbox.loader import no_input
from grader.sandbox.patching import patched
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
    real_source, real_default = inspect.getsource, json.JSONEncoder.default
    own = session.program.name
    # Of several with one file name, this exercise's own is meant.
    modules = dict(sorted(exercises.items(), key=lambda pair: pair[1] == own))

    def run(command: Command) -> tuple[str, str, int]:
        if command.seconds:
            session.allow(command.seconds)
        done = run_script(session, *command[:-1])
        if command.seconds:
            session.allow(0.0)
        return done.stdout, done.stderr, done.exit_code

    def run_module(name: str, init_globals: Any = None, run_name: Any = None, **more: Any) -> Any:
        exercise = exercises.get(name) or module_at(name, modules)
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

    def for_json(encoder: json.JSONEncoder, value: Any) -> Any:
        is_data = remote_of(value) and isinstance(value, list | tuple | dict)
        return plain(value) if is_data else real_default(encoder, value)

    environment = dict(os.environ._data)  # type: ignore[attr-defined]
    stdin, ask = _Nobody(), builtins.input
    refusals = [(owner, name, _unless_for_suite(owner, name, suites)) for owner, name in _REFUSED]
    others = (
        (runpy, "run_module", run_module),
        (runpy, "run_path", lambda path, *a, **k: run_module(str(path), *a, **k)),
        (inspect, "getsource", getsource),
        (json.JSONEncoder, "default", for_json),
        (sys, "argv", [f"{session.program.name}.py"]),
        (sys, "stdin", stdin),
        # Tests end a capture with `sys.stdout = sys.__stdout__`, which must not reach our terminal.
        (sys, "__stdin__", stdin),
        (sys, "__stdout__", sys.stdout),
        (sys, "__stderr__", sys.stderr),
        (builtins, "input", lambda *a: no_input() if sys.stdin is stdin else ask(*a)),
        (builtins, "print", print),
        # Feedback is made from the operands. unittest's own diff can take minutes.
        (unittest.case, "difflib", SimpleNamespace(ndiff=lambda *texts: ())),
        (unittest.case, "pprint", SimpleNamespace(pformat=lambda value: "")),
    )
    with patched(*refusals), patched(*script_patches(modules, run), *others):
        try:
            yield
        finally:
            if os.environ._data != environment:  # type: ignore[attr-defined]
                os.environ.clear()
                os.environ.update({os.fsdecode(k): os.fsdecode(v) for k, v in environment.items()})


@contextmanager
def reading_at_hand(files: Mapping[str, Path]) -> Iterator[None]:
    """The suite reads these by relative paths, whatever the learner's code has written there."""
    real_open, real_stat = io.open, os.stat
    places = {os.path.abspath(name): path for name, path in files.items()}  # noqa: PTH100

    def place(file: Any) -> Any:
        is_path = isinstance(file, str | PurePath)
        return places.get(os.path.abspath(file), file) if is_path else file  # noqa: PTH100

    def open_file(file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
        return real_open(place(file) if set(mode) <= set("rbt") else file, mode, *args, **kwargs)

    def stat(path: Any, **options: Any) -> Any:
        return real_stat(place(path), **options)

    changes = (builtins, "open", open_file), (io, "open", open_file), (os, "stat", stat)
    with patched(*changes if files else ()):
        yield


def _unless_for_suite(owner: Any, name: str, suites: str) -> Callable[..., Any]:
    """A library may still start a program for its own needs, and other threads do as they like."""
    real, is_program = getattr(owner, name), owner in (subprocess.Popen, os)

    def guarded(*args: Any, **kwargs: Any) -> Any:
        frame: Any = sys._getframe(1)
        while frame and not frame.f_code.co_filename.startswith(suites):
            module = frame.f_globals.get("__name__", "")
            if module.startswith("importlib") or (
                is_program and module not in ("subprocess", "os", module_at.__module__)
            ):
                return real(*args, **kwargs)
            frame = frame.f_back
        if frame and is_program:
            raise Failure("The suite starts another program than the learner's, which none may.")
        return (_refuse("pickle") if frame else real)(*args, **kwargs)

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
