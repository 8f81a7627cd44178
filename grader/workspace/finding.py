"""Where `grader` and `grader quiz` lead when they are run outside a workspace."""

from pathlib import Path

from grader.course import Course, course_here, load_course
from grader.workspace.workspace import Workspace, find_workspace

DEFAULT_FOLDER = Path("workspace")


def workspace_nearby() -> Workspace | None:
    return find_workspace(Path()) or find_workspace(DEFAULT_FOLDER)


def default_course() -> tuple[Course, Course]:
    """The course for a new workspace, and the one in whose folder stubs may have been edited."""
    bundled = load_course()
    here = course_here() or bundled
    # In a clone of the bundled course, the installed copy is used: it outlives the clone.
    return bundled if here.id == bundled.id and here.has_solutions else here, here
