"""One `grader run`, from its request to its exit code."""

from dataclasses import replace
from typing import TYPE_CHECKING

from grader.api import load_course
from grader.course import Course
from grader.reports.terminal import Line, Show
from grader.run.cohort import choose_marker, marked, open_cohort
from grader.run.overwriting import check_outputs
from grader.run.report import Reporter
from grader.run.request import Request

if TYPE_CHECKING:
    from grader.lms.roster import Roster
    from grader.run.regrade import EarlierMarks


def grade(request: Request, show: Show) -> int:
    """Whatever can be refused is refused before anything is marked."""
    request.check()
    course = load_course(request.course)
    check_outputs(request, course)
    earlier, roster = _earlier_marks(request, course), _roster(request, course)
    with open_cohort(request, course, roster) as cohort:
        gradebook = None
        if roster:
            from grader.lms.gradebook import Gradebook

            gradebook = Gradebook(roster, cohort.handins)
        seed = earlier.seed if earlier else request.seed
        with (
            choose_marker(request, course) as marker,
            marked(request, marker, cohort, seed) as report,
        ):
            marker.close()
            if earlier:
                items = [item.id for item in marker.items]
                changes = earlier.changes(report.submissions, items, bool(request.download))
                report = replace(report, changes=tuple(changes))
            reporter = Reporter(request, course, cohort, report)
            reporter.write_files()
            remarks: list[Line] = []
            if gradebook and request.outputs.grades:
                remarks = gradebook.write(report.submissions, request.outputs.grades)
            reporter.present(show, remarks)
            return reporter.exit_code()


def _earlier_marks(request: Request, course: Course) -> "EarlierMarks | None":
    if not request.regrade:
        return None
    from grader.run.regrade import EarlierMarks

    return EarlierMarks(request.regrade, course, request.seed)


def _roster(request: Request, course: Course) -> "Roster | None":
    if not request.roster:
        return None
    from grader.lms.roster import Roster

    return Roster(request.roster, course, request.column, request.out_of)
