"""Who handed in what, before any of it is marked."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from grader.results import SubmissionResult
from grader.submissions import Submission

Layout = Literal[
    "plain", "by-name", "canvas", "canvas-groups", "moodle", "blackboard", "brightspace",
    "gradescope",
]  # fmt: skip
AttemptPolicy = Literal["newest", "combined"]
Scheme = Literal["canvas", "participant", "username", "login"]
"""Canvas's user id; Moodle's participant id; a user name; or, as "login", any of a user name, a
student number and an email address."""
Key = tuple[Scheme, str]


class Person(NamedTuple):
    """What a roster may know an author by."""

    keys: tuple[Key, ...]
    name: str = ""
    """Given where the keys could as well be someone else's. Their row must then bear it out."""
    by_name: bool = False
    """Whether the full name may stand in for keys that the roster lacks."""


def known_by(name: str) -> tuple[Person]:
    """The author of a folder or file that an instructor has named."""
    return (Person((("login", name), ("canvas", name))),)


@dataclass(frozen=True)
class HandIn:
    id: str
    read: Callable[[], Submission]
    people: tuple[Person, ...]
    late: bool = False
    notes: tuple[str, ...] = ()

    def complete(self, result: SubmissionResult) -> SubmissionResult:
        """The result, with what only the download knows."""
        return replace(result, late=self.late, notes=(*self.notes, *result.notes))


class Cohort(NamedTuple):
    handins: Sequence[HandIn]
    unmatched: tuple[str, ...] = ()
    """The files that belong to no one."""
    unclaimed: Collection[str] = ()
    """Those of them that hold work, which someone may be waiting to have marked."""
