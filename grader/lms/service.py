"""What each service's file works with: claims on files, doubts, and columns of grades."""

import re
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

from grader.course import Course
from grader.errors import UsageError
from grader.lms.handins import Key, Layout, Person
from grader.lms.listing import Node
from grader.text import listed, one_line

EACH_APART: dict[Layout, str] = {"plain": "if each file or folder is one learner's work"}


class Claim(NamedTuple):
    """Whose a file or folder is."""

    node: Node
    id: str
    people: tuple[Person, ...]
    file: str | None = None
    """What the learner called the file."""
    late: bool = False
    attempt: str = ""
    """Later attempts sort later."""
    upload: int = 0


class Clues(NamedTuple):
    """What, beside the names themselves, tells how to read them."""

    course: Course
    layout: Layout | None = None
    """The one that the user named. No doubt is raised then."""
    on_roster: Callable[[Key], bool] = lambda key: False

    def doubt(self, nodes: list[Node], question: str, options: dict[Layout, str]) -> None:
        """Stops the run, unless the user has named the layout."""
        if self.layout is None:
            raise layout_in_doubt(nodes, question, options)


def layout_in_doubt(nodes: list[Node], question: str, options: dict[Layout, str]) -> UsageError:
    names = one_line(listed((node.name for node in nodes), 3))
    lines = ["The layout of this class is in doubt, so nothing was marked.", f"{names}: {question}"]
    lines += [f"  --layout {layout:<14}{meaning}" for layout, meaning in options.items()]
    return UsageError("\n".join(lines))


def comparable(text: str) -> str:
    """For comparing what may have been retyped."""
    return " ".join(unicodedata.normalize("NFKC", text).replace("_", " ").split()).casefold()


class GradeColumns(NamedTuple):
    """Each field takes the names of columns as `comparable` gives them."""

    is_header: Callable[[set[str]], bool]
    assignment: re.Pattern[str]
    """A column that takes points. Its groups are `title` and, if the name has them, `points`."""
    never: re.Pattern[str]
    """A column that takes no points."""
    advice: str = ""
    """How to get one that does."""
    needs_maximum: bool = True
    """Whether, with no grade for full marks, a roster is refused rather than filled unscaled."""
