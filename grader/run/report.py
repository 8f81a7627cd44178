"""What a finished run writes, prints, tells GitHub and exits with."""

from collections.abc import Iterator, Sequence
from functools import partial

from grader.course import Course, Exercise
from grader.lms.handins import Cohort
from grader.reports.terminal import Line, Show, confinement, submission_lines
from grader.reports.withholding import without_quizzes
from grader.results import Report, SubmissionResult
from grader.run import ci
from grader.run.request import Request
from grader.text import counted, one_line


class Reporter:
    def __init__(self, request: Request, course: Course, cohort: Cohort, report: Report) -> None:
        self._request, self._course, self._cohort, self._report = request, course, cohort, report
        # A learner may be able to read a job's log and its status.
        self._withholds = ci.in_ci() and not course.manifest.public and bool(course.manifest.quiz)

    def write_files(self) -> None:
        """Each format is imported only if it is asked for."""
        outputs, course, report = self._request.outputs, self._course, self._report
        items, public = course.select(self._request.only), course.manifest.public
        handins = {handin.id: handin for handin in self._cohort.handins}
        if outputs.json:
            from grader.reports.json_report import write_json

            write_json(report, outputs.json)
        if outputs.csv:
            from grader.reports.csv_report import write_csv

            write_csv(report, [item.id for item in items], outputs.csv, self._cohort.unclaimed)
        if outputs.junit:
            from grader.reports.junit import write_junit

            results = report.submissions
            write_junit(results if public else map(without_quizzes, results), outputs.junit)
        if outputs.gradescope:
            from grader.reports.gradescope import write_gradescope

            write_gradescope(report.submissions[0], report.seed, outputs.gradescope, public=public)
        if outputs.html:
            from grader.reports.pages import write_pages

            write_pages(
                report,
                course.title,
                items,
                outputs.html,
                lambda learner: handins[learner].read().modules,
                self._cohort.unclaimed,
            )
        if outputs.code:
            from grader.reports.code import write_code

            exercises = [item.id for item in items if isinstance(item, Exercise)]
            write_code((each.read() for each in handins.values()), course, exercises, outputs.code)

    def present(self, show: Show, remarks: Sequence[Line]) -> None:
        with ci.commands_stopped():
            show(self._lines(remarks))
        if ci.on_github() or ci.job_summary():
            self._tell_github(show)

    def exit_code(self) -> int:
        least = self._request.min_score
        codes = (
            3 if result.status == "grader_error" else int(not result.reaches(least))
            for result in self._shown()
        )
        return max(int(bool(self._cohort.unclaimed)), *codes)

    def _tell_github(self, show: Show) -> None:
        from grader.reports import github

        if ci.on_github() and self._request.is_single:
            (path,), result = self._request.marked, next(self._shown())
            locate = partial(ci.locate, path, self._cohort.handins[0].read())
            show(map(Line, github.annotations(result, locate)))
        if summary := ci.job_summary():
            title = self._course.title
            blocks = (
                github.submission_summary(title, next(self._shown()))
                if self._request.is_single
                else github.class_summary(title, self._shown())
            )
            try:
                github.append_summary(blocks, summary)
            except OSError as error:  # a container may get the variable, but not the file
                show(
                    [Line(one_line(f"No job summary was written to {summary}: {error.strerror}."))]
                )

    def _shown(self) -> Iterator[SubmissionResult]:
        results = iter(self._report.submissions)
        return map(without_quizzes, results) if self._withholds else results

    def _lines(self, remarks: Sequence[Line]) -> Iterator[Line]:
        report = self._report
        if self._request.is_single:
            yield from submission_lines(result := next(self._shown()))
            plots = {plot for item in result.items for c in item.checks for plot in c.figures}
            if plots and not self._request.outputs.html:
                yield Line(
                    f"The code drew {counted(len(plots), 'plot')}: see --html.", "not_started"
                )
        else:
            from grader.reports.class_lines import class_lines

            yield from class_lines(
                self._shown(), report.unmatched, self._cohort.unclaimed, report.shared_numbers
            )
        if report.changes is not None and self._withholds:
            yield Line("Which marks changed is withheld here: see the JSON or HTML report.")
        elif report.changes is not None:
            from grader.reports.class_lines import change_lines

            yield from change_lines(report.changes)
        yield from remarks
        if written := self._request.outputs.wanted().values():
            yield Line(one_line(f"Wrote {', '.join(map(str, written))}"), "not_started")
        yield Line(
            " · ".join(filter(None, [f"Seed {report.seed}", confinement(report)])), "not_started"
        )
