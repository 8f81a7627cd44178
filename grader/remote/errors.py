"""Exceptions from the learner's side, as feedback and as something that a suite can catch."""

import builtins
from contextlib import suppress
from typing import Any

from grader.remote.failure import Failure
from grader.sandbox.protocol import Facts, Frame, Raised
from grader.text import one_line, shortened

_FAILURE = "_failure_"


def summary(raised: Raised) -> str:
    return ": ".join(filter(None, (*raised.classes[:1], raised.message))) or "An exception"


def cleaned(raised: Raised) -> Raised:
    """Within limits, and with nothing that a terminal would act on."""
    classes = tuple(one_line(name[:100]) for name in raised.classes[-20:]) or ("",)
    facts = Facts(*(one_line(shortened(fact, 400)) for fact in raised.facts))
    return Raised(classes, shortened(raised.message, 1000), cleaned_frames(raised.frames), facts)


def cleaned_frames(frames: tuple[Frame, ...]) -> tuple[Frame, ...]:
    def short(text: str) -> str:
        return one_line(shortened(text, 200))

    return tuple(
        Frame(short(file), line, short(function), short(code))
        for file, line, function, code in frames[:5]
        if 0 < line < 2**31
    )


def skipped_note(raised: Raised) -> str:
    """On the top-level statement that raised this."""
    if not raised.frames:
        return f"A cell was skipped: {summary(raised)}"
    first, last = raised.frames[0], raised.frames[-1]
    source = f" (in {last.file}, line {last.line})" if last != first else ""
    return f"{first.file}, line {first.line} was skipped: {summary(raised)}{source}"


def failure_from(raised: Raised) -> Failure:
    detail = "\n".join(filter(None, (raised.facts.seen, summary(raised))))
    return Failure(detail, symptom=summary(raised), frames=raised.frames, raised=raised)


def attach(error: BaseException, failure: Failure) -> None:
    vars(error)[_FAILURE] = failure


def failure_of(error: BaseException) -> Failure | None:
    """None unless it is a failure, or came from the learner's code."""
    found = error if isinstance(error, Failure) else vars(error).get(_FAILURE)
    return found if type(found) is Failure else None


def rebuilt(kind: type[BaseException], args: Any, fields: Any) -> BaseException:
    """An exception of this class, made without running any constructor but a built-in one."""
    base: Any = next(each for each in kind.__mro__ if each.__module__ == "builtins")
    try:
        error = kind.__new__(kind, *args)
    except (TypeError, ValueError):
        return Exception(*args)
    with suppress(TypeError, ValueError):
        base.__init__(error, *args)
    for name, value in fields:
        if type(name) is str and not name.startswith("__"):
            with suppress(TypeError, AttributeError):
                BaseException.__setattr__(error, name, value)
    return error


def rebuilt_warning(raised: Raised) -> Warning:
    kinds = (vars(builtins).get(name) for name in raised.classes)
    kind = next((k for k in kinds if isinstance(k, type) and issubclass(k, Warning)), UserWarning)
    return kind(raised.message[:500])
