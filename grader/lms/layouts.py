"""How each LMS names the files and folders of a download."""

import os
import re
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from grader.course import Course
from grader.lms.cohort import Person, known_by
from grader.lms.listing import Node
from grader.submissions import role_of
from grader.submissions.files import is_clutter

_CANVAS = re.compile(
    r"(?:(?P<name>[^\s.]*?)_)??(?P<late>LATE_)?(?P<user>[1-9]\d*|anon_[A-Za-z0-9]{5})_"
    r"(?:(?P<upload>[1-9]\d*)_(?P<file>(?s:.+))|(?P<entry>text\.html|link\.html))"
)
_MOODLE = re.compile(
    r"(?P<id>(?P<name>.*?)(?:_(?P<number>\d+))?)_assignsubmission_[a-z]+(?:_(?P<file>.*))?"
)
_BLACKBOARD = re.compile(
    r"(?P<head>.+?_.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|\.txt)"
)
_LONGEST_NAME = 512  # so that a made-up name can't keep the patterns busy
WORK_ENDINGS = (".py", ".zip", ".ipynb", ".py.txt", ".ipynb.txt", ".ipynb.json")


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


def lms_claims(nodes: Sequence[Node]) -> list[Claim]:
    """By the LMS whose names fit best, if they fit at least half of what could be work."""
    short = [node for node in nodes if len(node.name) <= _LONGEST_NAME and "/" not in node.name]
    layouts: list[Callable[[Sequence[Node]], list[Claim]]] = [_moodle, _blackboard, _canvas]
    best = max((layout(short) for layout in layouts), key=len)
    return best if 2 * len(best) >= sum(map(may_be_work, nodes)) else []


def may_be_work(node: Node) -> bool:
    is_kind = node.children is not None or node.name.lower().endswith(WORK_ENDINGS)
    return is_kind and not is_clutter(node.name) and "/" not in node.name


def is_part_of_one_submission(node: Node, course: Course) -> bool:
    return node.name == "exercises" if node.children else role_of(node.name, course) is not None


def plain_claims(nodes: Sequence[Node], course: Course) -> list[Claim]:
    """A folder, zip, module or notebook for each learner."""
    work = list(filter(may_be_work, nodes))
    others = [node for node in work if not is_part_of_one_submission(node, course)]
    # Among ada.py and bo.py, xavier.py is a learner. Anywhere else it is a stray exercise.
    if sum(node.name.lower().endswith(".py") for node in others) <= len(work) - len(others):
        work = others
    stems = [node.name if node.children else PurePosixPath(node.name).stem for node in work]
    taken = Counter([*stems, *(node.name for node in work if not node.children)])
    return [
        Claim(node, stem if taken[stem] == 1 else node.name, known_by(stem))
        for node, stem in zip(work, stems, strict=True)
    ]


def _canvas(nodes: Sequence[Node]) -> list[Claim]:
    return [
        Claim(
            node,
            "_".join(filter(None, [found["name"], found["user"]])),
            (Person((("canvas", found["user"]),)),),
            found["file"] or found["entry"],
            late=bool(found["late"]),
            upload=int(found["upload"] or 0),
        )
        for node in nodes
        if not node.children and (found := _CANVAS.fullmatch(node.name))
    ]


def _moodle(nodes: Sequence[Node]) -> list[Claim]:
    return [
        Claim(
            node,
            found["id"],
            (Person((("participant", found["number"] or ""),), found["name"]),),
            found["file"],
        )
        for node in nodes
        if (found := _MOODLE.fullmatch(node.name))
    ]


def _blackboard(nodes: Sequence[Node]) -> list[Claim]:
    matches = [(node, found) for node in nodes if (found := _BLACKBOARD.fullmatch(node.name))]
    # The assignment's name and a user name may both hold underscores, but only one is shared.
    heads = [found["head"] for _, found in matches]
    start = os.path.commonprefix(heads).rfind("_") + 1  # noqa: RUF071
    return [
        Claim(
            node,
            found["head"][start:],
            (Person((("login", found["head"][start:]),)),),
            found["file"] or "receipt.txt",
            attempt=found["time"],
        )
        for node, found in matches
    ]
