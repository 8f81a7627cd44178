"""Reads a notebook's cells, and the labels by which a cell of ours is known again."""

import json
import re
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import Any

from grader.encoding import decode
from grader.submissions.files import MAX_NOTEBOOK_BYTES, File, Refused
from grader.submissions.python import CELL_MARK, shell_call
from grader.submissions.submission import Unreadable

MAX_CELLS = 5000

# The first lines of our cells. They last where metadata doesn't.
ANSWER_HEADING = "# Answer to "
TEST_HEADING = "# Visible checks of "
_HEADING = re.compile(
    rf"(?:%%.*\n)?(?:{ANSWER_HEADING}([\w-]+)$|{TEST_HEADING}([\w-]+)\.)", re.MULTILINE
)
_CHECK = re.compile(r"^[ \t]*+(?:assert\b|check_\w++\()", re.MULTILINE)
NUMBERS_CALL = re.compile(r"""own_numbers\("(\w++)", "([\w-]++)"\)""")


def answer_tag(exercise: str) -> str:
    return f"answer-{exercise}"


def test_tag(item: str) -> str:
    return f"test-{item}"


def numbers_call(name: str, code: str = "") -> str:
    """Shows the question of this variable, with the learner's own numbers."""
    return f'own_numbers("{name}", "{code}")'


@dataclass(frozen=True, eq=False)
class Cell:
    number: int
    """Counted from 1, over cells of all types."""
    is_code: bool
    text: str
    tag: str
    """Its nbgrader id, or the best that is left of that."""
    is_test: bool
    node: dict[str, Any] = field(default_factory=dict)
    """The cell as it is in the file, without its outputs."""
    lines_above: int = 0
    """In an exported script."""

    @property
    def is_labelled(self) -> bool:
        """Whether it has nbgrader's metadata, and so came with the assignment."""
        metadata = self.node.get("metadata")
        return isinstance(metadata, dict) and "nbgrader" in metadata

    @property
    def has_checks(self) -> bool:
        return bool(_CHECK.search(self.text))


def read_cells(file: File) -> list[Cell]:
    """Raises `Unreadable`."""
    try:
        return notebook_cells(decode(file.read(MAX_NOTEBOOK_BYTES)), file.path)
    except Refused as error:
        raise Unreadable(f"{file.path} {error}.") from None


def notebook_cells(text: str, path: PurePosixPath) -> list[Cell]:
    try:
        notebook = json.loads(text, strict=False)
    except RecursionError:
        raise Unreadable(f"{path} is nested far too deeply for a notebook.") from None
    except ValueError as error:
        raise Unreadable(
            f"{path} is not valid JSON ({error}): it is cut short, or not a notebook."
        ) from None
    match notebook:
        case {"cells": list(nodes)}:
            _check_count(len(nodes), path)
            return _with_copies_freed([_cell(path, n, node) for n, node in enumerate(nodes, 1)])
    raise Unreadable(f"{path} is not a notebook of format 4: save it again from Jupyter.")


def exported_cells(script: str, path: PurePosixPath) -> list[Cell]:
    """The cells of a script that nbconvert, or an editor, has marked them in."""
    cells, line = [], 0
    _check_count(len(pieces := re.split(CELL_MARK, script)), path)
    for number, piece in enumerate(pieces):
        text = piece.lstrip("\n")
        above = line + len(piece) - len(text)
        if text.startswith("get_ipython().run_cell_magic("):
            match shell_call(text):
                case _, [magic, arguments, body]:
                    text = f"%%{magic} {arguments}".strip() + f"\n{body}"
        node = {"cell_type": "code", "source": text}
        cells.append(replace(_cell(path, number, node), lines_above=above))
        line += piece.count("\n")
    return _with_copies_freed(cells)


def _check_count(cells: int, path: PurePosixPath) -> None:
    if cells > MAX_CELLS:
        raise Unreadable(f"{path} has more than {MAX_CELLS:,} cells.")


def _cell(path: PurePosixPath, number: int, node: Any) -> Cell:
    match node:
        case {"source": str(text)}:
            pass
        case {"source": list(lines)} if all(isinstance(line, str) for line in lines):
            text = "".join(lines)
        case _:
            raise Unreadable(f"{path} is damaged: cell {number} has no text.")
    text = re.sub(r"\r\n?", "\n", text)
    is_code = node.get("cell_type") == "code"
    outputs = node.pop("outputs", None)
    if is_code and '_numbers = own_numbers("' in text:
        text = _with_shown_code(text, outputs)
    match node:
        case {"metadata": {"nbgrader": {"grade_id": str(tag)} as role}}:
            is_test = role.get("grade") is True and role.get("solution") is not True
            return Cell(number, is_code, text, tag, is_test, node)
    if is_code and (heading := _HEADING.match(text.lstrip())):
        tag = answer_tag(heading[1]) if heading[1] else test_tag(heading[2])
        return Cell(number, is_code, text, tag, not heading[1], node)
    tag = node["id"] if isinstance(node.get("id"), str) else ""
    return Cell(number, is_code, text, tag, tag.startswith(test_tag("")), node)


def _with_shown_code(text: str, outputs: object) -> str:
    """Where Jupyter didn't write the code of the learner's numbers into the cell, it printed it."""
    streams = outputs if isinstance(outputs, list) else []
    printed = " ".join(str(each.get("text")) for each in streams if isinstance(each, dict))
    for name, code in NUMBERS_CALL.findall(printed)[-1:]:
        text = text.replace(numbers_call(name), numbers_call(name, code))
    return text


def _with_copies_freed(cells: list[Cell]) -> list[Cell]:
    """A copy of a cell of checks keeps its label, but is the learner's once the checks are gone."""
    copies = Counter(cell.tag for cell in cells if cell.is_test)
    return [
        replace(cell, tag="", is_test=False)
        if cell.is_test and copies[cell.tag] > 1 and not cell.has_checks
        else cell
        for cell in cells
    ]
