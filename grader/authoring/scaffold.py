"""`grader course new`."""

import re
import shutil
from pathlib import Path

from grader.authoring.recutting import cut_missing_stubs
from grader.course import Course, load_course
from grader.course.course import MANIFEST
from grader.errors import UsageError

_TEMPLATE = Path(__file__).parent / "template"
_TEMPLATE_ID = "my-course"


def new_course(folder: Path) -> Course:
    """A small course that works, named after its folder."""
    if folder.is_file() or any((folder / part.name).exists() for part in _TEMPLATE.iterdir()):
        raise UsageError(f"{folder} has a course's files in it already. Name a new folder.")
    shutil.copytree(
        _TEMPLATE,
        folder,
        ignore=shutil.ignore_patterns("__pycache__"),
        copy_function=shutil.copyfile,
        dirs_exist_ok=True,
    )
    name = "-".join(re.findall(r"[a-z0-9]+", folder.resolve().name.lower())) or _TEMPLATE_ID
    manifest = folder / MANIFEST
    manifest.write_bytes(manifest.read_bytes().replace(_TEMPLATE_ID.encode(), name.encode()))
    course = load_course(folder)
    cut_missing_stubs(course)
    return course
