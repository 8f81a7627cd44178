"""Where `grader` and `grader quiz` lead when they are run outside a workspace."""

from pathlib import Path

from grader.course import Course, load_course
from grader.course.course import MANIFEST
from grader.workspace.workspace import Workspace, find_workspace

DEFAULT_FOLDER = Path("workspace")


def workspace_nearby() -> Workspace | None:
    return find_workspace(Path()) or find_workspace(DEFAULT_FOLDER)


def course_here() -> Course:
    """The course whose folder this is, or else the bundled one."""
    return load_course(Path() if MANIFEST.is_file() else None)
