"""Rebuilds a submitted notebook into one that the formgrader and the feedback can rely on.

It has each nbgrader cell of the release exactly once, the student's own cells in their order, and
nothing that a student wrote as anything but text.
"""

import html
from collections import Counter, defaultdict
from typing import NamedTuple

from grader.notebooks.nodes import Node, code_cell, is_test, markdown_cell, role
from grader.submissions.notebook.cells import Cell, answer_tag
from grader.submissions.notebook.reading import Notebook
from grader.text import printable, shortened

MAX_SHOWN_CHARACTERS = 128 * 1024


class Rebuilt(NamedTuple):
    cells: list[Node]
    untouched: set[str]
    """The ids of the solution cells that came back as they were released."""


def rebuild(released: list[Node], submitted: Notebook | None) -> Rebuilt:
    cells = submitted.cells if submitted else []
    positions = {_tag(cell): position for position, cell in enumerate(released) if _tag(cell)}
    originals = _originals(cells, released, positions)
    keepers = {position: cell for cell, position in originals.items()}
    for exercise, cell in submitted.answers.cells.items() if submitted else ():
        if answer_tag(exercise) in positions and cell not in keepers.values():
            keepers[positions[answer_tag(exercise)]] = cell
    kept = {cell: position for position, cell in keepers.items()}

    # A lost cell goes back after the nearest cell that stood above it.
    lost_after: dict[Cell | None, list[Node]] = defaultdict(list)
    above = None
    for position, original in enumerate(released):
        above = keepers.get(position, above)
        if position not in keepers and role(original):
            lost_after[above].append(dict(original))

    rebuilt = Rebuilt(lost_after[None], set())
    for cell in cells:
        if cell in kept:
            original = released[kept[cell]]
            rebuilt.cells.append(_restored(cell, original))
            if role(original).get("solution") and cell.text == original["source"]:
                rebuilt.untouched.add(_tag(original))
        elif cell not in originals or not _is_fixed(released[originals[cell]]):
            rebuilt.cells.append(_as_text(cell, cell.is_code))
        rebuilt.cells.extend(lost_after[cell])
    return rebuilt


def _originals(cells: list[Cell], released: list[Node], by_tag: dict[str, int]) -> dict[Cell, int]:
    """For each cell that came from the release, its position there."""
    texts = Counter(cell["source"] for cell in released)
    by_text = {cell["source"]: n for n, cell in enumerate(released) if texts[cell["source"]] == 1}
    found = {cell: by_tag.get(cell.tag, by_text.get(cell.text)) for cell in cells}
    return {cell: position for cell, position in found.items() if position is not None}


def _tag(released: Node) -> str:
    return str(role(released).get("grade_id") or released.get("id", ""))


def _is_fixed(released: Node) -> bool:
    """Whether a student's edit to the cell counts for nothing."""
    is_prose = released["cell_type"] != "code" and not role(released).get("solution")
    return is_test(released) or (is_prose and bool(role(released)))


def _restored(cell: Cell, original: Node) -> Node:
    is_code = original["cell_type"] == "code"
    if _is_fixed(original) or cell.text == original["source"]:
        return original | ({"execution_count": cell.number} if is_code else {})
    return _as_text(cell, is_code) | {"metadata": original["metadata"]}


def _as_text(cell: Cell, is_code: bool) -> Node:
    text = printable(shortened(cell.text, MAX_SHOWN_CHARACTERS))
    if is_code:
        # The prompt shows the number by which the feedback names the cell.
        return code_cell(text) | {"execution_count": cell.number}
    return markdown_cell(preformatted(text))


def preformatted(text: str) -> str:
    """HTML on one line, in which neither Markdown nor MathJax finds anything to act on."""
    escaped = html.escape(text).translate({ord(c): f"&#{ord(c)};" for c in "\n$\\"})
    return f'<pre style="white-space: pre-wrap; margin: 0">{escaped}</pre>'
