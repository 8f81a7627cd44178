"""Steps through one call, line by line, and notes the variables after each."""

import inspect
import reprlib
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from types import FrameType, ModuleType
from typing import Any

import numpy as np

from grader.sandbox.source import Modules
from grader.sandbox.tracebacks import message_of

MAX_STEPS = 500
_MAX_VARIABLES = 30
_MAX_TEXT = 400
_MAX_COMPARED = 10_000
"""Of a value with more entries than this, only a change in what is shown is noticed."""


class _Enough(BaseException):
    pass


def trace(sources: Modules, run: Callable[..., Any], args: Any, pairs: Any = ()) -> tuple[Any, ...]:
    """A step is a file, a line, its function, its depth, the variables and what came of it."""
    files = {chunk.file for chunks in sources.values() for chunk in chunks}
    steps: list[tuple[Any, ...]] = []
    running: list[list[Any]] = []
    """For each of the learner's functions that has been entered: its line, and what it raised."""

    def note(frame: FrameType, event: str, value: Any) -> Any:
        code = frame.f_code
        if code.co_filename not in files or code.co_name.endswith(("comp>", "genexpr>")):
            return None
        if event == "call":
            running.append([frame.f_lineno, ""])
        elif event == "exception":
            running[-1][1] = f"raises {value[0].__name__}: {message_of(value[1])}"[:_MAX_TEXT]
        else:
            line, outcome = running[-1]
            if event == "return" and not outcome:
                yields = code.co_flags & inspect.CO_GENERATOR and value is not None
                outcome = f"{'yields' if yields else 'returns'} {_summary(value)[1]}"
            if len(steps) + 1 == MAX_STEPS:
                outcome = f"The trace ends here, after {MAX_STEPS} steps."
            place = code.co_filename, line, code.co_name, len(running) - 1
            steps.append((*place, _variables(frame), outcome))
            running[-1] = [frame.f_lineno, ""]
            if event == "return":
                running.pop()
            if len(steps) >= MAX_STEPS:
                raise _Enough
        return note

    sys.settrace(note)
    try:
        run(*args, **dict(pairs))
    except (Exception, SystemExit, _Enough):
        pass  # the last step tells of it
    finally:
        sys.settrace(None)
    return tuple(steps[:MAX_STEPS])


def _variables(frame: FrameType) -> tuple[tuple[str, str, str, str], ...]:
    found = dict(frame.f_locals)
    if type(members := getattr(found.get("self"), "__dict__", None)) is dict:
        found |= {f"self.{name}": value for name, value in members.items()}
        del found["self"]
    shown = [
        (name, value)
        for name, value in found.items()
        if not (name.startswith("__") or isinstance(value, ModuleType))
    ]
    return tuple(
        (name, *_summary(value), _digest(value)) for name, value in shown[-_MAX_VARIABLES:]
    )


def _digest(value: Any) -> str:
    """Shows a change in a part of the value that its summary leaves out."""
    with suppress(Exception):
        if isinstance(value, np.ndarray) and value.size <= _MAX_COMPARED:
            return str(zlib.crc32(value.tobytes()))
        if type(value) in (list, dict, set, str) and len(value) <= _MAX_COMPARED:
            return str(hash(repr(value)))
    return ""


class _Short(reprlib.Repr):
    def __init__(self) -> None:
        super().__init__()
        self.maxlevel, self.maxstring, self.maxother = 3, 200, 200
        self.maxlist = self.maxtuple = self.maxset = self.maxdict = 12

    def repr_ndarray(self, value: Any, level: int) -> str:
        text = np.array2string(value, precision=4, threshold=24, edgeitems=2, separator=", ")
        return " ".join(text.split())

    def repr_float(self, value: float, level: int) -> str:
        return repr(float(f"{value:.6g}"))

    repr_float64 = repr_float


def _summary(value: Any) -> tuple[str, str]:
    """Its type or shape, and its value."""
    kind = type(value).__name__
    if isinstance(shape := getattr(value, "shape", None), tuple) and shape:
        kind = f"{'array' if kind == 'ndarray' else kind} {tuple(shape)}"
    elif isinstance(value, list | tuple | dict | set):
        kind = f"{kind} of {len(value):,}"
    return kind, _Short().repr(value)[:_MAX_TEXT]
