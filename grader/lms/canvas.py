"""Canvas: `<name>[_LATE]_<user id>_<file id>_<file name>`, and its gradebook's columns."""

import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from grader.lms.handins import Layout, Person
from grader.lms.listing import Node
from grader.lms.service import EACH_APART, Claim, Clues, GradeColumns, layout_in_doubt
from grader.submissions import role_of
from grader.submissions.names import kind_of

COLUMNS = GradeColumns(
    is_header=lambda names: "id" in names and not names.isdisjoint(("student", "lastname")),
    assignment=re.compile(r"(?P<title>.*) \(\d+\)"),
    never=re.compile(r"section|(.* )?(current|final) (score|points|grade)"),
    needs_maximum=False,
)

_TAIL = (
    r"(?P<late>LATE_)?(?P<user>[1-9]\d*|anon_[A-Za-z0-9]{5})_"
    r"(?:(?P<upload>[1-9]\d{0,19})_(?P<file>(?s:.+))|(?P<entry>text\.html|link\.html))"
)
_ASSIGNMENT = re.compile(rf"(?:(?P<name>[^\s.]*?)_)??{_TAIL}")
_AFTER_NAME = re.compile(_TAIL)
_QUIZ = re.compile(
    r"(?P<name>[-\w]*[^\d])(?P<user>[1-9]\d*)_question_\d+_(?P<upload>\d{1,20})_(?P<file>(?s:.+))"
)
_NO_ONES_NAME = re.compile(
    r"(hw|homework|lab|ps|pset|problem_?set|assignment|ex|exercise|sheet|week|project|task|quiz"
    r"|exam|submission|section)?\d*",
    re.IGNORECASE,
)
_GROUP = re.compile(r".*(team|group|pair|grupo|gruppe|groep|[eé]quip[eo]|project|lab|table)e?")
_CANVAS: dict[Layout, str] = {"canvas": "if it is a download from Canvas"}


class _Reading(NamedTuple):
    """One way to take a file's name apart."""

    name: str
    user: str
    upload: int
    file: str
    late: bool

    @property
    def learner(self) -> str:
        return "_".join(filter(None, [self.name, self.user]))


def fits(node: Node) -> bool:
    return not node.children and bool(_readings(node.name))


def claims(nodes: Sequence[Node], clues: Clues) -> list[Claim]:
    chosen = _choose({node: _readings(node.name) for node in nodes}, clues)
    if not any(r.late or not r.upload or r.user.startswith("anon") for r in chosen.values()):
        _check_for_chance_likeness(chosen, clues)
    return [
        Claim(node, r.learner, (Person((("canvas", r.user),)),), r.file, r.late, upload=r.upload)
        for node, r in chosen.items()
    ]


def _readings(name: str) -> list[_Reading]:
    """Two, where the first number may be the end of a group's name, as in team_1_101_9001_a.py."""
    if quiz := _QUIZ.fullmatch(name):
        return [_Reading(quiz["name"], quiz["user"], int(quiz["upload"]), quiz["file"], False)]
    if not (first := _ASSIGNMENT.fullmatch(name)):
        return []
    readings = [_reading(first["name"] or "", first)]
    start = first.end("user") + 1
    if not first["late"] and first["user"].isdigit() and (m := _AFTER_NAME.fullmatch(name, start)):
        readings.append(_reading(name[: start - 1], m))
    return readings


def _reading(name: str, found: re.Match[str]) -> _Reading:
    file = found["file"] or found["entry"]
    return _Reading(name, found["user"], int(found["upload"] or 0), file, bool(found["late"]))


def _choose(readings: dict[Node, list[_Reading]], clues: Clues) -> dict[Node, _Reading]:
    """The first test that sets one of two readings apart decides."""
    sure = [each[0] for each in readings.values() if len(each) == 1]
    learners = {reading.learner for reading in sure}
    has_groups = any(re.search(r"_\d+$", reading.name) for reading in sure)
    uploads = [reading.upload for reading in sure if reading.upload]
    usual = statistics.median(uploads) if uploads else 0
    files = Counter((r.learner, r.upload) for each in readings.values() for r in each)
    users: dict[str, set[str]] = defaultdict(set)
    for first, *_ in readings.values():
        users[first.name].add(first.user)

    def tests(first: _Reading, second: _Reading) -> Iterator[Callable[[_Reading], bool]]:
        yield lambda r: not r.upload or r.learner in learners
        yield lambda r: files[r.learner, r.upload] == 1  # each file has an id of its own
        yield lambda r: usual / 2 <= r.upload <= usual * 2  # and they were made at about one time
        yield lambda r: r.upload > int(r.user)  # a site has more files than users
        yield lambda r: int(r.user) >= 100
        yield lambda r: clues.on_roster(("canvas", r.user))
        if has_groups or _GROUP.fullmatch(first.name) or len(users[first.name]) > 2:
            yield lambda r: r is second
        elif clues.layout or not role_of(second.file, clues.course):
            yield lambda r: r is first

    chosen = {}
    for node, each in readings.items():
        if len(each) == 1 or clues.layout == "canvas-groups":
            chosen[node] = each[-1]
            continue
        passing = (list(filter(test, each)) for test in tests(*each))
        if not (found := next((left for left in passing if len(left) == 1), None)):
            first, second = each
            raise layout_in_doubt(
                [node],
                f"is the Canvas user {first.user} or {second.user}?",
                {
                    "canvas": f"if the file's own name begins with a number ({first.user})",
                    "canvas-groups": f"if each group's name ends in a number ({second.user})",
                },
            )
        chosen[node] = found[0]
    return chosen


def _check_for_chance_likeness(chosen: dict[Node, _Reading], clues: Clues) -> None:
    """Names such as hw_3_1001_ada.zip fit the pattern too, and would make all learners one."""

    def doubt(nodes: list[Node], question: str) -> None:
        clues.doubt(nodes, question, EACH_APART | _CANVAS)

    by_user: dict[str, list[Node]] = defaultdict(list)
    for node, reading in chosen.items():
        by_user[reading.user].append(node)
    title = clues.course.id.lower()
    if odd := [n for n, r in chosen.items() if _NO_ONES_NAME.fullmatch(r.name) or r.name == title]:
        doubt(odd, "the numbers fit Canvas's names, but what comes before them is no one's name.")
    names = Counter(reading.file for reading in chosen.values())
    merged, repeated = [], []
    for user, nodes in by_user.items():
        own = [chosen[node] for node in nodes]
        if len({reading.learner for reading in own}) > 1:
            doubt(nodes, f"in Canvas these would all be by the user {user}, under several names.")
        # Classmates call their files alike. Names that differ throughout may be the learners'.
        personal = [
            kind_of(node.name)
            for node in nodes
            if node.may_be_work
            and names[chosen[node].file] == 1
            and not role_of(chosen[node].file.lstrip("0123456789_"), clues.course)
        ]
        if len(personal) > len(set(personal)):
            merged.append(nodes)
        if len({r.file for r in own}) < len({(r.file, r.upload) for r in own}):
            repeated.append(nodes)  # Canvas would have called the second he-1.py
    # Not for a few odd ones, or any learner could stop the run.
    if 2 * len(merged) > len(by_user) or 2 * len(repeated) >= len(by_user) > 0:
        doubt((repeated or merged)[0], "are these one Canvas user's files, or several learners'?")
