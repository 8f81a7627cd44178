"""`grader check --watch`: results as lines of text after each save. Nothing is ever redrawn."""

import threading
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress

from grader.course import Quiz
from grader.quiz.scoring import score_quiz
from grader.reports.terminal import Line, Show, item_lines
from grader.results import ItemResult
from grader.text import marks
from grader.workspace.checking import HIDDEN_CHECKS_REMAIN
from grader.workspace.live import Checked, Event, Idle, LiveChecker, Trouble
from grader.workspace.workspace import Workspace


def watch_workspace(workspace: Workspace, only: Sequence[str], seed: int, show: Show) -> None:
    """Runs until Ctrl-C, or until its output is closed."""
    reader_left = threading.Event()

    def show_while_read(lines: Iterable[Line]) -> None:
        try:
            show(lines)
        except OSError:
            reader_left.set()

    reporter = _Reporter(workspace, only, show_while_read)
    with closing(LiveChecker(workspace, reporter, seed, only)) as checker:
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
            case Trouble(str(exercise), message):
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
