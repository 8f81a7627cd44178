"""What a finished run prints, tells GitHub and exits with.

Marking one submission must start quickly, so what it may not need is imported on use.
"""

from collections.abc import Iterator, Sequence
from functools import partial

from grader.course import Course
from grader.reports.terminal import Line, Show, submission_lines
from grader.reports.withholding import without_quizzes
from grader.results import Report, SubmissionResult
from grader.run import ci
from grader.run.request import Request
from grader.submissions import read_submission
from grader.text import one_line


class Presenter:
    def __init__(self, request: Request, course: Course, report: Report) -> None:
        self._request, self._course, self._report = request, course, report
        # A learner may be able to read a job's log and its status.
        self._withholds = ci.in_ci() and not course.manifest.public and bool(course.manifest.quiz)

    def for_ci(self, result: SubmissionResult) -> SubmissionResult:
        return result if self._course.manifest.public else without_quizzes(result)

    def present(self, show: Show, remarks: Sequence[Line]) -> None:
        with ci.commands_stopped():
            show(self._lines(remarks))
        if ci.on_github() or ci.job_summary():
            self._tell_github(show)

    def exit_code(self) -> int:
        least = self._request.min_score
        return max(
            3 if result.status == "grader_error" else int(not result.reaches(least))
            for result in self._shown()
        )

    def _tell_github(self, show: Show) -> None:
        from grader.reports import github

        if ci.on_github() and self._request.is_single:
            (path,), result = self._request.marked, next(self._shown())
            submission = read_submission(path, self._course, result.id)
            locate = partial(ci.locate, path, submission, self._course)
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
            yield from submission_lines(next(self._shown()))
        else:
            from grader.reports.class_lines import class_lines

            yield from class_lines(self._shown(), report.unmatched)
        if report.changes is not None and self._withholds:
            yield Line("Which marks changed is withheld here: see the JSON or HTML report.")
        elif report.changes is not None:
            from grader.reports.class_lines import change_lines

            yield from change_lines(report.changes)
        yield from remarks
        if written := self._request.outputs.wanted().values():
            yield Line(one_line(f"Wrote {', '.join(map(str, written))}"), "not_started")
        unconfined = "" if report.confined else " · marked without confinement"
        yield Line(f"Seed {report.seed}{unconfined}", "not_started")
