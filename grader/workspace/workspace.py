"""Finding and opening a workspace."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from grader.course import Course, course_here, load_course
from grader.course.course import MANIFEST
from grader.errors import UsageError

if TYPE_CHECKING:  # the reader of notebooks and archives would delay the app's first frame
    from grader.submissions import Submission
    from grader.submissions.files import File

WORKSPACE_FORMAT = 1
STATE = Path(".grader")
SETTINGS = STATE / "workspace.toml"
DEFAULT_FOLDER = Path("workspace")


@dataclass(frozen=True)
class Workspace:
    root: Path
    course: Course
    source: Path | None = None
    """The kit that the course was copied from, if it was."""

    @property
    def state(self) -> Path:
        """The folder for the grader's own files."""
        return self.root / STATE

    def module_path(self, exercise: str) -> Path:
        return self.root / "exercises" / f"{exercise}.py"

    def own_files(self) -> "list[File]":
        """The learner's modules and answers, without the files that the course provides."""
        from grader.submissions import own_files

        provided = {f"exercises/{name}" for name in self.course.provided}
        return [file for file in own_files(self.root) if str(file.path) not in provided]

    def submission(self, files: "list[File] | None" = None) -> "Submission":
        """The work as it is on disk now."""
        from grader.submissions import Submission, from_files

        found = from_files(files or self.own_files(), self.course, self.root.name)
        return found if found.modules or found.answers or self._has_code() else Submission(found.id)

    def _has_code(self) -> bool:
        return any(self.module_path(name).exists() for name in self.course.exercises)


def find_workspace(start: Path) -> Workspace | None:
    """The workspace that holds `start`. A learner's kit counts as one."""
    for folder in (start.resolve(), *start.resolve().parents):
        if (folder / SETTINGS).is_file():
            return open_workspace(folder)
        if (folder / MANIFEST).is_file() and not (folder / "solutions").is_dir():
            return Workspace(folder, load_course(folder))
    return None


def open_workspace(root: Path) -> Workspace:
    path = root / SETTINGS
    try:
        settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        version, course = settings["format"], settings.get("course")
        folder = course and root / course
        source = Path(settings["source"]) if "source" in settings else None
    except (ValueError, KeyError, TypeError):
        raise UsageError(
            f"{path} is damaged. Delete it and run `grader start {root}`: your work is kept."
        ) from None
    if version != WORKSPACE_FORMAT:
        raise UsageError(f"{root} was made by a newer grader (format {version}): upgrade grader.")
    if folder and not folder.is_dir():
        raise UsageError(f"{path}: course: {folder} is gone. Set it to where the course is now.")
    return Workspace(root, load_course(folder), source)


def workspace_nearby() -> Workspace | None:
    return find_workspace(Path()) or find_workspace(DEFAULT_FOLDER)


def default_course() -> tuple[Course, Course]:
    """The course for a new workspace, and the one in whose folder stubs may have been edited."""
    bundled = load_course()
    here = course_here() or bundled
    # In a clone of the bundled course, the installed copy is used: it outlives the clone.
    return bundled if here.id == bundled.id and here.has_solutions else here, here
