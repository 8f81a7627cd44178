"""Turns a submission's result into nbgrader's terms: scores by cell, and an autograded notebook."""

from dataclasses import dataclass

from grader.notebooks import feedback
from grader.notebooks.assignment import Assignment
from grader.notebooks.hand_ins import HandIn
from grader.notebooks.nodes import TOOLS_TAG, Node, is_test, notebook, role
from grader.notebooks.rebuilding import rebuild
from grader.results import SubmissionResult
from grader.submissions.notebook.cells import test_tag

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
    submitted = None if result.score is None else hand_in.notebook(assignment.course)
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
    if submitted and submitted.path.stem != assignment.course.id:
        metadata = metadata | {SUBMITTED_AS: submitted.path.stem}
    shown = [feedback.folded(cell) for cell in cells if role(cell).get("grade_id") != TOOLS_TAG]
    numbered = [cell | {"id": f"cell-{number}"} for number, cell in enumerate(shown)]
    return Marked(hand_in, result, scores, untouched), notebook(numbered, metadata)
