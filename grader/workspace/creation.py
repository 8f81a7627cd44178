"""Makes a workspace, or adds what one lacks. A learner's file is never overwritten."""

import json
from collections.abc import Mapping
from pathlib import Path

from grader.course import Course, bundled_course
from grader.course.course import MANIFEST
from grader.errors import UsageError
from grader.files import write_atomically
from grader.workspace.workspace import SETTINGS, WORKSPACE_FORMAT, Workspace, open_workspace


def edited_stubs(course: Course) -> list[str]:
    """The exercises that someone has worked on in the course's own folder."""
    return [
        name
        for name in course.exercises
        if (path := course.stub_path(name)).exists()
        and path.read_bytes().split() != course.stub(name).encode().split()
    ]


def create_workspace(
    root: Path, course: Course, carry_over: Mapping[str, Path] | None = None
) -> Workspace:
    """`carry_over` gives, by exercise, a file to take in place of an untouched stub."""
    root = root.resolve()
    if root.exists() and not root.is_dir():
        raise UsageError(f"{root} is a file. Name a folder for the workspace.")
    if (root / MANIFEST).exists():
        raise UsageError(f"{root} is a course. Name another folder: `grader start workspace`.")
    if not (root / SETTINGS).exists():
        write_atomically(root / SETTINGS, _settings(course))
    workspace = open_workspace(root)
    if workspace.course.id != course.id:
        raise UsageError(f"{root} is a workspace for {workspace.course.id}. Name another folder.")
    for name in course.exercises:
        module, stub = workspace.module_path(name), course.stub(name).encode()
        carried = (carry_over or {}).get(name)
        if carried and (not module.exists() or module.read_bytes() == stub):
            write_atomically(module, carried.read_bytes())
        _add(module, stub)
        _add(root / "lessons" / f"{name}.md", course.lesson(name).text.encode())
    return workspace


def _settings(course: Course) -> str:
    bundled = course.root == bundled_course()
    location = "" if bundled else f"course = {json.dumps(str(course.root), ensure_ascii=False)}\n"
    return f"format = {WORKSPACE_FORMAT}\n{location}"


def _add(path: Path, content: bytes) -> None:
    if not path.exists() and not path.is_symlink():
        write_atomically(path, content)
