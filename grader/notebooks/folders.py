"""Writes a student's folder under `autograded/`, whole or not at all."""

import json
import shutil
from contextlib import suppress
from pathlib import Path

from grader.notebooks.assignment import Assignment
from grader.notebooks.hand_ins import HandIn, read_or_skip
from grader.notebooks.nodes import Node

_RECEIPT = ".grader-receipt"


class Folders:
    """A folder is drafted out of nbgrader's sight, and published once the gradebook has it."""

    def __init__(self, assignment: Assignment, permissions: int) -> None:
        self._assignment = assignment
        self._mode = int(str(permissions), 8)  # nbgrader's setting has octal digits
        self._source_files = assignment.files("source")
        autograded = assignment.root / assignment.coursedir.autograded_directory
        self._drafts = autograded / f".drafts-{assignment.name}"

    def __enter__(self) -> "Folders":
        shutil.rmtree(self._drafts, ignore_errors=True)  # those of a run that was killed
        return self

    def __exit__(self, *error: object) -> None:
        shutil.rmtree(self._drafts, ignore_errors=True)

    def is_current(self, hand_in: HandIn) -> bool:
        folder = self._assignment.folder("autograded", hand_in.student)
        receipt = folder / _RECEIPT
        return (
            (folder / self._assignment.notebook_file).exists()
            and receipt.exists()
            and receipt.read_bytes() == self._receipt(hand_in)
        )

    def draft(self, hand_in: HandIn, notebook: Node) -> None:
        draft = self._drafts / "new" / hand_in.student
        self._make_folder(draft)
        self._write(draft / self._assignment.notebook_file, json.dumps(notebook).encode())
        self._write(draft / _RECEIPT, self._receipt(hand_in))
        # As in nbgrader, the instructor's version of a file wins.
        files = {file.path: file for file in (*hand_in.files, *self._source_files)}
        for path, file in files.items():
            if path.suffix != ".ipynb" and (content := read_or_skip(file)) is not None:
                # A student's file may stand where the instructor has a folder, or the reverse.
                with suppress(NotADirectoryError, IsADirectoryError, FileExistsError):
                    self._make_folder((draft / path).parent)
                    self._write(draft / path, content)

    def publish(self, student: str, keep: list[str]) -> None:
        """`keep` names the assignment's other notebooks, which nbgrader itself has graded."""
        draft = self._drafts / "new" / student
        folder = self._assignment.folder("autograded", student)
        self._make_folder(folder.parent)
        if folder.exists():
            for name in keep:
                if (folder / name).exists():
                    shutil.copy(folder / name, draft)
            self._make_folder(self._drafts / "old")
            folder.rename(self._drafts / "old" / student)
        draft.rename(folder)

    def _receipt(self, hand_in: HandIn) -> bytes:
        return f"format 1\n{self._assignment.digest}\n{hand_in.digest}\n".encode()

    def _make_folder(self, folder: Path) -> None:
        if not folder.is_dir():
            self._make_folder(folder.parent)
            folder.mkdir()
            if self._assignment.coursedir.groupshared:
                folder.chmod(folder.stat().st_mode | 0o2770)

    def _write(self, path: Path, content: bytes) -> None:
        path.write_bytes(content)
        path.chmod(self._mode)
