"""Writes a student's folder under `autograded/`, whole or not at all."""

import json
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from grader.notebooks import feedback
from grader.notebooks.assignment import EXCHANGE_FILES, Assignment, HandIn
from grader.notebooks.marked import Marked
from grader.notebooks.masters import Master
from grader.notebooks.nodes import load_notebook

RECEIPT_FILE = ".grader-receipt"
_NEVER_FROM_CELLS = (*EXCHANGE_FILES, RECEIPT_FILE)


class Folders:
    """A folder is drafted out of nbgrader's sight, and published once the gradebook has it."""

    def __init__(self, assignment: Assignment, masters: Sequence[Master], digest: str) -> None:
        self._assignment, self._masters, self._digest = assignment, masters, digest
        self._mode = int(str(assignment.converter.permissions), 8)  # its digits are octal
        autograded = assignment.root / assignment.coursedir.autograded_directory
        self._drafts = autograded / f".drafts-{assignment.name}"

    def __enter__(self) -> "Folders":
        shutil.rmtree(self._drafts, ignore_errors=True)  # those of a run that was killed
        return self

    def __exit__(self, *error: object) -> None:
        shutil.rmtree(self._drafts, ignore_errors=True)

    def is_current(self, hand_in: HandIn, wanted: Sequence[Master]) -> bool:
        folder = self._assignment.folder("autograded", hand_in.student)
        receipt, handed_in = folder / RECEIPT_FILE, {str(file.path) for file in hand_in.files}
        return (
            all((folder / each.file).exists() for each in wanted if each.file in handed_in)
            and receipt.exists()
            and receipt.read_bytes() == self._receipt(hand_in)
        )

    def draft(self, marked: Marked) -> None:
        assignment, student = self._assignment, marked.hand_in.student
        draft, earlier = self._drafts / "new" / student, assignment.folder("autograded", student)
        files: dict[str, Path | bytes | None] = {RECEIPT_FILE: self._receipt(marked.hand_in)}
        # Notebooks that this run leaves alone.
        files |= {m.file: earlier / m.file for m in self._masters if (earlier / m.file).exists()}
        for notebook in marked.notebooks:
            file, node = notebook.master.file, None
            if notebook.unreadable:
                kept = load_notebook(earlier / file) if file in files else None
                node = feedback.unreadable_notebook(notebook, kept)
            elif notebook.cells is not None:
                node = feedback.autograded_notebook(notebook)
            files[file] = json.dumps(node).encode() if node else None
        written = {
            name: content
            for name, content in marked.written.items()
            # nbgrader would take any notebook here for one that it has graded.
            if name not in _NEVER_FROM_CELLS and not name.endswith(".ipynb")
        }
        for name, content in (
            marked.files | assignment.overwriting_files | written | files
        ).items():
            if content is not None:
                self._write(draft / name, content)

    def publish(self, student: str) -> None:
        folder = self._assignment.folder("autograded", student)
        self._make_folder(folder.parent)
        if folder.exists():
            self._make_folder(self._drafts / "old")
            folder.rename(self._drafts / "old" / student)
        (self._drafts / "new" / student).rename(folder)

    def _receipt(self, hand_in: HandIn) -> bytes:
        return f"format 1\n{self._digest}\n{hand_in.digest}\n".encode()

    def _make_folder(self, folder: Path) -> None:
        if not folder.is_dir():
            self._make_folder(folder.parent)
            folder.mkdir()
            if self._assignment.coursedir.groupshared:
                folder.chmod(folder.stat().st_mode | 0o2770)

    def _write(self, path: Path, content: Path | bytes) -> None:
        # A cell may have put a file where there was a folder, or the reverse.
        with suppress(NotADirectoryError, IsADirectoryError, FileExistsError):
            self._make_folder(path.parent)
            if isinstance(content, Path):
                shutil.copyfile(content, path)
            else:
                path.write_bytes(content)
            path.chmod(self._mode)
