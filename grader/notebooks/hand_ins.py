"""What one student handed in: a folder under `submitted/`."""

import hashlib
from dataclasses import dataclass, replace
from datetime import datetime

from nbgrader.utils import parse_utc

from grader.course import Course
from grader.notebooks.assignment import Assignment
from grader.submissions import Submission, Unreadable
from grader.submissions.files import File, Refused
from grader.submissions.notebook.reading import Notebook, choose_notebook, is_notebook
from grader.submissions.reading import from_files, unreadable

MAX_FILE_BYTES = 100 * 2**20
"""A larger file is not copied to `autograded/`."""


class BadTimestamp(Exception):
    pass


@dataclass(frozen=True)
class HandIn:
    student: str
    files: list[File]
    digest: str
    timestamp: datetime | None = None
    unreadable: str | None = None

    def submission(self, course: Course) -> Submission:
        """A notebook with work in it is what counts, whatever scripts lie beside it."""
        if self.unreadable:
            return unreadable(self.student, self.unreadable)
        whole = from_files(self.files, course, self.student)
        others = [file for file in self.files if not is_notebook(file.path)]
        if all(file.path.suffix == ".txt" for file in others):
            return whole
        notebook = self.notebook(course)
        if notebook is None or not notebook.has_work:
            return whole
        found = from_files(self._notebooks, course, self.student)
        return replace(found, modules={**whole.modules, **found.modules})

    def notebook(self, course: Course) -> Notebook | None:
        try:
            return choose_notebook(self._notebooks, course)
        except Unreadable:
            return None

    @property
    def _notebooks(self) -> list[File]:
        return [file for file in self.files if is_notebook(file.path)]


def read_hand_in(assignment: Assignment, student: str) -> HandIn:
    try:
        files = assignment.files("submitted", student)
    except Unreadable as error:
        return HandIn(student, [], digest="", unreadable=str(error))
    digest, timestamp = hashlib.sha256(), None
    for file in files:
        content = read_or_skip(file)
        digest.update(f"{file.path!a} {content and len(content)} ".encode())
        digest.update(content or b"")
        if str(file.path) == "timestamp.txt":
            timestamp = _read_timestamp(file)
    return HandIn(student, files, digest.hexdigest(), timestamp)


def read_or_skip(file: File) -> bytes | None:
    """None for a link that leaves the folder, or a file that is too large."""
    try:
        return file.read(MAX_FILE_BYTES)
    except Refused:
        return None


def _read_timestamp(file: File) -> datetime | None:
    try:
        timestamp: datetime | None = parse_utc(file.read(1024).decode("utf-8-sig").strip() or None)
    except (Refused, ValueError, OverflowError):
        raise BadTimestamp(
            "Its timestamp.txt holds no time: write one such as 2027-01-31 17:00:00 UTC."
        ) from None
    return timestamp
