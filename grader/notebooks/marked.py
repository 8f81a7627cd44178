"""A submission in nbgrader's terms, as it passes from reading through marking to the gradebook."""

from dataclasses import dataclass, field

from grader.notebooks.assignment import HandIn
from grader.notebooks.masters import Master
from grader.notebooks.nodes import Node
from grader.results import ItemResult


@dataclass
class Details:
    """What the gradebook has no column for."""

    flags: list[str] = field(default_factory=list)
    """Why a person should look at it."""
    notes: list[str] = field(default_factory=list)
    errors: dict[str, str] = field(default_factory=dict)
    """By test cell, the error that cost its marks."""
    items: list[ItemResult] = field(default_factory=list)
    """What the suites found."""


@dataclass
class MarkedNotebook:
    master: Master
    cells: list[Node] | None = None
    """None if it was not handed in, or is unreadable."""
    content: bytes = b""
    """The file as it was handed in."""
    submitted_as: str | None = None
    lost_answers: set[str] = field(default_factory=set)
    unreadable: str | None = None
    doubt: str | None = None
    """What lies unread beside it. If it then loses a mark, it is unreadable."""
    scores: dict[str, float] = field(default_factory=dict)
    """By cell id. A graded cell that is not here is left to a person."""
    untouched: set[str] = field(default_factory=set)
    to_review: set[str] = field(default_factory=set)
    details: Details = field(default_factory=Details)

    def flag(self, reason: str, *cells: str) -> None:
        self.to_review.update(cells)
        if reason not in self.details.flags:
            self.details.flags.append(reason)

    def settle_doubts(self, left_out: list[str]) -> None:
        """Once it is marked. Suites have their own rule for files that could not be read."""
        points = self.master.points
        if any(score < points[tag] for tag, score in self.scores.items()):
            self.unreadable = self.unreadable or self.doubt
            for reason in left_out[:3] if not self.master.suite_tests else ():
                self.flag(reason)


@dataclass
class Marked:
    hand_in: HandIn
    notebooks: list[MarkedNotebook] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)
    """The student's own, but for notebooks."""
    left_out: list[str] = field(default_factory=list)
    """Why any of them is missing."""
    written: dict[str, bytes | None] = field(default_factory=dict)
    """The files that cells changed. None stands for one that they deleted."""
    failure: str | None = None
    """The grader's own. Nothing is stored."""
