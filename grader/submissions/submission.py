"""What one learner handed in."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from grader.sandbox.source import Modules
from grader.text import listed

if TYPE_CHECKING:
    from grader.results import ItemResult


class Unreadable(Exception):
    """A submission that can't be marked at all. The message names the cause."""


@dataclass(frozen=True)
class Submission:
    id: str
    modules: Modules = field(default_factory=dict)
    """By module name: the exercises that were handed in, and the learner's helper modules."""
    answers: bytes | None = None
    """The content of answers.toml."""
    notes: tuple[str, ...] = ()
    unreadable: str | None = None
    """Why it can't be marked, if so."""
    doubts: Mapping[str, str] = field(default_factory=dict)
    """By item: what lies unread that may be its work. If that item earns nothing, the submission
    has no score."""
    top: str = "."
    """The wrapper folders that were entered. The modules' file names start below them."""

    def notes_on(self, items: Iterable["ItemResult"]) -> tuple[str, ...]:
        """The notes, once the marks are known. Not a quiz's, whose marks may be withheld."""
        lost = (item.id for item in items if item.kind == "exercise" and item.status != "passed")
        if not (names := listed(name for name in lost if name in self.doubts)):
            return self.notes
        return (*self.notes, f"Marks were lost in {names}: what was passed over may be better.")
