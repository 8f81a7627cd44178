"""Steps through one call, line by line, and notes the variables after each."""

import reprlib
import sys
from collections.abc import Callable
from types import FrameType, ModuleType
from typing import Any

import numpy as np

from grader.sandbox.source import Modules
from grader.sandbox.tracebacks import message_of

MAX_STEPS = 500
_MAX_VARIABLES = 30
_MAX_TEXT = 240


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
                outcome = "returns {1}".format(*_summary(value))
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


def _variables(frame: FrameType) -> tuple[tuple[str, str, str], ...]:
    found = dict(frame.f_locals)
    if hasattr(own := found.get("self"), "__dict__"):
        found |= {f"self.{name}": value for name, value in vars(own).items()}
        del found["self"]
    shown = [
        (name, *_summary(value))
        for name, value in found.items()
        if not (name.startswith("__") or isinstance(value, ModuleType))
    ]
    return tuple(shown[:_MAX_VARIABLES])


class _Short(reprlib.Repr):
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
