"""Makes a workspace. A learner's work is never overwritten."""

import json
from collections.abc import Mapping
from pathlib import Path

from grader.course import Course, bundled_course
from grader.course.course import MANIFEST
from grader.errors import UsageError
from grader.files import write_atomically
from grader.text import same_words
from grader.workspace.workspace import (
    SETTINGS,
    STATE,
    WORKSPACE_FORMAT,
    Workspace,
    open_workspace,
)

GIVEN = STATE / "given"
"""Each file as it was handed out, which tells an update whether the learner has changed it."""
_OWN_KIT = STATE / "course"


def edited_stubs(course: Course) -> list[str]:
    """The exercises that someone has worked on in the course's own folder."""
    return [
        name
        for name in course.exercises
        if (path := course.stub_path(name)).exists()
        and not same_words(path.read_bytes(), course.stub(name).encode())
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
        point_at(root, course)
    workspace = open_workspace(root)
    refuse_another_course(workspace, course)
    for path, content in handed_out(workspace.course).items():
        if not (root / path).exists() and not (root / path).is_symlink():
            write_atomically(root / path, content)
            write_atomically(root / GIVEN / path, content)
    for name, source in (carry_over or {}).items():
        module = workspace.module_path(name)
        if same_words(module.read_bytes(), course.stub(name).encode()):
            write_atomically(module, source.read_bytes())
    return workspace


def handed_out(course: Course) -> dict[Path, bytes]:
    files = {}
    for name in course.exercises:
        files[Path("exercises", f"{name}.py")] = course.stub(name).encode()
        files[Path("lessons", f"{name}.md")] = course.lesson(name).text.encode()
    return files | provided_files(course)


def provided_files(course: Course) -> dict[Path, bytes]:
    return {Path("exercises", name): path.read_bytes() for name, path in course.provided.items()}


def point_at(root: Path, course: Course) -> None:
    """A kit is copied in, so that the workspace outlives the download that it came from."""
    settings = {} if course.root == bundled_course() else {"course": str(course.root)}
    if not course.has_solutions:
        files = course.kit()
        write_kit(root / _OWN_KIT, files)
        for path in list((root / _OWN_KIT).rglob("*")):  # what a newer kit no longer has
            if path.is_file() and path.relative_to(root / _OWN_KIT) not in files:
                path.unlink()
        settings = {"course": _OWN_KIT.as_posix(), "source": str(course.root)}
    lines = [
        f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in settings.items()
    ]
    write_atomically(root / SETTINGS, "".join([f"format = {WORKSPACE_FORMAT}\n", *lines]))


def write_kit(folder: Path, files: Mapping[Path, bytes]) -> None:
    for path in sorted(files, key=lambda path: path == MANIFEST):  # last: it names the others
        write_atomically(folder / path, files[path])


def refuse_another_course(workspace: Workspace, course: Course) -> None:
    if workspace.course.id != course.id:
        raise UsageError(
            f"{workspace.root} is a workspace for {workspace.course.id}, not for {course.id}."
        )
