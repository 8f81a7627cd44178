"""What one student handed in: a folder under `submitted/`."""

import hashlib
from dataclasses import dataclass
from datetime import datetime

from nbgrader.utils import parse_utc

from grader.course import Course
from grader.notebooks.assignment import Assignment
from grader.submissions import Submission, Unreadable
from grader.submissions.files import File, Refused
from grader.submissions.notebook.reading import Notebook
from grader.submissions.reading import from_files, read_files, unreadable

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
        if self.unreadable:
            return unreadable(self.student, self.unreadable)
        return from_files(self.files, course, self.student)

    def notebook(self, course: Course) -> Notebook | None:
        return read_files(self.files, course, self.student)[1]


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
