"""What an adviser is given, and what it gives."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import NamedTuple

from grader.course import Course
from grader.marking.attempts import Attempt
from grader.marking.checks import Check, Suite
from grader.marking.rubric import Rubric
from grader.marking.trials import Trials
from grader.remote.failure import Failure
from grader.remote.session import Program, Session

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
    open_session: Callable[[Program], AbstractContextManager[Session]]


@dataclass(frozen=True)
class Evidence:
    course: Course
    attempt: Attempt
    means: Means | None = None
    """None for visible examples, and for tests that ran inside."""

    @property
    def program(self) -> Program:
        return self.attempt.session.program
