"""Reads the CSV that Canvas or Moodle exported, and finds the column for the grades."""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from grader.course import Course
from grader.course.answers import read_number
from grader.errors import UsageError
from grader.lms.cohort import Scheme
from grader.text import listed, one_line

MAX_ROSTER_BYTES = 32 * 2**20
_MOST_ROWS_ABOVE_HEADER = 20
_LOGINS = ("sis user id", "sis login id", "email address", "id number", "username")
_NAMES = ("student", "full name", "lastname", "firstname", "first name", "last name", "surname")
_CANVAS_ASSIGNMENT = re.compile(r"(.*) \(\d+\)")
_MOODLE_ITEM = re.compile(r"(?!course total|category total)(?:[^:]+: )?(.*) \(real\)")
Row = list[str]


def plain(text: str) -> str:
    """For comparing what may have been retyped."""
    return " ".join(text.replace("_", " ").split()).casefold()


@dataclass(frozen=True)
class Member:
    """One person's row."""

    cells: Row
    name: str
    group: str
    keys: list[tuple[Scheme, str]]
    out_of: float | None
    """The grade for full marks, where the export says."""


class Roster:
    def __init__(self, path: Path, course: Course, column: str | None) -> None:
        self.path = path
        content = self._content()
        self.encoding = "utf-8-sig" if content.startswith(codecs.BOM_UTF8) else "utf-8"
        self.header, self.rows = self._table(content)
        self._columns = {plain(name): n for n, name in reversed(list(enumerate(self.header)))}
        self._is_worksheet = "identifier" in self._columns
        self.column = self._grade_column(course, column)
        possible = next((row for row in self.rows if "points possible" in map(plain, row)), None)
        self._possible = possible[self.column] if possible else ""
        self.members = [member for member in map(self._member, self.rows) if member.keys]
        if not self.members:
            raise self.problem("it lists nobody")

    def _content(self) -> bytes:
        try:
            with self.path.open("rb") as file:
                content = file.read(MAX_ROSTER_BYTES + 1)
        except OSError as error:
            raise self.problem(f"it can't be read: {error.strerror}") from None
        if len(content) > MAX_ROSTER_BYTES:
            raise self.problem(f"it is over {MAX_ROSTER_BYTES // 2**20} MiB")
        return content

    def _table(self, content: bytes) -> tuple[Row, list[Row]]:
        try:
            text = content.decode("utf-8-sig")
            for delimiter in ",;\t|":
                rows = _filled_rows(text, delimiter)
                if header := next(filter(_is_header, islice(rows, _MOST_ROWS_ABOVE_HEADER)), None):
                    return header, [self._fitted(row, len(header)) for row in rows]
        except UnicodeDecodeError:
            raise self.problem('it is not UTF-8 text. Save it as "CSV UTF-8"') from None
        except csv.Error as error:
            raise self.problem(f"it is not a CSV file: {error}") from None
        raise self.problem(
            "no row is the header of Canvas's gradebook (Student, ID), Moodle's grading worksheet "
            "(Identifier, Grade) or Moodle's gradebook (Email address). Export one of those, in "
            "English"
        )

    def _fitted(self, row: Row, width: int) -> Row:
        if any(cell.strip() for cell in row[width:]):
            raise self.problem(f"the row of {row[0]} has more cells than the header")
        return row[:width] + [""] * (width - len(row))

    def _grade_column(self, course: Course, wanted: str | None) -> int:
        if self._is_worksheet and not wanted:
            return self._columns["grade"]
        pattern = _CANVAS_ASSIGNMENT if "id" in self._columns else _MOODLE_ITEM
        names = [plain(name) for name in self.header]
        titles = {n: found[1] for n, name in enumerate(names) if (found := pattern.fullmatch(name))}
        sought = {plain(wanted)} if wanted else {plain(course.title), plain(course.id)}
        fitting = [n for n, name in enumerate(names) if sought & {name, titles.get(n)}]
        candidates = fitting or ([] if wanted else list(titles))
        if len(candidates) == 1:
            return candidates[0]
        choices = listed((f'"{self.header[n]}"' for n in fitting or titles), 40)
        cause = f'it has no single column "{wanted}"' if wanted else "the grades' column is unclear"
        raise self.problem(f"{cause}. Name it with --column. Assignments: {choices or 'none'}")

    def _member(self, row: Row) -> Member:
        def cell(name: str) -> str:
            return row[self._columns[name]].strip() if name in self._columns else ""

        keys: list[tuple[Scheme, str]] = [("login", cell(name)) for name in _LOGINS]
        keys.append(("canvas", cell("id")))
        keys.append(("participant", "".join(re.findall(r"\d+$", cell("identifier")))))
        keys = [key for key in keys if key[1]]
        name = " ".join(filter(None, map(cell, _NAMES)))
        most = cell("maximum grade") if self._is_worksheet else self._possible
        return Member(row, name, cell("group"), keys, self._out_of(most) if keys else None)

    def _out_of(self, text: str) -> float | None:
        if not text.strip() and not self._is_worksheet:
            return None
        try:
            if (most := read_number(text)) > 0:
                return most
            raise ValueError(f"it is {text}")
        except ValueError as error:
            what = f'the most points for "{self.header[self.column]}"'
            raise self.problem(f"{what} must be a number above 0: {error}") from None

    def problem(self, cause: str) -> UsageError:
        return UsageError(one_line(f"The roster {self.path} can't be used: {cause}."))


def _filled_rows(text: str, delimiter: str) -> Iterator[Row]:
    spaced = f'{delimiter} "' in text  # otherwise every cell is kept exactly as it is
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=spaced)
    return (row for row in rows if any(cell.strip() for cell in row))


def _is_header(row: Row) -> bool:
    names = set(map(plain, row))
    is_canvas = "id" in names and not names.isdisjoint(("student", "lastname"))
    is_moodle = {"identifier", "grade"} <= names or not names.isdisjoint(_LOGINS[2:])
    return is_canvas or (is_moodle and len(names) > 1)
