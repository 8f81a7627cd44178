"""Fills grades into a roster, and says what it replaced and whom it left out."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from grader.files import write_atomically
from grader.lms.handins import HandIn
from grader.lms.roster import Member, Roster
from grader.lms.service import comparable
from grader.lms.table import Row
from grader.reports.class_lines import section
from grader.reports.csv_report import as_text
from grader.reports.terminal import Line
from grader.results import SubmissionResult
from grader.text import counted, marks, one_line

_STAFF_TEXT = ("feedback comments", "notes", "feedback to learner", "grading notes")
"""Imported along with the grades, so left as it is."""
_EXCUSED = ("ex", "excused", "exempt", "exempted")
_NO_GRADE = ("", "-", "needs grading", "needs marking", "in progress", "ready to post")
_Scores = dict[str, tuple[float | None, float]]


class Gradebook:
    """People are matched before the marking, so that a wrong roster costs no time."""

    def __init__(self, roster: Roster, handins: Sequence[HandIn]) -> None:
        self._roster = roster
        self._rows: dict[str, list[Member]] = {handin.id: [] for handin in handins}
        self._strangers: list[str] = []
        self._by_name = 0
        for handin in handins:
            for person in handin.people:
                members, problem = roster.find(person)
                self._rows[handin.id] += members
                self._by_name += bool(members and person.by_name)
                if problem:
                    who = f" ({person.keys[0][1]})" if handin.people[1:] and person.keys else ""
                    self._strangers.append(one_line(f"{handin.id}{who}: {problem}"))
        if not any(self._rows.values()):
            raise roster.problem(f"it matches no submission. {self._strangers[0]}")

    def write(self, results: Iterable[SubmissionResult], path: Path) -> list[Line]:
        """Gives what to tell the instructor."""
        roster = self._roster
        scores: dict[Member, _Scores] = defaultdict(dict)
        for result in results:
            for member in self._rows[result.id]:
                scores[member][result.id] = result.score, result.max_score
        left, replaced = [], []
        for member in roster.members:
            before = member.cells[roster.column].strip()
            grade = _grade(member, before, scores[member])
            if isinstance(grade, str):
                kept = "" if comparable(before) in (*_NO_GRADE, *_EXCUSED) else f"; {before} stays"
                left.append(one_line(f"{member}: {grade}{kept}"))
            elif not self._is_same(before, grade):
                now = member.cells[roster.column] = roster.table.cell(grade)
                if comparable(before) not in _NO_GRADE:
                    replaced.append(one_line(f"{member}: {before} → {now}"))
        write_atomically(path, roster.table.written(self._as_text()))
        return [
            *section("Grades that were replaced", replaced),
            *section("Submissions that were not matched in the roster", self._strangers),
            *section("Rows of the roster that were left as they were", left),
            Line(""),
            Line(one_line(self._summary(len(roster.members) - len(left)))),
        ]

    def _is_same(self, cell: str, grade: float) -> bool:
        with suppress(ValueError):
            return marks(self._roster.table.number(cell)) == marks(grade)
        return False

    def _summary(self, filled: int) -> str:
        out_of = self._roster.members[0].out_of
        scale = (
            f"scaled to {marks(out_of)}"
            if out_of
            else "unscaled: the roster gives no maximum, so give it with --out-of if it differs"
        )
        named = f" {self._by_name:,} were matched by full name." if self._by_name else ""
        return f'Filled {counted(filled, "grade")} into "{self._roster.title}", {scale}.{named}'

    def _as_text(self) -> Iterator[Row]:
        table = self._roster.table
        is_staffs = [comparable(name) in _STAFF_TEXT for name in table.header]
        for row in table.rows:
            yield [cell if own else as_text(cell) for cell, own in zip(row, is_staffs, strict=True)]


def _grade(member: Member, before: str, scores: _Scores) -> float | str:
    """Or else the reason why the row gets none."""
    if comparable(before) in _EXCUSED:
        return "excused"
    if len(scores) != 1:
        return f"several submissions match: {', '.join(scores)}" if scores else "no submission"
    ((score, most),) = scores.values()
    if score is None:
        return "the submission has no mark"
    return "the grade is locked" if member.locked else score * (member.out_of or most) / most
