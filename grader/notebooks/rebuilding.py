"""Rebuilds a submitted notebook, however damaged, into one that nbgrader can rely on.

It has each nbgrader cell of the master exactly once, and the student's own cells in their order.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from grader.notebooks.masters import Master
from grader.notebooks.nodes import Node, is_test, new_cell, role, tag_of
from grader.submissions.notebook.cells import Cell
from grader.text import listed

NUMBER = "grader_number"
"""While a notebook is being marked, a cell's place in the file that was handed in."""


@dataclass
class Rebuilt:
    cells: list[Node] = field(default_factory=list)
    lost_answers: set[str] = field(default_factory=set)
    """The ids of the answer cells that were not found, and stand there as stubs."""
    repairs: list[str] = field(default_factory=list)


def rebuild(master: Master, cells: Sequence[Cell], answers: Mapping[str, Cell] = {}) -> Rebuilt:
    """`answers` names, by id, the cells that are known to stand for an answer cell that is lost."""
    copies = _copies(master, cells)
    places = {place: _best_copy(master, place, found) for place, found in copies.items()}
    for place, original in enumerate(master.cells):
        answer = answers.get(tag_of(original))
        if answer and answer not in places.values():
            places[place] = answer
    _find_answers_by_position(master, cells, places)
    rebuilt = Rebuilt(repairs=_repairs(master, copies, places))

    kept = {cell: place for place, cell in places.items()}
    before, after = _lost_cells(master, places)
    spare_stubs = {
        cell
        for place, found in copies.items()
        for cell in found
        if role(master.cells[place]).get("solution") and _is_unchanged(master, place, cell)
    }
    rebuilt.cells += after[None]
    for cell in cells:
        rebuilt.cells += before[cell]
        if cell in kept and role(master.cells[kept[cell]]):
            rebuilt.cells.append(_restored(master, master.cells[kept[cell]], cell))
        elif cell in kept or cell not in spare_stubs:
            rebuilt.cells.append(_own(cell))
        rebuilt.cells += after[cell]
    rebuilt.cells += before[None]
    lost = (cell for place, cell in enumerate(master.cells) if place not in places)
    rebuilt.lost_answers = {tag_of(cell) for cell in lost if role(cell).get("solution")}
    return rebuilt


def likeness(master: Master, cells: Sequence[Cell]) -> float:
    """The share of the master's cells that are among these."""
    return len(_copies(master, cells)) / max(1, len(master.cells))


def has_work(master: Master, cells: Sequence[Cell]) -> bool:
    return any(cell.text.strip() and cell.text not in master.texts for cell in cells)


def _copies(master: Master, cells: Sequence[Cell]) -> dict[int, list[Cell]]:
    """By place in the master, the cells that came from there: by label, else id, else text."""
    released = master.released["cells"]
    texts = Counter(cell["source"] for cell in released)
    by_label = {tag_of(cell): place for place, cell in enumerate(master.cells) if role(cell)}
    by_id = {cell["id"]: place for place, cell in enumerate(master.cells) if "id" in cell}
    by_text = {c["source"]: place for place, c in enumerate(released) if texts[c["source"]] == 1}
    searches: list[Callable[[Cell], int | None]] = [
        lambda cell: by_label.get(_label(cell)),
        lambda cell: by_id.get(cell.tag),
        lambda cell: by_text.get(cell.text),
    ]
    copies: dict[int, list[Cell]] = {}
    for search in searches:
        taken, rest = set(copies), []
        for cell in cells:
            if (place := search(cell)) is None or place in taken:
                rest.append(cell)
            else:
                copies.setdefault(place, []).append(cell)
        cells = rest
    return copies


def _label(cell: Cell) -> str:
    match cell.node:
        case {"metadata": {"nbgrader": {"grade_id": str(tag)}}}:
            return tag
    return cell.tag


def _is_unchanged(master: Master, place: int, cell: Cell) -> bool:
    return cell.text in (master.released["cells"][place]["source"], master.cells[place]["source"])


def _best_copy(master: Master, place: int, copies: list[Cell]) -> Cell:
    """The last answer that was written, or the last of any other cell that was not overwritten."""
    is_answer = bool(role(master.cells[place]).get("solution"))
    fitting = [cell for cell in copies if _is_unchanged(master, place, cell) != is_answer]
    return fitting[-1] if fitting else copies[0]


def _find_answers_by_position(
    master: Master, cells: Sequence[Cell], places: dict[int, Cell]
) -> None:
    """An answer with no label left is the first cell of its type between its two neighbours."""
    taken, start = set(places.values()), 0
    for place, original in enumerate(master.cells):
        if place not in places and role(original).get("solution"):
            for cell in cells[start:]:
                if cell in taken:
                    break
                if cell.is_code == (original["cell_type"] == "code") and cell.text.strip():
                    places[place] = cell
                    taken.add(cell)
                    break
        if place in places:
            start = places[place].number


def _lost_cells(
    master: Master, places: dict[int, Cell]
) -> tuple[dict[Cell | None, list[Node]], dict[Cell | None, list[Node]]]:
    """Those to put before and after each cell. A test goes late, below the student's own cells."""
    before: dict[Cell | None, list[Node]] = defaultdict(list)
    after: dict[Cell | None, list[Node]] = defaultdict(list)
    above: Cell | None = None
    waiting: list[Node] = []
    for place, original in enumerate(master.cells):
        if place in places:
            above, before[places[place]], waiting = places[place], waiting, []
        elif role(original):
            (waiting if waiting or is_test(original) else after[above]).append(dict(original))
    before[None] = waiting
    return before, after


def _repairs(master: Master, copies: dict[int, list[Cell]], places: dict[int, Cell]) -> list[str]:
    damaged = defaultdict(list)
    for place, original in enumerate(master.cells):
        labels = role(original)
        if not labels or not (original["cell_type"] == "code" or labels["grade"]):
            continue
        if place not in places:
            damaged["Missing cells were put back"].append(tag_of(original))
        elif _label(places[place]) != tag_of(original):
            damaged["Cells that had lost their labels were found"].append(tag_of(original))
        elif len(copies.get(place, ())) > 1:
            damaged["Cells were there more than once"].append(tag_of(original))
    return [f"{what}: {listed(tags, 4)}." for what, tags in damaged.items()]


def _restored(master: Master, original: Node, cell: Cell) -> Node:
    if tag_of(original) in master.fixed or cell.text == original["source"]:
        return original | {NUMBER: cell.number}
    own = _own(cell, original["cell_type"])
    return own | {"metadata": original["metadata"] | own["metadata"]}


def _own(cell: Cell, kind: str | None = None) -> Node:
    """Of its metadata, only the tags count for anything."""
    kind = kind or ("code" if cell.is_code else str(cell.node.get("cell_type")))
    own = new_cell(kind if kind in ("code", "markdown") else "raw", cell.text)
    match cell.node:
        case {"metadata": {"tags": list(tags)}}:
            own["metadata"]["tags"] = sorted({t for t in tags if type(t) is str and "," not in t})
    if kind == "markdown" and "attachments" in cell.node:
        own["attachments"] = cell.node["attachments"]
    return own | {NUMBER: cell.number}
