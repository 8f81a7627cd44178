"""Makes a workspace, or brings it up to date. A learner's work is never overwritten."""

import json
from collections.abc import Iterator, Mapping
from difflib import unified_diff
from pathlib import Path

from grader.course import Course, bundled_course
from grader.course.course import MANIFEST, PRISTINE_STUBS
from grader.errors import UsageError
from grader.files import write_atomically
from grader.workspace.workspace import (
    SETTINGS,
    STATE,
    WORKSPACE_FORMAT,
    Workspace,
    open_workspace,
)

_GIVEN = STATE / "given"
"""Each file as it was handed out, which tells an update whether the learner has changed it."""
_OWN_KIT = STATE / "course"


def edited_stubs(course: Course) -> list[str]:
    """The exercises that someone has worked on in the course's own folder."""
    return [
        name
        for name in course.exercises
        if (path := course.stub_path(name)).exists()
        and not _same(path.read_bytes(), course.stub(name).encode())
    ]


def create_workspace(
    root: Path, course: Course, carry_over: Mapping[str, Path] | None = None
) -> Workspace:
    """Adds what is missing. `carry_over` gives files to take in place of untouched stubs."""
    root = root.resolve()
    if root.exists() and not root.is_dir():
        raise UsageError(f"{root} is a file. Name a folder for the workspace.")
    if (root / MANIFEST).exists():
        raise UsageError(f"{root} is a course. Name another folder: `grader start workspace`.")
    if not (root / SETTINGS).exists():
        _point_at(root, course)
    workspace = open_workspace(root)
    _refuse_another_course(workspace, course)
    for path, content in _handed_out(workspace.course).items():
        if not (root / path).exists() and not (root / path).is_symlink():
            write_atomically(root / path, content)
            write_atomically(root / _GIVEN / path, content)
    for name, source in (carry_over or {}).items():
        module = workspace.module_path(name)
        if _same(module.read_bytes(), course.stub(name).encode()):
            write_atomically(module, source.read_bytes())
    return workspace


def update_workspace(workspace: Workspace, course: Course) -> list[str]:
    """Take a newer version of the course. Gives a sentence for each thing that changed."""
    root, old = workspace.root, workspace.course
    _refuse_another_course(workspace, course)
    if course.root == root:
        raise UsageError("Name the newer kit: `grader start --update --course NEW_KIT`.")
    news = list(_changed_questions(old, course))
    if old.root == root:  # the learner works inside a kit
        stubs = {Path("exercises", f"{name}.py"): name for name in course.exercises}
        for path, name in stubs.items():
            given = root / PRISTINE_STUBS / path.name
            news += _renew(root, path, course.stub(name).encode(), given)
        _write_kit(root, {p: content for p, content in course.kit().items() if p not in stubs})
        return news
    _point_at(root, course)
    for path, content in _handed_out(course).items():
        news += _renew(root, path, content, root / _GIVEN / path)
    return news


def _handed_out(course: Course) -> dict[Path, bytes]:
    files = {}
    for name in course.exercises:
        files[Path("exercises", f"{name}.py")] = course.stub(name).encode()
        files[Path("lessons", f"{name}.md")] = course.lesson(name).text.encode()
    return files


def _point_at(root: Path, course: Course) -> None:
    """A kit is copied in, so that the workspace outlives the download that it came from."""
    settings = {} if course.root == bundled_course() else {"course": str(course.root)}
    if not course.has_solutions:
        _write_kit(root / _OWN_KIT, course.kit())
        settings = {"course": _OWN_KIT.as_posix(), "source": str(course.root)}
    lines = [
        f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in settings.items()
    ]
    write_atomically(root / SETTINGS, "".join([f"format = {WORKSPACE_FORMAT}\n", *lines]))


def _write_kit(folder: Path, files: Mapping[Path, bytes]) -> None:
    for path in sorted(files, key=lambda path: path == MANIFEST):  # last: it names the others
        write_atomically(folder / path, files[path])


def _renew(root: Path, path: Path, new: bytes, given: Path) -> list[str]:
    old = given.read_bytes() if given.exists() else None
    name, news = path.as_posix(), []
    if not (root / path).exists():
        write_atomically(root / path, new)
        news = [f"Added {name}."]
    elif old is not None and not _same(old, new):
        if _same((root / path).read_bytes(), old):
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


def _refuse_another_course(workspace: Workspace, course: Course) -> None:
    if workspace.course.id != course.id:
        raise UsageError(
            f"{workspace.root} is a workspace for {workspace.course.id}, not for {course.id}."
        )


def _same(one: bytes, other: bytes) -> bool:
    """Apart from white space, which editors and git change by themselves."""
    return one.split() == other.split()
