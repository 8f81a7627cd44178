"""One of our assignments in an nbgrader course: its folders, released notebook and submissions."""

import fnmatch
import glob
import hashlib
import re
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from nbgrader.utils import parse_utc

from grader import __version__
from grader.course import load_course
from grader.errors import UsageError
from grader.notebooks.nodes import Node, is_test, load_notebook, role
from grader.notebooks.settings import SETTINGS_FILE, Settings
from grader.submissions import Unreadable
from grader.submissions.files import File, Refused, folder_files
from grader.submissions.notebook_cells import test_tag

MAX_FILE_BYTES = 100 * 2**20
"""Larger files are neither marked nor copied."""


@dataclass(frozen=True)
class HandIn:
    """One student's folder under `submitted/`."""

    student: str
    files: list[File]
    digest: str
    timestamp: datetime | None
    unreadable: str | None = None


class Assignment:
    def __init__(self, name: str, coursedir: Any, settings: Settings) -> None:
        self.name, self.coursedir, self.root = name, coursedir, Path(coursedir.root)
        self.seed = settings.assignments[name].seed
        try:
            self.course = load_course(self.root / settings.assignments[name].course)
        except UsageError as error:
            raise type(error)(f"{SETTINGS_FILE}: assignments.{name}, course: {error}") from None
        self.notebook_file = f"{name}.ipynb"
        self.item_by_tag = {test_tag(item.id): item for item in self.course.select()}

    def folder(self, step: str, student: str = ".") -> Path:
        """`step` is "source", "release", "submitted", "autograded" or "feedback"."""
        directory = getattr(self.coursedir, f"{step}_directory")
        return Path(self.coursedir.format_path(directory, student, self.name))

    @cached_property
    def released(self) -> Node:
        path = self.folder("release") / self.notebook_file
        if not path.is_file():
            raise UsageError(f"{path} is missing: run `nbgrader generate_assignment {self.name}`.")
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

    def hand_in(self, student: str) -> HandIn:
        """Raises `ValueError` where the time of submission can't be read."""
        try:
            files = [
                file
                for file in folder_files(self.folder("submitted", student))
                if not self.is_ignored(file)
            ]
        except Unreadable as error:
            return HandIn(student, [], str(error), None, str(error))
        digest, timestamp = hashlib.sha256(), None
        for file in files:
            content = read_or_skip(file)
            digest.update(f"{file.path!a} {content and len(content)} ".encode() + (content or b""))
            if str(file.path) == "timestamp.txt":
                timestamp = _read_timestamp(content)
        return HandIn(student, files, digest.hexdigest(), timestamp)

    def is_ignored(self, file: File) -> bool:
        return any(self._ignored.match(part) for part in file.path.parts)

    @cached_property
    def _ignored(self) -> re.Pattern[str]:
        return re.compile("|".join(map(fnmatch.translate, [*self.coursedir.ignore, ""])))


def read_or_skip(file: File) -> bytes | None:
    """None for a link that leaves the folder, or a file that is too large."""
    try:
        return file.read(MAX_FILE_BYTES)
    except Refused:
        return None


def _read_timestamp(content: bytes | None) -> datetime | None:
    try:
        text = "refused" if content is None else content.decode("utf-8-sig").strip()
        timestamp: datetime | None = parse_utc(text or None)
    except (ValueError, OverflowError):
        raise ValueError(
            "Its timestamp.txt holds no time: write one such as 2027-01-31 17:00:00 UTC."
        ) from None
    return timestamp
