"""Recovers answers from notebooks."""

from grader.course import Course
from grader.submissions.files import File
from grader.submissions.submission import Submission


def from_notebooks(
    files: list[File], course: Course, name: str, *, required: bool
) -> Submission | None:
    """None if they hold nothing of the course. Where `required`, a damaged one is `Unreadable`."""
    return None
