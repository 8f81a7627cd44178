"""Reads the gradebook that an LMS exported: who is in it, and the column for the grades."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from grader.course import Course
from grader.errors import UsageError
from grader.lms import blackboard, brightspace, canvas, moodle
from grader.lms.handins import Key, Person
from grader.lms.service import GradeColumns, comparable
from grader.lms.table import NotATable, Row, Table
from grader.text import listed, one_line

MAX_ROSTER_BYTES = 32 * 2**20
_FORMATS = (
    canvas.COLUMNS,
    moodle.WORKSHEET_COLUMNS,
    brightspace.COLUMNS,
    blackboard.COLUMNS,
    moodle.GRADEBOOK_COLUMNS,  # last, since it takes any table with a user name
)
_USERNAMES = ("sis login id", "username")
_LOGINS = (
    "email", "email address", "sis user id", "id number", "student id", "orgdefinedid",
    "org defined id", *_USERNAMES,
)  # fmt: skip
_NAMES = ("student", "full name", "lastname", "firstname", "first name", "last name", "surname")
_ABOUT_PEOPLE = (*_LOGINS, *_NAMES, "id", "identifier", "group")


@dataclass(frozen=True, eq=False)
class Member:
    """One person's row."""

    cells: Row
    name: str
    group: str
    keys: tuple[Key, ...]
    out_of: float | None
    """The grade for full marks, where it is known."""
    locked: bool

    def __str__(self) -> str:
        return f"{self.name} ({self.keys[-1][1]})".lstrip()


def is_roster(content: bytes) -> bool:
    try:
        return bool(Table(content, _is_header).header)
    except NotATable:
        return False


