"""What an adviser is given, and what it gives."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from grader.course import Course
from grader.marking.attempts import Attempt
from grader.marking.checks import Check, Suite
from grader.marking.rubric import Rubric
from grader.marking.trials import Trials
from grader.remote.failure import Failure
from grader.remote.session import Program, Session
from grader.remote.standins import remote_of
from grader.sandbox.source import Chunk

Failures = Mapping[Check, Failure]


class Advice(NamedTuple):
    says: str
    blames: str | None = None
    """Another exercise, in whose module the fault lies."""


@dataclass(frozen=True)
class Means:
    """For running more code, to find out why a check failed."""

    suite: Suite
    rubric: Rubric
    trials: Trials
    seed: int
    open_session: Callable[..., AbstractContextManager[Session]]
    """Given a program, and any limits other than the course's."""


@dataclass(frozen=True)
class Evidence:
    course: Course
    attempt: Attempt
    means: Means | None = None
    """None for visible examples, and for tests that ran inside."""

    @property
    def program(self) -> Program:
        return self.attempt.session.program

    @property
    def answer(self) -> Chunk:
        """In a notebook, the other cells may hold old copies."""
        chunks = self.program.modules.get(self.program.name, ())
        return next((chunk for chunk in reversed(chunks) if not chunk.fills_gaps), Chunk("", ""))


def function_of(failure: Failure) -> str | None:
    """The name of the last that was called."""
    return failure.call.origin.name if failure.call else None


def by_function(failures: Failures) -> dict[str | None, dict[Check, Failure]]:
    found: dict[str | None, dict[Check, Failure]] = {}
    for check, failure in failures.items():
        found.setdefault(function_of(failure), {})[check] = failure
    return found


def holds_object(value: Any) -> bool:
    """One of the learner's, whose process is gone by now."""
    items: Any = value.flat if type(value) is np.ndarray and value.dtype == object else ()
    items = value if type(value) in (list, tuple) else items
    items = value.values() if type(value) is dict else items
    return bool(remote_of(value)) or any(map(holds_object, items))
