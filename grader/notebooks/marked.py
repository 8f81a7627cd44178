"""Turns a submission's result into nbgrader's terms: scores by cell, and an autograded notebook."""

from dataclasses import dataclass

from grader.notebooks import feedback
from grader.notebooks.assignment import Assignment, HandIn
from grader.notebooks.nodes import Node, is_test, notebook, role
from grader.notebooks.rebuilding import rebuild
from grader.results import SubmissionResult
from grader.submissions import Unreadable
from grader.submissions.notebook import Notebook, choose_notebook, is_notebook
from grader.submissions.notebook_cells import test_tag

SUBMITTED_AS = "grader_submitted_as"
"""In the notebook's metadata: the name that the student gave the file, without its ending."""
_NOT_RUN = "This cell was not run. It is to be marked by hand."


@dataclass(frozen=True)
class Marked:
    hand_in: HandIn
    result: SubmissionResult
    scores: dict[str, float]
    """By cell id. A graded cell that is not here is left to a person."""
    untouched: set[str]


def in_nbgrader_terms(
    assignment: Assignment, hand_in: HandIn, result: SubmissionResult
) -> tuple[Marked, Node]:
    submitted = None if result.score is None else _submitted_notebook(assignment, hand_in)
    cells, untouched = rebuild(assignment.released["cells"], submitted)
    items = {test_tag(item.id): item for item in result.items}
    scores = dict.fromkeys(untouched, 0.0)
    summary = []
    for cell in filter(is_test, cells):
        tag, points = role(cell)["grade_id"], float(role(cell)["points"])
        if item := items.get(tag):
            # The points are the cell's, which the instructor may have changed.
            share = 1 if item.status == "passed" else item.score / item.max_score
            scores[tag] = points if share >= 1 else round(points * share, 6)
            cell["outputs"] = feedback.test_outputs(item, scores[tag], points)
            summary.append((tag, item, scores[tag], points))
        else:
            cell["outputs"] = feedback.unmarked_outputs(_NOT_RUN)
    notes = [f"Note: {note}" for note in result.notes]
    if result.score is None:
        notes.append(f"This submission could not be marked. {result.message}")
    cells.insert(0, feedback.summary_cell(summary, notes))
    metadata = assignment.released["metadata"]
    if submitted:
        metadata = metadata | {SUBMITTED_AS: submitted.path.stem}
    numbered = [cell | {"id": f"cell-{number}"} for number, cell in enumerate(cells)]
    return Marked(hand_in, result, scores, untouched), notebook(numbered, metadata)


def _submitted_notebook(assignment: Assignment, hand_in: HandIn) -> Notebook | None:
    """None where the marks came from other files."""
    files = [file for file in hand_in.files if is_notebook(file.path)]
    try:
        return choose_notebook(files, assignment.course)
    except Unreadable:
        return None
