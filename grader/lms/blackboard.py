"""Blackboard: `<assignment>_<user name>_attempt_<time>_<file name>`, and its gradebook."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress

from grader.encoding import decode
from grader.lms.handins import Key, Person
from grader.lms.listing import Node
from grader.lms.service import Claim, Clues, GradeColumns
from grader.submissions import Unreadable
from grader.submissions.files import Refused

COLUMNS = GradeColumns(
    is_header=lambda names: "username" in names and any("[total pts:" in n for n in names),
    assignment=re.compile(
        r"(?P<title>.*?) ?\[total pts: ?(?P<points>[\d.,]+)( score)?\]( ?\| ?\d+)?"
    ),
    never=re.compile(r"last access|availability|.*\[total pts:.*"),
    advice="Take an assignment's column, with Score as its primary display",
)

_NAME = re.compile(
    r"(?P<head>.+?_.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|\.txt)", re.DOTALL
)
_RECEIPT = re.compile(r".*\((?P<user>[^()]+)\)\s*")
_MAX_RECEIPT_BYTES = 2**20


def fits(node: Node) -> bool:
    return bool(_NAME.fullmatch(node.name))


def claims(nodes: Sequence[Node], clues: Clues) -> list[Claim]:
    matches = {node: found for node in nodes if (found := _NAME.fullmatch(node.name))}
    start = _start_of_user_name(matches, clues)
    return [
        Claim(
            node,
            found["head"][start:],
            (_person(found["head"][start:], clues),),
            found["file"] or "receipt.txt",
            attempt=found["time"],
        )
        for node, found in matches.items()
    ]


def _person(user: str, clues: Clues) -> Person:
    """One learner's user name may be another's student number."""
    key: Key = ("username", user)
    return Person((key if clues.on_roster(key) else ("login", user),))


def _start_of_user_name(matches: dict[Node, re.Match[str]], clues: Clues) -> int:
    """The assignment's name and a user name may both hold underscores, and may both be shared."""
    heads = sorted({found["head"] for found in matches.values()})
    shared = os.path.commonprefix([head[:-1] for head in heads])  # noqa: RUF071
    starts = [found.end() for found in re.finditer("_", shared)]
    if not starts:
        ends = [node for node, found in matches.items() if found["head"] in (heads[0], heads[-1])]
        clues.doubt(
            [ends[0], ends[-1]],
            "these are of different Blackboard assignments. Mark each download on its own, or say:",
            {"blackboard": "to mark a learner once for each assignment"},
        )
        return 0
    for node, found in matches.items():
        user = "" if found["file"] else _user_in_receipt(node)
        if user and found["head"].endswith(user) and len(found["head"]) - len(user) in starts:
            return len(found["head"]) - len(user)
    enrolled = {n: sum(clues.on_roster(("login", head[n:])) for head in heads) for n in starts}
    if any(enrolled.values()):
        return max(starts, key=enrolled.__getitem__)
    # With nothing else to go by, s_101 and s_102 keep their s, and Lab_1 keeps its 1.
    start = starts.pop()
    unsure = len(heads) == 1 or all(head[start].isdigit() for head in heads)
    while starts and (word := shared[starts[-1] : start - 1]).isalpha() and word != clues.course.id:
        if not (" " in shared[: starts[0]] or (word.islower() and (unsure or len(word) <= 3))):
            break
        start = starts.pop()
    return start


def _user_in_receipt(node: Node) -> str:
    """Its first line is "Name: Ada Lovelace (ada)"."""
    with suppress(Refused, Unreadable):
        for file in node.files()[:1]:
            line = decode(file.read(_MAX_RECEIPT_BYTES)).partition("\n")[0][:500]
            if found := _RECEIPT.fullmatch(line):
                return found["user"]
    return ""
