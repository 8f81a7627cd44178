"""Recovers the exercises and quiz answers from a notebook, in whatever state it is handed in."""

import json
import re
from functools import cached_property
from pathlib import PurePosixPath

from grader.course import Course
from grader.course.answers import is_blank
from grader.quiz.sheet import Written
from grader.sandbox.source import Chunk
from grader.submissions.assigned import assigned_answers
from grader.submissions.files import File
from grader.submissions.notebook.answers import MAX_CELL_CHARACTERS, Answers, is_too_long
from grader.submissions.notebook.cells import Cell
from grader.submissions.python import without_comments
from grader.submissions.submission import Unreadable

MAX_CODE_CHARACTERS = 2**20
MAX_SENT_BYTES = 5 * 2**19
"""For the cells that the exercises need, a cell counting once for each."""

_DISPLAY = Chunk("IPython", "def display(*values, **options):\n    print(*values)")
_WRITEFILE = re.compile(r"""\s*+%%(?:write)?file +(-a +)?["']?([\w./-]+\.py)["']? *(?=\n)""")
_CHOICE = "choice-"


class Notebook:
    def __init__(self, file: File, cells: list[Cell], course: Course) -> None:
        """Raises `Unreadable`."""
        self.file, self.path, self.cells = file, file.path, cells
        self.is_export = any(cell.lines_above for cell in cells)
        self._own = [cell for cell in cells if cell.is_code and not cell.is_test]
        if sum(len(cell.text) for cell in self._own) > MAX_CODE_CHARACTERS:
            raise Unreadable(f"{file.path} holds more than 1 MiB of code.")
        self.answers = Answers(cells, course)
        self.quiz_answers = _quiz_answers(cells, course)
        self.marked: set[str] = set()
        """The exercises that were taken from it."""
        self.too_long = [self._chunk(cell).problem for cell in self._own if is_too_long(cell)]
        self.modules: dict[str, list[Chunk]] = {}
        """The notebook as it stands after each answer, then later cells that supply names."""
        sizes: dict[Cell, int] = {}
        room = MAX_SENT_BYTES
        for exercise, answer in self.answers.cells.items():
            needed = self.answers.needed(exercise)
            chunks = [self._chunk(c, c.is_test or c.number > answer.number) for c in needed]
            for cell, chunk in zip(needed, chunks, strict=True):
                room -= sizes.get(cell) or sizes.setdefault(cell, len(json.dumps(chunk)))
            if room < 0:
                raise Unreadable(
                    f"{self.path} has too much code above its answers: remove the longest cells."
                )
            displays = any("display" in chunk.text for chunk in chunks)
            self.modules[exercise] = [_DISPLAY, *chunks] if displays else chunks

    @cached_property
    def written_files(self) -> dict[PurePosixPath, Chunk]:
        """The modules that `%%writefile` cells make."""
        files: dict[PurePosixPath, Chunk] = {}
        for cell in self._own:
            if found := _WRITEFILE.match(cell.text):
                path, text = PurePosixPath(found[2]), cell.text[found.end() :]
                before = files[path].text if found[1] and path in files else ""
                files[path] = Chunk(self._label(cell), before + text)
        return files

    def whole(self) -> list[Chunk]:
        """For `%run` of the notebook."""
        return [self._chunk(cell) for cell in self._own if self.answers.code[cell].parses]

    def _label(self, cell: Cell) -> str:
        return f"cell {cell.number} of {self.path}"

    def _chunk(self, cell: Cell, fills_gaps: bool = False) -> Chunk:
        label = self._label(cell)
        if is_too_long(cell):
            problem = f"{label} is too long: the limit is {MAX_CELL_CHARACTERS // 1024} KiB."
            return Chunk(label, "", fills_gaps, problem)
        return Chunk(label, "\n" * cell.lines_above + self.answers.code[cell].text, fills_gaps)


def _quiz_answers(cells: list[Cell], course: Course) -> Written:
    """An answer in a cell that Jupyter runs counts before one in prose or among the checks."""
    code = [cell for cell in cells if cell.is_code and not cell.is_test]
    others = [c for c in cells if (c.is_test if c.is_code else not c.is_labelled)]
    texts = [re.sub(r"`|\*\*|\\(?=_)", "", cell.text) for cell in others]
    texts += [_bare_answer(cell) for cell in cells if cell.tag.startswith(_CHOICE)]
    return assigned_answers([*texts, *(cell.text for cell in code)], course)


def _bare_answer(cell: Cell) -> str:
    """A question's own cell answers it, even if the variable's name is gone or mistyped."""
    lines = without_comments(cell.text).strip().split("\n")
    written = re.sub(r"^\w++ *+(?:==?|:) *+", "", lines[0])
    name = cell.tag.removeprefix(_CHOICE)
    is_answer = len(lines) == 1 and not is_blank(written) and name not in written
    return f"{name} = {written}" if is_answer else ""
