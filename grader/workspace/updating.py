"""Brings a newer version of the course into a workspace. A learner's work is never lost."""

from collections.abc import Iterator
from difflib import unified_diff
from pathlib import Path

from grader.course import Course
from grader.course.course import PRISTINE_STUBS
from grader.errors import UsageError
from grader.files import write_atomically
from grader.text import same_words
from grader.workspace.creation import GIVEN, handed_out, point_at, refuse_another_course, write_kit
from grader.workspace.safekeeping import back_up
from grader.workspace.workspace import (
    Workspace,
)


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
    for path, content in handed_out(course).items():
        news += _renew(root, path, content, root / GIVEN / path)
    return news


def _update_kit(workspace: Workspace, course: Course) -> list[str]:
    """For a learner who works inside a kit, where only the stubs have a copy as they were given."""
    root, files, news = workspace.root, course.kit(), []
    for name in course.exercises:
        path = Path("exercises", f"{name}.py")
        news += _renew(root, path, files.pop(path), root / PRISTINE_STUBS / path.name)
    for path, content in files.items():
        if not (root / path).exists():
            news.append(f"Added {path.as_posix()}.")
        elif not same_words(before := (root / path).read_bytes(), content):
            kept = back_up(workspace, path.name, before)  # it may hold the learner's notes
            news.append(f"Updated {path.as_posix()}. The earlier one is {kept.as_posix()}.")
    write_kit(root, files)
    return news


def _renew(root: Path, path: Path, new: bytes, given: Path) -> list[str]:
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
