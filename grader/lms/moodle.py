"""Moodle: `<full name>_<participant>_assignsubmission_file`, its worksheet and its gradebook."""

import re
from collections.abc import Sequence

from grader.lms.handins import Person
from grader.lms.listing import Node
from grader.lms.service import Claim, Clues, GradeColumns

WORKSHEET_COLUMNS = GradeColumns(
    is_header=lambda names: {"identifier", "grade"} <= names,
    assignment=re.compile(r"(?P<title>grade)"),
    never=re.compile(r"status|maximum grade|last modified .*|feedback comments"),
)
GRADEBOOK_COLUMNS = GradeColumns(
    is_header=lambda names: (
        len(names) > 1 and not names.isdisjoint(("email address", "id number", "username"))
    ),
    assignment=re.compile(r"(?:[^:]+: )?(?P<title>.*) \(real\)"),
    never=re.compile(r"(course|category) total.*|.* \((percentage|letter|feedback)\)"),
    advice="Export the grades as Real",
    needs_maximum=False,
)

_NAME = re.compile(
    r"(?P<id>(?P<name>.*?)(?:_(?P<number>\d+))?)_assignsubmission_[a-z]+(?:_(?P<file>.*))?"
)


def fits(node: Node) -> bool:
    return bool(_NAME.fullmatch(node.name))


def claims(nodes: Sequence[Node], clues: Clues) -> list[Claim]:
    return [
        Claim(
            node,
            found["id"],
            (Person((("participant", found["number"] or ""),), found["name"]),),
            found["file"],
        )
        for node in nodes
        if (found := _NAME.fullmatch(node.name))
    ]