class Roster:
    def __init__(
        self, path: Path, course: Course, column: str | None = None, out_of: float | None = None
    ) -> None:
        self.path = path
        self.table = table = self._read()
        self._format = _formats_of(table.header)[0]
        self._columns = {comparable(name): n for n, name in reversed(list(enumerate(table.header)))}
        self.column = self._grade_column(course, column)
        self.title = table.header[self.column].strip()
        possible = self._points_possible()
        people = [row for row in table.rows if row is not possible and self._keys(row)]
        if not people:
            raise self.problem("it lists nobody")
        table.learn_decimal_mark(
            (row[self.column] for row in table.rows),
            (self._cell(row, "maximum grade") for row in people),
            (row[n] for n in self._assignments() for row in table.rows),
        )
        named = self._format.assignment.fullmatch(comparable(self.title))
        stated = possible[self.column] if possible else named and named.groupdict().get("points")
        self.members = [self._member(row, stated or "", out_of) for row in people]
        self._index()

    def problem(self, cause: str) -> UsageError:
        return UsageError(one_line(f"The roster {self.path} can't be used: {cause}."))

    def has(self, key: Key) -> bool:
        return _folded_key(key) in self._by_key

    def find(self, person: Person) -> tuple[list[Member], str]:
        """The person's row, or a Moodle group's rows; or else why there is none."""
        if group := self._by_group.get(_words(person.name)):
            return group, ""
        keyed = (member for key in person.keys for member in self._by_key.get(_folded_key(key), ()))
        found = list(dict.fromkeys(keyed))
        problem = "" if found else self._why_no_row(person)
        if len({member.keys for member in found}) > 1:  # one person may be in two sections
            problem = "it fits several rows"
        elif found and person.name and found[0].name:
            # Moodle numbers groups and participants separately, but names their folders alike.
            theirs, own = set(_words(found[0].name)), set(_words(person.name))
            if theirs.isdisjoint(own) or (person.by_name and theirs != own):
                problem = f"the row with this number is that of {found[0].name}"
        if problem and person.by_name:
            return self._find_by_name(person.name)
        return ([], problem) if problem else (found, "")

    def _why_no_row(self, person: Person) -> str:
        if not person.keys:
            return "its author is not known"
        if any(scheme in self._schemes for scheme, _ in person.keys):
            return "no row has this id"
        hint = " (for a Moodle download, use the grading worksheet)" if person.name else ""
        return f"the roster has no ids of this kind{hint}"

    def _find_by_name(self, name: str) -> tuple[list[Member], str]:
        if not self._by_name:
            return [], "the roster has no names. Export it with Last Name and First Name"
        found = self._by_name.get(tuple(sorted(_words(name))), [])
        if len({member.keys for member in found}) > 1:
            return [], "several rows have this name"
        return found, "" if found else "no row has this name"

    def _index(self) -> None:
        self._by_key: dict[Key, list[Member]] = defaultdict(list)
        self._by_group: dict[tuple[str, ...], list[Member]] = defaultdict(list)
        self._by_name: dict[tuple[str, ...], list[Member]] = defaultdict(list)
        for member in self.members:
            for key in member.keys:
                self._by_key[_folded_key(key)].append(member)
            if group := _words(member.group):
                self._by_group[group].append(member)
            if name := _words(member.name):
                self._by_name[tuple(sorted(name))].append(member)
        self._schemes = {scheme for scheme, _ in self._by_key}

    def _read(self) -> Table:
        try:
            with self.path.open("rb") as file:
                content = file.read(MAX_ROSTER_BYTES + 1)
            if len(content) > MAX_ROSTER_BYTES:
                raise self.problem(f"it is over {MAX_ROSTER_BYTES // 2**20} MiB")
            table = Table(content, _is_header)
        except OSError as error:
            raise self.problem(f"it can't be read: {error.strerror}") from None
        except NotATable as error:
            raise self.problem(str(error)) from None
        if not table.header:
            raise self.problem(
                "no row is the header of an export from Canvas (Student, ID), Moodle (Identifier, "
                "Grade; or Email address), Blackboard (Username) or Brightspace (OrgDefinedId). "
                "Export one of those, in English"
            )
        return table

    def _points_possible(self) -> Row | None:
        """Canvas's row of maxima. In any language, it has numbers and is above all people."""
        rows = self.table.rows
        above = takewhile(lambda row: not self._keys(row), rows)
        named = (row for row in rows if "points possible" in map(comparable, row))
        numbered = (row for row in above if row[self.column].strip()[:1].isdigit())
        return next(named, None) or (
            next(numbered, None) if self._format is canvas.COLUMNS else None
        )

    def _assignments(self) -> dict[int, str]:
        """The title of each column that takes points."""
        return {
            number: found["title"]
            for number, name in enumerate(map(comparable, self.table.header))
            if (found := self._format.assignment.fullmatch(name))
            and not found["title"].startswith(("course total", "category total"))
        }

    def _grade_column(self, course: Course, wanted: str | None) -> int:
        header, titles = self.table.header, self._assignments()
        sought = (
            {comparable(wanted)} if wanted else {comparable(course.title), comparable(course.id)}
        )
        fitting = [n for n, name in enumerate(header) if sought & {comparable(name), titles.get(n)}]
        candidates = fitting or ([] if wanted else list(titles))
        choices = listed((f'"{header[n]}"' for n in fitting or titles), 40) or "none"
        advice = f". {self._format.advice}" if self._format.advice else ""
        if len(candidates) != 1:
            cause = f'it has no single column "{wanted}"' if wanted else "the column is unclear"
            raise self.problem(
                f"{cause}. Name the grades' column with --column. Assignments: {choices}"
                + ("" if titles else advice)
            )
        (column,) = candidates
        name = comparable(header[column])
        if column not in titles and (name in _ABOUT_PEOPLE or self._format.never.fullmatch(name)):
            raise self.problem(f'the column "{header[column]}" takes no points{advice}')
        return column

    def _cell(self, row: Row, name: str) -> str:
        return row[self._columns[name]].strip() if name in self._columns else ""

    def _keys(self, row: Row) -> tuple[Key, ...]:
        def cell(name: str) -> str:
            return self._cell(row, name).removeprefix("#")  # as Brightspace writes ids

        keys: list[Key] = [("login", cell(name)) for name in _LOGINS]
        keys += [("username", cell(name)) for name in _USERNAMES]
        keys.append(("canvas", cell("id") if self._format is canvas.COLUMNS else ""))
        keys.append(("participant", "".join(re.findall(r"\d+$", cell("identifier")))))
        return tuple(key for key in keys if key[1])

    def _member(self, row: Row, stated: str, given: float | None) -> Member:
        if self._format is moodle.WORKSHEET_COLUMNS:
            stated = self._cell(row, "maximum grade")
        most = self._maximum(stated) if stated.strip() else given
        if most is None and self._format.needs_maximum:
            raise self.problem(f'it gives no maximum for "{self.title}". Give it with --out-of')
        if given and most != given:
            raise self.problem(f'"{self.title}" is out of {stated}: leave out --out-of')
        name = " ".join(filter(None, (self._cell(row, name) for name in _NAMES)))
        locked = comparable(self._cell(row, "grade can be changed")) == "no"
        return Member(row, name, self._cell(row, "group"), self._keys(row), most, locked)

    def _maximum(self, text: str) -> float:
        try:
            if (most := self.table.number(text)) > 0:
                return most
            raise ValueError(f"it is {text}")
        except ValueError as error:
            what = f'the most points for "{self.title}"'
            raise self.problem(f"{what} must be a number above 0: {error}") from None


def _formats_of(row: Row) -> list[GradeColumns]:
    names = set(map(comparable, row))
    return [each for each in _FORMATS if each.is_header(names)]


def _is_header(row: Row) -> bool:
    return bool(_formats_of(row))


def _folded(text: str) -> str:
    folded = unicodedata.normalize("NFKC", text).casefold()
    return re.sub(r"^(\d+)[.,]0+$", r"\1", folded)  # a spreadsheet may have made 101 into 101.0


def _folded_key(key: Key) -> Key:
    return key[0], _folded(key[1])


def _words(name: str) -> tuple[str, ...]:
    """Services drop quotation marks and the like from a name to make it a file's."""
    return tuple(
        filter(None, (re.sub(r"\W", "", word) for word in comparable(_folded(name)).split()))
    )
