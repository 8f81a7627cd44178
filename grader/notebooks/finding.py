"""Finds an ordinary assignment's notebooks in a hand-in, even renamed, and rebuilds them."""

from collections.abc import Sequence
from typing import NamedTuple

from grader.notebooks.assignment import Assignment, HandIn, read_or_skip
from grader.notebooks.marked import MarkedNotebook
from grader.notebooks.masters import Master
from grader.notebooks.rebuilding import has_work, likeness, rebuild
from grader.submissions import Unreadable
from grader.submissions.files import File
from grader.submissions.names import is_archive, kind_of
from grader.submissions.notebook.cells import Cell, read_cells
from grader.text import listed

_MOST_OTHER_NOTEBOOKS = 20
_LEAST_LIKENESS = 0.3


class _Candidate(NamedTuple):
    file: File
    cells: list[Cell]


def find_notebooks(
    assignment: Assignment, masters: Sequence[Master], wanted: Sequence[Master], hand_in: HandIn
) -> list[MarkedNotebook]:
    """One for each of the `wanted` among the assignment's `masters`."""
    if hand_in.unreadable:
        return [MarkedNotebook(master, unreadable=hand_in.unreadable) for master in wanted]
    files = {str(file.path): file for file in hand_in.files}
    named = {master: files.pop(master.file, None) for master in masters}
    others = [file for name, file in files.items() if name not in assignment.source_files]
    unread = [f"{file.path} was not opened." for file in others if is_archive(file.path.name)]
    strays: dict[Master, list[_Candidate]] = {master: [] for master in masters}
    notebooks = [file for file in others if kind_of(file.path.name) == "notebook"]
    if len(notebooks) > _MOST_OTHER_NOTEBOOKS:
        unread.append(f"It holds more than {_MOST_OTHER_NOTEBOOKS} other notebooks.")
    for file in notebooks[:_MOST_OTHER_NOTEBOOKS]:
        try:
            cells = read_cells(file)
        except Unreadable as error:
            unread.append(str(error))
            continue
        nearest = max(masters, key=lambda master: likeness(master, cells))
        if likeness(nearest, cells) >= _LEAST_LIKENESS:
            strays[nearest].append(_Candidate(file, cells))
        else:
            unread.append(f"{file.path} is none of the assignment's notebooks.")
    if not any(named.values()) and not any(strays.values()):
        unread.append("No notebook of the assignment was handed in.")
    return [_choose(master, named[master], strays[master], " ".join(unread)) for master in wanted]


def _choose(
    master: Master, named: File | None, strays: list[_Candidate], unread: str
) -> MarkedNotebook:
    try:
        own = _Candidate(named, read_cells(named)) if named else None
    except Unreadable as error:  # any other copy may well be an older one
        return MarkedNotebook(master, unreadable=str(error))
    candidates = [own, *strays] if own else strays
    if not candidates:
        if unread:
            return MarkedNotebook(master, unreadable=f"{master.file} is missing. {unread}")
        missing = MarkedNotebook(master, scores=dict.fromkeys(master.points, 0.0))
        missing.details.notes.append(f"{master.file} was not handed in.")
        return missing
    worked = [each for each in candidates if has_work(master, each.cells)]
    chosen = (worked or candidates)[0]
    rivals = [str(each.file.path) for each in worked if _texts(each) != _texts(chosen)]
    if rivals and chosen is not own:
        names = listed([str(chosen.file.path), *rivals])
        reason = f"{names} hold different answers. Name the one to mark {master.file}."
        return MarkedNotebook(master, unreadable=reason)

    rebuilt = rebuild(master, chosen.cells)
    notebook = MarkedNotebook(master, rebuilt.cells, read_or_skip(chosen.file) or b"")
    notebook.submitted_as, notebook.lost_answers = chosen.file.path.stem, rebuilt.lost_answers
    if unread and not worked:
        notebook.doubt = f"{chosen.file.path} holds no work. {unread}"
    if chosen is not own:
        notebook.flag(f"{chosen.file.path} was marked as {master.file}.")
    if rivals:
        notebook.flag(f"{master.file} was marked, not {listed(rivals)}.")
    for repair in rebuilt.repairs:
        notebook.flag(repair)
    return notebook


def _texts(candidate: _Candidate) -> list[str]:
    return [cell.text for cell in candidate.cells]
