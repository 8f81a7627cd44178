"""Exceptions from the learner's side, as feedback and as something that a suite can catch."""

import builtins
from functools import lru_cache
from typing import Any, NamedTuple

from grader.suite.failure import Failure
from grader.text import one_line, shortened

_ADVICE = {
    "RecursionError": "A function calls itself without ever stopping.",
    "MemoryError": "Your code asked for more memory than it may use: check the sizes.",
    "SystemExit": "Your code calls exit: `return` the result instead.",
    "SyntaxError": "Python can't read this file: mend the line shown.",
    "PermissionError": "While it is checked, code can't use files, the network or other programs.",
}
_ADVICE_BY_MESSAGE = {
    "truth value of an array": "`if`, `and`, `or` and `max` can't take a whole array.",
    "could not be broadcast": "Two arrays' shapes don't fit: print each `.shape` before this line.",
    "mismatch in its core dimension": "In A @ B, A needs as many columns as B has rows.",
    "not aligned": "In np.dot(A, B), A needs as many columns as B has rows.",
    "() takes no arguments": "No constructor is found: it is `__init__`, with two _ each side.",
    "as a data type": "A shape is one argument, in brackets of its own: np.zeros((n, 1)).",
    "'tuple' object cannot be interpreted as an integer": (
        "A tuple was given where whole numbers are wanted: np.random.randn(rows, columns), say, "
        "takes no brackets of its own."
    ),
    "converted to a scalar index": (
        "An array was given where one whole number is wanted. If this is np.max, its second "
        "argument is an axis: to compare entry by entry, use np.maximum."
    ),
    "name 'np' is not defined": "NumPy is not imported: add `import numpy as np` at the top.",
    "name 'math' is not defined": "math is not imported: add `import math` at the top.",
    "name 'random' is not defined": "Write `np.random`, or add `import random` at the top.",
    "converted to Python scalars": "`math` and `float` take one number: for an array, use NumPy.",
    "'NoneType'": "A value here is None: did a function end without `return`?",
    "Cannot cast ufunc": "`+=` and its kin can't put floats into an array of integers.",
}


class Frame(NamedTuple):
    file: str
    line: int
    function: str
    code: str

    def __str__(self) -> str:
        within = f", in {self.function}" if self.function not in ("", "<module>") else ""
        return f"{self.file}, line {self.line}{within}:  {self.code}"


class Raised(NamedTuple):
    """An exception as it arrives. With no class name, `message` is a sentence of the grader's."""

    classes: tuple[str, ...]
    message: str
    frames: list[Frame]

    @property
    def summary(self) -> str:
        return ": ".join(part for part in (self.classes[0], self.message) if part)

    def as_skipped(self) -> str:
        """A note on the top-level statement that raised this."""
        if not self.frames:
            return f"A cell was skipped: {self.summary}"
        first, last = self.frames[0], self.frames[-1]
        source = f" (in {last.file}, line {last.line})" if last != first else ""
        return f"{first.file}, line {first.line} was skipped: {self.summary}{source}"

    def failure(self, own_files: set[str]) -> Failure:
        advice = next((_ADVICE[name] for name in self.classes if name in _ADVICE), "")
        advice = next(
            (say for sign, say in _ADVICE_BY_MESSAGE.items() if sign in self.message), advice
        )
        failure = failure_at(self.frames, self.summary, advice)
        failure.symptom = self.summary
        elsewhere = failure.file is not None and failure.file not in own_files
        if "NotImplementedError" in self.classes and self.frames:
            unfinished = self.frames[-1]
            failure.advice = f"{unfinished.function} in {unfinished.file} is not written yet."
            failure.not_started = not elsewhere
        elif elsewhere:
            failure.advice = f"The error comes from {failure.file}. {advice}".strip()
        return failure


class LearnerError(Exception):
    """What a stand-in raises. It is also an instance of the built-in class that was raised."""

    failure: Failure


def failure_at(frames: list[Frame], summary: str, advice: str = "") -> Failure:
    failure = Failure("\n".join([*map(str, frames), summary]), advice)
    if frames:
        failure.file, failure.line = frames[-1][:2]
    return failure


def read_frames(data: Any) -> list[Frame]:
    frames = []
    for frame in data[:5]:
        match frame:
            case str(file), int(line), str(function), str(code) if 0 < line < 2**31:
                file, function, code = (one_line(shortened(t, 200)) for t in (file, function, code))
                frames.append(Frame(file, line, function, code))
            case _:
                raise ValueError("not a frame")
    return frames


def read_classes(data: Any) -> tuple[str, ...]:
    if not (isinstance(data, list) and data and all(isinstance(name, str) for name in data)):
        raise ValueError("not class names")
    return tuple(one_line(name[:100]) for name in data[-20:])


def read_raised(data: Any) -> Raised:
    classes, message, frames = data
    if not isinstance(message, str):
        raise ValueError("not a message")
    return Raised(read_classes(classes), shortened(message, 1000), read_frames(frames))


@lru_cache(maxsize=256)
def local_class(classes: tuple[str, ...]) -> type[LearnerError]:
    """A class that `except` and `pytest.raises` treat as they would the remote one."""
    name = classes[0]
    if (builtin := builtin_class(classes[:1], Exception)) and builtin is not Exception:
        bases: tuple[type, ...] = (LearnerError, builtin)
    elif len(classes) > 1 and name != "Exception":
        bases = (local_class(classes[1:]),)
    else:
        return LearnerError
    # Exception's own methods, since some built-in classes demand arguments of their own.
    methods = {"__init__": BaseException.__init__, "__str__": BaseException.__str__}
    return type(name, bases, methods)


def builtin_class(classes: tuple[str, ...], base: type[Exception]) -> Any:
    for name in classes:
        found = vars(builtins).get(name)
        if isinstance(found, type) and issubclass(found, base) and found is not ExceptionGroup:
            return found
    return None
