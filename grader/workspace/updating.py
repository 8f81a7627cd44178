"""Brings a newer version of the course into a workspace. A learner's work is never lost."""

from collections.abc import Iterator
from difflib import unified_diff
from pathlib import Path

from grader.course import Course
from grader.course.course import MANIFEST, PRISTINE_STUBS
from grader.errors import UsageError
from grader.files import write_atomically
from grader.text import same_words
from grader.workspace.backups import back_up
from grader.workspace.creation import (
    GIVEN,
    handed_out,
    point_at,
    provided_files,
    refuse_another_course,
)
from grader.workspace.workspace import Workspace


def update_workspace(workspace: Workspace, course: Course) -> list[str]:
    """Take a newer version of the course. Gives a sentence for each thing that changed."""
    root, old = workspace.root, workspace.course
    refuse_another_course(workspace, course)
    if course.root == root:
        raise UsageError("Name the newer kit: `grader start --update --course NEW_KIT`.")
    news = list(_changed_questions(old, course))
    if old.root == root:
        return news + _update_kit(workspace, course)
    point_at(root, course)
    provided = provided_files(course)
    for path, content in handed_out(course).items():
        if path in provided:
            news += _replace(workspace, path, content, root / GIVEN / path)
        else:
            news += _renew(root, path, content, root / GIVEN / path)
    return news


def _update_kit(workspace: Workspace, course: Course) -> list[str]:
    """For a learner who works inside a kit, where only the stubs have a copy as they were given."""
    root, files, news = workspace.root, course.kit(), []
    for name in course.exercises:
        path = Path("exercises", f"{name}.py")
        news += _renew(root, path, files.pop(path), root / PRISTINE_STUBS / path.name)
    for path, content in files.items():
        if path != MANIFEST:
            news += _replace(workspace, path, content)
    return news + _replace(workspace, MANIFEST, files[MANIFEST])  # last: it names the others


def _replace(workspace: Workspace, path: Path, new: bytes, given: Path | None = None) -> list[str]:
    """For a file in which the course's version wins. One that may hold notes is backed up."""
    target, name, news = workspace.root / path, path.as_posix(), []
    if not target.exists():
        news = [f"Added {name}."]
    elif (before := target.read_bytes()).splitlines() != new.splitlines():
        news = [f"Updated {name}."]
        if not (given and given.exists() and given.read_bytes() == before):
            news[0] += f" The earlier one is {back_up(workspace, path.name, before).as_posix()}."
    for copy in filter(None, (target, given)):
        write_atomically(copy, new)
    return news


def _renew(root: Path, path: Path, new: bytes, given: Path) -> list[str]:
    """For a stub or a lesson, which is replaced only if the learner has not changed it."""
    old = given.read_bytes() if given.exists() else None
    name, news = path.as_posix(), []
    if not (root / path).exists():
        write_atomically(root / path, new)
        news = [f"Added {name}."]
    elif old is not None and not same_words(old, new):
        if same_words((root / path).read_bytes(), old):
            write_atomically(root / path, new)
            news = [f"Updated {name}."]
        else:
            before, after = (text.decode().splitlines() for text in (old, new))
            changes = list(unified_diff(before, after, lineterm="", n=0))[2:]
            news = ["\n  ".join([f"Kept your {name}. The course's version changed:", *changes])]
    write_atomically(given, new)
    return news


def _changed_questions(old: Course, new: Course) -> Iterator[str]:
    for name, quiz in new.quizzes.items():
        before = {q.id: q for q in old.quizzes[name].questions} if name in old.quizzes else {}
        for question in quiz.questions:
            if before.get(question.id) != question:
                yield f"Question {question.id} of the quiz {name} is new or changed: look at it."
