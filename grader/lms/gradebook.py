"""Fills grades into a roster. A person is matched by an id, never by a likeness of names."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from grader.lms.cohort import Entry, Person, Scheme
from grader.lms.roster import Member, Roster, plain
from grader.reports.class_lines import section
from grader.reports.csv_report import as_text, write_rows
from grader.reports.terminal import Line
from grader.results import SubmissionResult
from grader.text import counted, marks, one_line

_STAFF_TEXT = ("feedback comments", "notes")  # imported along with the grades, so left as it is
_EXCUSED = "EX"


class Gradebook:
    """People are matched before the marking, so that a wrong roster costs no time."""

    def __init__(self, roster: Roster, entries: Sequence[Entry]) -> None:
        self._roster = roster
        self._rows: dict[str, set[int]] = {entry.id: set() for entry in entries}
        self._strangers: list[str] = []
        directory = _Directory(roster.members)
        for entry in entries:
            for person in entry.people:
                numbers, problem = directory.find(person)
                self._rows[entry.id] |= numbers
                if problem:
                    who = f" ({person.keys[0][1]})" if len(entry.people) > 1 else ""
                    self._strangers.append(one_line(f"{entry.id}{who}: {problem}"))
        if not any(self._rows.values()):
            raise roster.problem(f"it matches no submission. {self._strangers[0]}")

    def write(self, results: Iterable[SubmissionResult], path: Path) -> list[Line]:
        """Gives what to tell the instructor: what was filled in, and who was left out."""
        roster = self._roster
        shares: dict[int, dict[str, tuple[float | None, float]]] = defaultdict(dict)
        for result in results:
            for number in self._rows[result.id]:
                shares[number][result.id] = result.score, result.max_score
        left = [
            one_line(f"{member.name} ({member.keys[-1][1]}): {reason}".lstrip())
            for number, member in enumerate(roster.members)
            if (reason := _fill(member, roster.column, shares[number]))
        ]
        write_rows(_as_written(roster), path, roster.encoding)
        out_of = roster.members[0].out_of
        scale = f"scaled to {marks(out_of)}" if out_of else "unscaled: the roster gives no maximum"
        column = roster.header[roster.column].strip()
        filled = counted(len(roster.members) - len(left), "grade")
        return [
            *section("Submissions that were not matched in the roster", self._strangers),
            *section("Rows of the roster that were left as they were", left),
            Line(""),
            Line(one_line(f'Filled {filled} into "{column}", {scale}.')),
        ]


def _fill(member: Member, column: int, scores: dict[str, tuple[float | None, float]]) -> str:
    """Gives the reason why the row was not filled in, if so."""
    if member.cells[column].strip().upper() == _EXCUSED:
        return "excused"
    if len(scores) != 1:
        return f"several submissions match: {', '.join(scores)}" if scores else "no submission"
    ((score, most),) = scores.values()
    if score is None:
        return "the submission has no mark"
    member.cells[column] = marks(score * (member.out_of or most) / most)
    return ""


def _as_written(roster: Roster) -> Iterator[list[str]]:
    is_staffs = [plain(name) in _STAFF_TEXT for name in roster.header]
    yield roster.header
    for row in roster.rows:
        yield [cell if own else as_text(cell) for cell, own in zip(row, is_staffs, strict=True)]


class _Directory:
    def __init__(self, members: Sequence[Member]) -> None:
        self._members = members
        self._by_key: dict[tuple[Scheme, str], set[int]] = defaultdict(set)
        self._by_group: dict[tuple[str, ...], set[int]] = defaultdict(set)
        for number, member in enumerate(members):
            for scheme, value in member.keys:
                self._by_key[scheme, _folded(value)].add(number)
            if member.group:
                self._by_group[_words(member.group)].add(number)
        self._schemes = {scheme for scheme, _ in self._by_key}

    def find(self, person: Person) -> tuple[set[int], str]:
        """The person's row, or a Moodle group's rows; or else why there is none."""
        if self._schemes.isdisjoint(scheme for scheme, _ in person.keys):
            hint = " (for a Moodle download, use the grading worksheet)" if person.name else ""
            return set(), f"the roster has no ids of this kind{hint}"
        if group := self._by_group.get(_words(person.name)):
            return group, ""
        found = {n for scheme, value in person.keys for n in self._by_key[scheme, _folded(value)]}
        if len(found) != 1:
            return set(), "it fits several rows" if found else "no row has this id"
        # Moodle numbers groups and participants separately, but names their folders alike.
        name = self._members[min(found)].name
        if person.name and name and set(_words(name)).isdisjoint(_words(person.name)):
            return set(), f"the row with this number is that of {name}"
        return found, ""


def _folded(text: str) -> str:
    folded = unicodedata.normalize("NFKC", text).casefold()
    return re.sub(r"^(\d+)\.0+$", r"\1", folded)  # a spreadsheet may have made 101 into 101.0


def _words(name: str) -> tuple[str, ...]:
    """Moodle drops quotation marks and the like from a name to make it a file's."""
    return tuple(filter(None, (re.sub(r"\W", "", word) for word in plain(_folded(name)).split())))
