"""An assignment in an nbgrader course: its folders, its files, and what students handed in."""

import fnmatch
import glob
import hashlib
import re
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

from nbgrader.utils import find_all_files, parse_utc

from grader.course import Course, load_course
from grader.errors import UsageError
from grader.notebooks.config import SETTINGS_FILE, AssignmentSettings, BridgeSettings
from grader.submissions import Unreadable
from grader.submissions.files import File, Refused, folder_files
from grader.submissions.notebook.cells import test_tag

EXCHANGE_FILES = ("timestamp.txt", "submission_secret.txt")
"""What nbgrader puts into a hand-in."""
MAX_FILE_BYTES = 100 * 2**20
"""A larger file has no part in a digest, and is not kept if a cell writes it."""


class BadTimestamp(Exception):
    pass


@dataclass(frozen=True)
class HandIn:
    """A folder under `submitted/`."""

    student: str
    files: list[File]
    digest: str
    timestamp: datetime | None = None
    unreadable: str | None = None


class Assignment:
    """`converter` is the nbgrader command at work, which holds the instructor's configuration."""

    def __init__(self, name: str, converter: Any, settings: BridgeSettings) -> None:
        self.name, self.converter, self.settings = name, converter, settings
        self.coursedir, self.root = converter.coursedir, Path(converter.coursedir.root)
        entry = settings.assignments.get(name) or AssignmentSettings()
        self.seed = entry.seed or 0
        self.course: Course | None = None
        """That of an assignment which `init` made. Its suites mark the notebook of its name."""
        try:
            self.course = None if entry.course is None else load_course(self.root / entry.course)
        except UsageError as error:
            raise type(error)(f"{SETTINGS_FILE}: assignments.{name}, course: {error}") from None
        items = self.course.select() if self.course else ()
        self.item_by_tag = {test_tag(item.id): item for item in items}

    def has_suites(self, notebook: str) -> bool:
        return self.course is not None and notebook == self.course.id

    def folder(self, step: str, student: str = ".") -> Path:
        """`step` is "source", "release", "submitted", "autograded" or "feedback"."""
        directory = getattr(self.coursedir, f"{step}_directory")
        return Path(self.coursedir.format_path(directory, student, self.name))

    def students(self) -> list[str]:
        """Those with a submission, as far as nbgrader's student filters let them through."""
        before, _, after = str(self.folder("submitted", "\0")).partition("\0")
        pattern = glob.escape(before) + self.coursedir.student_id + glob.escape(after)
        folders = [found for found in glob.glob(pattern) if Path(found).is_dir()]  # noqa: PTH207
        found = {folder.removeprefix(before).removesuffix(after) for folder in folders}
        return sorted(found - set(self.coursedir.student_id_exclude.split(",")))

    @cached_property
    def source_files(self) -> dict[str, Path]:
        """The instructor's, but for notebooks, by their path in the assignment."""
        folder = self.folder("source")
        found = map(Path, find_all_files(str(folder), [*self.coursedir.ignore, "*.ipynb"]))
        return {path.relative_to(folder).as_posix(): path for path in sorted(found)}

    @cached_property
    def overwriting_files(self) -> dict[str, Path]:
        """Those that take the place of a student's file of the same name."""
        kept = set(map(PurePosixPath, self.converter.exclude_overwriting.get(self.name, ())))
        files = self.source_files.items()
        return {name: path for name, path in files if PurePosixPath(name) not in kept}

    def hand_in(self, student: str) -> HandIn:
        try:
            found = folder_files(self.folder("submitted", student), keep_hidden=not self.course)
        except Unreadable as error:
            return HandIn(student, [], digest="", unreadable=str(error))
        files = [file for file in found if not any(map(self._ignored.match, file.path.parts))]
        digest, timestamp = hashlib.sha256(), None
        for file in files:
            if not self.course and str(file.path) in self.overwriting_files:
                continue
            content = read_or_skip(file)
            digest.update(f"{file.path!a} {content and len(content)} ".encode())
            digest.update(content or b"")
            if str(file.path) == "timestamp.txt":
                timestamp = _read_timestamp(file)
        return HandIn(student, files, digest.hexdigest(), timestamp)

    def own_files(self, hand_in: HandIn) -> tuple[dict[str, bytes], list[str]]:
        """The student's files that stay, but for notebooks; and why any other was left out."""
        files, refusals = {}, []
        room = self.settings.folder_mib * 2**20
        for file in hand_in.files:
            name = str(file.path)
            if name.endswith(".ipynb") or name in self._taken:
                continue
            if self.overwriting_files.keys().isdisjoint(map(str, file.path.parents)):
                try:
                    files[name] = file.read(room)
                    room -= len(files[name])
                except Refused as error:
                    refusals.append(f"{name} {error}.")
        return files, refusals

    @cached_property
    def _taken(self) -> set[str]:
        """A student's file may also stand where the instructor has a folder."""
        paths = map(PurePosixPath, self.overwriting_files)
        return {str(each) for path in paths for each in (path, *path.parents)}

    @cached_property
    def _ignored(self) -> re.Pattern[str]:
        return re.compile("|".join(map(fnmatch.translate, self.coursedir.ignore)) or "(?!)")


def read_or_skip(file: File) -> bytes | None:
    """None for a link that leaves the folder, or a file that is too large."""
    try:
        return file.read(MAX_FILE_BYTES)
    except Refused:
        return None


def _read_timestamp(file: File) -> datetime | None:
    try:
        timestamp: datetime | None = parse_utc(file.read(1024).decode("utf-8-sig").strip() or None)
    except (Refused, ValueError, OverflowError):
        raise BadTimestamp(
            "Its timestamp.txt holds no time: write one such as 2027-01-31 17:00:00 UTC."
        ) from None
    return timestamp
