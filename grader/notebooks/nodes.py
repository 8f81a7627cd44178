"""Notebooks as plain JSON data. nbformat's classes would cost more time than the marking."""

import json
from pathlib import Path
from typing import Any

from grader.errors import UsageError
from grader.files import write_atomically

Node = dict[str, Any]
# The nbgrader ids of cells that a marker has no need to scroll through.
TOOLS_TAG, LESSON_PREFIX = "grader-tools", "lesson-"
REPORT_TAG = "grader-report"
"""The last cell, worth nothing, in which Validate lists the failed checks."""


def notebook(cells: list[Node], metadata: Node) -> Node:
    return {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}


def markdown_cell(text: str) -> Node:
    return {"cell_type": "markdown", "metadata": {}, "source": text}


def code_cell(text: str) -> Node:
    return markdown_cell(text) | {"cell_type": "code", "execution_count": None, "outputs": []}


def new_cell(kind: str, text: str) -> Node:
    return code_cell(text) if kind == "code" else markdown_cell(text) | {"cell_type": kind}


def error_output(name: str, value: str) -> Node:
    lines = [f"{name}: {value}"]
    return {"output_type": "error", "ename": name, "evalue": value, "traceback": lines}


def role(cell: Node) -> Node:
    """The cell's nbgrader metadata."""
    found: Node = cell["metadata"].get("nbgrader", {})
    return found


def tag_of(cell: Node) -> str:
    """Its id in nbgrader, if it has one."""
    return str(role(cell).get("grade_id") or "")


def is_test(cell: Node) -> bool:
    return bool(role(cell).get("grade")) and not role(cell).get("solution")


def load_notebook(path: Path) -> Node:
    """One of the instructor's, with each cell's source as one string."""
    try:
        loaded: Node = json.loads(path.read_bytes())
        for cell in loaded["cells"]:
            cell["source"] = "".join(cell["source"])
    except (ValueError, KeyError, TypeError) as error:
        raise UsageError(f"{path} is not a readable notebook: {error}") from None
    return loaded


def save_notebook(path: Path, saved: Node) -> None:
    """In Jupyter's own layout, so that a later edit makes a small diff."""
    cells = [cell | {"source": cell["source"].splitlines(keepends=True)} for cell in saved["cells"]]
    text = json.dumps(saved | {"cells": cells}, indent=1, sort_keys=True, ensure_ascii=False)
    write_atomically(path, text + "\n")
