"""The master version of each notebook: the release, with the cells that the gradebook holds."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from nbgrader import api

from grader.errors import UsageError
from grader.notebooks.assignment import Assignment
from grader.notebooks.nodes import REPORT_TAG, Node, is_test, load_notebook, new_cell, role, tag_of


@dataclass(frozen=True, eq=False)
class Master:
    name: str
    row_id: str
    cells: list[Node]
    released: Node
    """As students got it. Its cells stand in the same places, but lack the hidden tests."""
    fixed: frozenset[str]
    """The ids of the cells in which a student's edit counts for nothing."""
    suite_tests: frozenset[str]
    """The ids of the test cells that a suite marks."""
    graded_rows: dict[str, str]
    commented_rows: dict[str, str]
    """Cell ids, by the ids of their rows in the gradebook."""

    @property
    def file(self) -> str:
        return f"{self.name}.ipynb"

    @cached_property
    def points(self) -> dict[str, float]:
        return {tag_of(cell): role(cell)["points"] for cell in self.cells if "points" in role(cell)}

    @cached_property
    def texts(self) -> frozenset[str]:
        """All that the instructor wrote."""
        return frozenset(text for _, text in self.typed_texts)

    @cached_property
    def typed_texts(self) -> frozenset[tuple[str, str]]:
        cells = (*self.cells, *self.released["cells"])
        return frozenset((cell["cell_type"], cell["source"]) for cell in cells)

    @cached_property
    def needs_kernel(self) -> bool:
        """Where suites give the marks, cells are run only for those that the instructor added."""
        graded = (c for c in self.cells if c["cell_type"] == "code" and role(c).get("grade"))
        return not self.suite_tests or any(tag_of(c) not in self.suite_tests for c in graded)


def read_masters(gradebook: Any, assignment: Assignment) -> list[Master]:
    """In the order in which nbgrader runs them."""
    name = assignment.name
    try:
        notebooks = gradebook.find_assignment(name).notebooks
    except api.MissingEntry:
        notebooks = []
    if not notebooks:
        raise UsageError(f"The gradebook has no {name}: run `nbgrader generate_assignment {name}`.")
    return sorted((_master(rows, assignment) for rows in notebooks), key=lambda each: each.file)


def _master(rows: Any, assignment: Assignment) -> Master:
    stored = {cell.name: cell for cell in rows.source_cells}
    roles = _roles(rows)
    released = _released(rows.name, assignment)
    absent = [tag for tag in stored if tag not in set(map(tag_of, released["cells"]))]
    suite_tests: set[str] = set()
    if assignment.has_suites(rows.name):
        suite_tests = _suite_tests(assignment, released, roles)
    layout = released["cells"] + [
        new_cell(stored[tag].cell_type, stored[tag].source) | {"metadata": {"nbgrader": roles[tag]}}
        for tag in absent
    ]
    cells = []
    for cell in layout:
        metadata = {key: value for key, value in cell["metadata"].items() if key != "nbgrader"}
        kind, text = cell["cell_type"], cell["source"]
        if (tag := tag_of(cell)) in stored:
            metadata["nbgrader"], kind = roles[tag], stored[tag].cell_type
            text = text if tag in suite_tests else stored[tag].source
        kept = {key: cell[key] for key in ("id", "attachments") if key in cell}
        cells.append(new_cell(kind, text) | kept | {"metadata": metadata})
    # A suite sees what a student has added to a read-only cell of code, so it is shown.
    fixed = {
        tag_of(cell)
        for cell in cells
        if role(cell).get("locked")
        and not (suite_tests and cell["cell_type"] == "code" and not is_test(cell))
    }
    metadata = {"language_info": {"name": "python"}} | released["metadata"]
    metadata.pop("widgets", None)
    if kernel := json.loads(rows.kernelspec or "{}"):
        metadata["kernelspec"] = kernel
    return Master(
        rows.name,
        rows.id,
        cells,
        released | {"cells": layout, "metadata": metadata},
        frozenset(fixed),
        frozenset(suite_tests),
        {cell.id: cell.name for cell in (*rows.grade_cells, *rows.task_cells)},
        {cell.id: cell.name for cell in (*rows.solution_cells, *rows.task_cells)},
    )


def _roles(rows: Any) -> dict[str, Node]:
    """Each cell's nbgrader metadata, whichever version of it the files have."""
    roles = {
        cell.name: {
            "schema_version": 3,
            "grade_id": cell.name,
            "cell_type": cell.cell_type,
            "locked": cell.locked,
            **dict.fromkeys(("grade", "solution", "task"), False),
            **({"checksum": cell.checksum} if cell.checksum else {}),
        }
        for cell in rows.source_cells
    }
    for kind in ("grade", "solution", "task"):
        for cell in getattr(rows, f"{kind}_cells"):
            if cell.name not in roles:
                raise UsageError(
                    f"The gradebook lacks the text of the cell {cell.name}: run "
                    f"`nbgrader generate_assignment {rows.assignment.name} --force`."
                )
            roles[cell.name][kind] = True
            if kind != "solution":
                roles[cell.name]["points"] = float(cell.max_score)
    return roles


def _released(notebook: str, assignment: Assignment) -> Node:
    path = assignment.folder("release") / f"{notebook}.ipynb"
    if path.is_file():
        return load_notebook(path)
    if assignment.has_suites(notebook):
        raise UsageError(
            f"{path} is missing: run `nbgrader generate_assignment {assignment.name}`. If that "
            "refuses to add or remove cells, undo that edit of the source notebook first."
        )
    # nbgrader needs neither file to grade. Either gives only the order of the cells.
    path = assignment.folder("source") / path.name
    return load_notebook(path) if path.is_file() else {"cells": [], "metadata": {}}


def _suite_tests(assignment: Assignment, released: Node, roles: dict[str, Node]) -> set[str]:
    points = {tag_of(c): role(c).get("points") for c in released["cells"] if is_test(c)}
    if any(roles.get(tag, {}).get("points") != worth for tag, worth in points.items()):
        raise UsageError(
            "The released notebook and the gradebook differ in their cells or points: "
            f"run `nbgrader generate_assignment {assignment.name} --force`."
        )
    if tests := points.keys() & assignment.item_by_tag.keys():
        return tests | (points.keys() & {REPORT_TAG})
    raise UsageError(f"The released notebook of {assignment.name} has no test cell of its course.")
