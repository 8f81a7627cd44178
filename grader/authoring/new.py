"""`grader course new`, and what any new course needs: a free folder and an id."""

import os
import re
import shutil
from pathlib import Path

from grader.authoring.stubs import cut_missing_stubs
from grader.course import Course, load_course
from grader.course.course import MANIFEST
from grader.errors import UsageError

_TEMPLATE = Path(__file__).parent / "template"
_TEMPLATE_ID = "my-course"


def new_course(folder: Path) -> Course:
    """A small course that works, named after its folder."""
    refuse_unless_new(folder)
    shutil.copytree(
        _TEMPLATE,
        folder,
        ignore=shutil.ignore_patterns("__pycache__"),
        copy_function=shutil.copyfile,
        dirs_exist_ok=True,
    )
    manifest, name = folder / MANIFEST, course_id(folder)
    manifest.write_bytes(manifest.read_bytes().replace(_TEMPLATE_ID.encode(), name.encode()))
    course = load_course(folder)
    cut_missing_stubs(course)
    return course


def refuse_unless_new(folder: Path) -> None:
    if file := next((place for place in (folder, *folder.parents) if place.is_file()), None):
        raise UsageError(f"{file} is a file. Name a new folder.")
    if any(os.path.lexists(folder / part.name) for part in _TEMPLATE.iterdir()):
        raise UsageError(f"{folder} has a course's files in it already. Name a new folder.")


def course_id(folder: Path) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", folder.resolve().name.lower())) or _TEMPLATE_ID
