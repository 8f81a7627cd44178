"""`grader course release`: the learner's kit, which is the public folders alone."""

import shutil
from pathlib import Path

from grader.authoring.stubs import drifted_stubs
from grader.course import Course, load_course
from grader.course.answers import ANSWERS_FILE
from grader.course.course import MANIFEST, PUBLIC_FOLDERS
from grader.course.stubs import BEGIN
from grader.errors import CourseError, UsageError
from grader.files import write_atomically
from grader.marking.proofs import prove_course
from grader.marking.runs import open_marker
from grader.quiz.issuing import issue
from grader.quiz.sheet import Sheet
from grader.sandbox.settings import Confinement
from grader.text import listed
from grader.workspace import edited_stubs


def release(course: Course, folder: Path) -> None:
    _refuse_unless_free(folder.resolve(), course)
    if leaks := _leaks(course):
        raise CourseError("\n".join(leaks))
    with open_marker(course, (), Confinement.IF_POSSIBLE) as marker:
        prove_course(marker)
    if problems := drifted_stubs(course, course.exercises):
        raise CourseError("\n".join(problems))
    issue(course, course.quizzes.values())
    files = course.kit()
    for name in PUBLIC_FOLDERS:
        if (folder / name).exists():
            shutil.rmtree(folder / name)
    for path, content in files.items():
        write_atomically(folder / path, content)


def _refuse_unless_free(folder: Path, course: Course) -> None:
    """The kit may go into a new folder, or replace an earlier kit that holds nobody's work."""
    if (folder / "solutions").exists():
        raise UsageError(
            f"{folder} holds solutions, so the kit can't go there. "
            f"Name a new folder: `grader course release KIT --course {course.root}`."
        )
    if any(folder.is_relative_to(course.root / name) for name in (*PUBLIC_FOLDERS, "solutions")):
        raise UsageError(f"{folder} lies among the course's own files. Name another folder.")
    if (folder / MANIFEST).exists():
        earlier = load_course(folder)
        modules = {path.stem for path in folder.glob("exercises/*.py")}
        given = {*earlier.exercises, *(path.stem for path in course.files("exercises"))}
        # Answers that were left in it would go out with the new kit.
        answers = folder / ANSWERS_FILE
        sheet = Sheet(answers.read_bytes() if answers.is_file() else b"", earlier.quizzes.values())
        begun = [quiz for quiz, written in sheet.written.items() if any(written.values())]
        if work := [*edited_stubs(earlier), *sorted(modules - given), *begun]:
            raise UsageError(f"{folder} has someone's work on {listed(work)}. Name a new folder.")
    elif folder.is_file() or any((folder / name).exists() for name in PUBLIC_FOLDERS):
        raise UsageError(f"{folder} is in use, and is no earlier kit. Name a new folder.")


def _leaks(course: Course) -> list[str]:
    """Public files that are links to secret ones, or copies of them."""
    hidden = (path for path in course.files("solutions") if not _is_public_too(path, course))
    secret = {path.read_bytes().strip() for path in hidden} - {b""}
    return [
        f"{path} would give away a solution, a suite or the key: move it into solutions/"
        for path in course.files(*PUBLIC_FOLDERS)
        if (content := path.read_bytes()).strip() in secret
        or BEGIN.encode() in content
        or path.name == ANSWERS_FILE
    ]


def _is_public_too(path: Path, course: Course) -> bool:
    """A stub, or a suite's own copy of a provided file."""
    parts = path.relative_to(course.solutions).parts
    is_copy = any(path.as_posix().endswith(f"/{name}") for name in course.provided)
    is_test = path.suffix == ".py" and b"def test" in path.read_bytes()
    return parts[0] == "stubs" or (parts[0] == "suites" and is_copy and not is_test)
