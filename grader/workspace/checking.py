"""`grader check`: a learner's own work, as lines of text."""

from typing import TYPE_CHECKING

from grader.course import Exercise
from grader.errors import GraderError
from grader.reports.terminal import Line, item_lines, submission_lines
from grader.workspace.workspace import Workspace

if TYPE_CHECKING:
    from grader.marking.marker import Marker

HIDDEN_CHECKS_REMAIN = (
    "These are only the visible examples, which carry no marks. "
    "Hidden checks will run when your work is marked."
)


def check_workspace(workspace: Workspace, marker: "Marker", seed: int) -> tuple[list[Line], bool]:
    """What to show, and whether all passed."""
    submission = workspace.submission()
    if workspace.course.has_solutions or submission.unreadable:
        result = marker.mark(submission, seed)
        if result.status == "grader_error":
            raise GraderError(result.message)
        return list(submission_lines(result)), result.reaches(100)
    exercises = [item.id for item in marker.rubric.items if isinstance(item, Exercise)]
    items = [marker.mark_exercise(submission, name, seed) for name in exercises]
    lines = [line for item in items for line in item_lines(item)]
    lines += [Line(""), Line(HIDDEN_CHECKS_REMAIN, "heading")]
    return lines, all(item.status == "passed" for item in items)
