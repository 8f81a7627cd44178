"""Reads a notebook file's cells, and the labels by which a cell of ours is known again."""

import json
import re
from dataclasses import dataclass
from typing import Any

from grader.submissions.files import File, Refused
from grader.submissions.submission import Unreadable

MAX_NOTEBOOK_BYTES = 64 * 2**20
MAX_CELLS = 5000

# The first lines of our cells. They last where metadata doesn't.
ANSWER_HEADING = "# Answer to "
TEST_HEADING = "# Visible checks of "
_HEADING = re.compile(rf"^(?:{ANSWER_HEADING}([\w-]+)$|{TEST_HEADING}([\w-]+)\.)", re.MULTILINE)


def answer_tag(exercise: str) -> str:
    return f"answer-{exercise}"


def test_tag(item: str) -> str:
    return f"test-{item}"


@dataclass(frozen=True, eq=False)
class Cell:
    number: int
    """Counted from 1, over cells of all types."""
    is_code: bool
    text: str
    tag: str
    """Its nbgrader id, or the best that is left of that."""
    is_test: bool


def read_cells(file: File) -> list[Cell]:
    """Outputs are left behind. Raises `Unreadable`."""
    try:
        notebook = json.loads(file.read(MAX_NOTEBOOK_BYTES))
    except Refused as error:
        raise Unreadable(f"{file.path} {error}.") from None
    except RecursionError:
        raise Unreadable(f"{file.path} is nested far too deeply for a notebook.") from None
    except ValueError as error:
        raise Unreadable(
            f"{file.path} is not valid JSON ({error}): it is cut short, or not a notebook."
        ) from None
    match notebook:
        case {"cells": list(cells)} if len(cells) > MAX_CELLS:
            raise Unreadable(f"{file.path} has more than {MAX_CELLS:,} cells.")
        case {"cells": list(cells)}:
            return [_cell(file, number, cell) for number, cell in enumerate(cells, start=1)]
    raise Unreadable(f"{file.path} is not a notebook of format 4: save it again from Jupyter.")


def _cell(file: File, number: int, cell: Any) -> Cell:
    match cell:
        case {"source": str(text)}:
            pass
        case {"source": list(lines)} if all(isinstance(line, str) for line in lines):
            text = "".join(lines)
        case _:
            raise Unreadable(f"{file.path} is damaged: cell {number} has no text.")
    text = re.sub(r"\r\n?", "\n", text)
    is_code = cell.get("cell_type") == "code"
    match cell:
        case {"metadata": {"nbgrader": {"grade_id": str(tag)} as role}}:
            is_test = role.get("grade") is True and role.get("solution") is not True
            return Cell(number, is_code, text, tag, is_test)
    if is_code and (heading := _HEADING.match(text.lstrip())):
        tag = answer_tag(heading[1]) if heading[1] else test_tag(heading[2])
        return Cell(number, is_code, text, tag, is_test=not heading[1])
    tag = cell["id"] if isinstance(cell.get("id"), str) else ""
    return Cell(number, is_code, text, tag, is_test=tag.startswith(test_tag("")))
