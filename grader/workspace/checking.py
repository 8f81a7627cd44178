"""`grader check`: a learner's results as lines of text, once or after each save."""

import threading
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from typing import TYPE_CHECKING

from grader.course import Exercise, Quiz
from grader.errors import GraderError
from grader.quiz.scoring import score_quiz
from grader.reports.terminal import Line, Show, failures_by_cause, item_lines, submission_lines
from grader.results import CheckResult, ItemResult
from grader.text import marks
from grader.workspace.live import Checked, CheckError, Event, Idle, LiveChecker
from grader.workspace.workspace import Workspace

if TYPE_CHECKING:
    from grader.marking.marker import Marker

HIDDEN_CHECKS_REMAIN = (
    "These are only the visible examples, which carry no marks. "
    "Hidden checks will run when your work is marked."
)


def ranked_failures(result: ItemResult) -> list[CheckResult]:
    """The best explained first: a named mistake, and then an error with a line."""
    causes = failures_by_cause(result) if result.status == "failed" else []
    causes.sort(key=lambda checks: (not checks[0].mistake, not checks[0].line))
    # One check for each cause comes first, so that a second bug is the next one along.
    return [first for first, *_ in causes] + [check for _, *alike in causes for check in alike]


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


def watch_workspace(workspace: Workspace, only: Sequence[str], show: Show) -> None:
    """Runs until Ctrl-C, or until its output is closed."""
    reader_left = threading.Event()

    def show_while_read(lines: Iterable[Line]) -> None:
        try:
            show(lines)
        except OSError:
            reader_left.set()

    reporter = _Reporter(workspace, only, show_while_read)
    with closing(LiveChecker(workspace, reporter, only=only)) as checker:
        checker.start()
        with suppress(KeyboardInterrupt):
            while not reader_left.wait(0.2):  # on Windows, one long wait would ignore Ctrl-C
                pass


class _Reporter:
    def __init__(self, workspace: Workspace, only: Sequence[str], show: Show) -> None:
        self._workspace, self._show = workspace, show
        course = workspace.course
        quizzes = [item for item in course.select(only) if isinstance(item, Quiz)]
        self._keys = [(quiz, course.key(quiz)) for quiz in quizzes if course.has_solutions]
        self._results: dict[str, ItemResult] = {}
        self._has_news = True

    def __call__(self, event: Event) -> None:
        match event:
            case Checked(result):
                self._report(result)
            case CheckError(str(exercise), message):
                self._results.pop(exercise, None)
                self._show([Line(f"! {exercise} was not checked. {message}", "failed")])
                self._has_news = True
            case Idle():
                self._report_quizzes()
                if self._has_news:
                    self._has_news = False
                    self._show(
                        [
                            Line(f"{self._total()} Waiting for a save; Ctrl-C stops.", "heading"),
                            Line(""),
                        ]
                    )

    def _report(self, result: ItemResult) -> None:
        self._results[result.id], self._has_news = result, True
        self._show(item_lines(result))

    def _report_quizzes(self) -> None:
        for quiz, key in self._keys:
            result = score_quiz(quiz, key, self._workspace.submission().answers)
            if result != self._results.get(quiz.id):
                self._report(result)

    def _total(self) -> str:
        if not self._workspace.course.has_solutions:
            return HIDDEN_CHECKS_REMAIN
        score = sum(result.score for result in self._results.values())
        most = sum(result.max_score for result in self._results.values())
        return f"{marks(score)}/{marks(most)} points."
