"""Reads a folder, zip or file. One that can't be marked gives a submission that says why."""

from pathlib import Path

from grader.course import Course
from grader.submissions.archives import Opener, with_zips_opened
from grader.submissions.files import File, folder_files, single_file
from grader.submissions.recognising import recognise
from grader.submissions.roles import (
    role_of,
)
from grader.submissions.submission import Submission, Unreadable
from grader.text import one_line, shortened


def read_submission(path: Path, course: Course, name: str) -> Submission:
    try:
        if path.is_dir():
            return from_files(folder_files(path), course, name)
        if path.suffix.lower() == ".zip" and path.is_file():
            with path.open("rb") as stream:
                return from_files(Opener().files(stream, path.name), course, name)
        return from_files([single_file(path)], course, name)
    except Unreadable as error:
        return unreadable(name, str(error))
    except OSError as error:
        return unreadable(name, f"{error.filename or path} can't be read: {error.strerror}.")


def from_files(files: list[File], course: Course, name: str) -> Submission:
    try:
        # A zip beside the modules is most likely an old `grader pack` of them.
        if not any(role_of(file.path.name, course) in course.exercises for file in files):
            files = with_zips_opened(files)
        return recognise(files, course, name)
    except Unreadable as error:
        return unreadable(name, str(error))


def unreadable(name: str, reason: str) -> Submission:
    return Submission(name, unreadable=one_line(shortened(reason, 2000)))
