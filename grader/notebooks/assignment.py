"""One of our assignments in an nbgrader course: its folders, released notebook and submissions."""

import fnmatch
import glob
import hashlib
from functools import cached_property
from pathlib import Path
from typing import Any

from grader.course import load_course
from grader.errors import UsageError
from grader.notebooks.nodes import Node, is_test, load_notebook, role
from grader.notebooks.settings import SETTINGS_FILE, Settings
from grader.submissions.files import File, folder_files
from grader.submissions.notebook.cells import test_tag
from grader.version import __version__


class Assignment:
    def __init__(self, name: str, coursedir: Any, settings: Settings) -> None:
        self.name, self.coursedir, self.root = name, coursedir, Path(coursedir.root)
        self.seed = settings.assignments[name].seed
        try:
            self.course = load_course(self.root / settings.assignments[name].course)
        except UsageError as error:
            raise type(error)(f"{SETTINGS_FILE}: assignments.{name}, course: {error}") from None
        self.notebook_file = f"{self.course.id}.ipynb"
        self.item_by_tag = {test_tag(item.id): item for item in self.course.select()}

    def folder(self, step: str, student: str = ".") -> Path:
        """`step` is "source", "release", "submitted", "autograded" or "feedback"."""
        directory = getattr(self.coursedir, f"{step}_directory")
        return Path(self.coursedir.format_path(directory, student, self.name))

    @cached_property
    def released(self) -> Node:
        path = self.folder("release") / self.notebook_file
        if not path.is_file():
            raise UsageError(
                f"{path} is missing: run `nbgrader generate_assignment {self.name}`. If that "
                "refuses to add or remove cells, undo that edit of the source notebook first."
            )
        return load_notebook(path)

    @cached_property
    def only(self) -> list[str]:
        """The items that have a test cell."""
        tags = {role(cell)["grade_id"] for cell in self.released["cells"] if is_test(cell)}
        if items := [item.id for tag, item in self.item_by_tag.items() if tag in tags]:
            return items
        raise UsageError(
            f"The released {self.notebook_file} has no test cell of the course {self.course.root}."
        )

    @cached_property
    def digest(self) -> str:
        """Changes with anything on the instructor's side that can change a mark or a message."""
        parts = (__version__, self.course.hash, self.seed, self.released)
        return hashlib.sha256(ascii(parts).encode()).hexdigest()

    def unsuited_tests(self, notebook: Node) -> list[str]:
        """Test cells that the instructor added: no suite stands behind them."""
        tags = [role(cell).get("grade_id", "") for cell in notebook["cells"] if is_test(cell)]
        return [tag for tag in tags if tag not in self.item_by_tag]

    def students(self) -> list[str]:
        """Those with a submission, as far as nbgrader's student filters let them through."""
        before, _, after = str(self.folder("submitted", "\0")).partition("\0")
        pattern = glob.escape(before) + self.coursedir.student_id + glob.escape(after)
        folders = [found for found in glob.glob(pattern) if Path(found).is_dir()]  # noqa: PTH207
        found = {folder.removeprefix(before).removesuffix(after) for folder in folders}
        return sorted(found - set(self.coursedir.student_id_exclude.split(",")))

    def files(self, step: str, student: str = ".") -> list[File]:
        """But for those that nbgrader is set to ignore. Raises `Unreadable`."""
        folder, ignored = self.folder(step, student), self.coursedir.ignore
        return [
            file
            for file in (folder_files(folder) if folder.is_dir() else [])
            if not any(fnmatch.filter(file.path.parts, pattern) for pattern in ignored)
        ]
