"""Who handed something in, before any of it is read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from grader.course import Course
from grader.results import SubmissionResult
from grader.submissions import Submission, distinct_ids, read_submission

Scheme = Literal["canvas", "participant", "login"]
"""Canvas's user id; Moodle's participant id; or a user name, student number or email address."""


class Person(NamedTuple):
    """What an LMS may know an author by."""

    keys: tuple[tuple[Scheme, str], ...]
    name: str = ""
    """Given where the keys could as well be a group's."""


@dataclass(frozen=True)
class Entry:
    id: str
    read: Callable[[Course, str], Submission]
    people: tuple[Person, ...]
    late: bool = False
    notes: tuple[str, ...] = ()

    def complete(self, result: SubmissionResult) -> SubmissionResult:
        return replace(result, late=self.late, notes=(*self.notes, *result.notes))


class Cohort(NamedTuple):
    entries: Sequence[Entry]
    unmatched: tuple[str, ...] = ()
    """The files that belong to no one."""


def known_by(name: str) -> tuple[Person]:
    """The author of a folder or file that an instructor has named."""
    return (Person((("login", name), ("canvas", name))),)


def named_cohort(paths: Sequence[Path]) -> Cohort:
    names = distinct_ids(paths)
    return Cohort(
        [
            Entry(name, partial(read_submission, path), known_by(name))
            for path, name in zip(paths, names, strict=True)
        ]
    )
