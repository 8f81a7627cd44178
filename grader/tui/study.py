"""What all screens share: the workspace, its live results, and the learner's progress."""

from collections.abc import Callable
from random import Random
from typing import TYPE_CHECKING

from grader.course import Exercise, Quiz
from grader.quiz.attempt import Attempt
from grader.quiz.practice import Card
from grader.quiz.scoring import score_quiz
from grader.results import ItemResult
from grader.workspace import Workspace
from grader.workspace.answers import AnswerSheet, DamagedAnswers
from grader.workspace.editing import OpenModule
from grader.workspace.live import (
    Advising,
    Checked,
    CheckError,
    Checking,
    Event,
    LiveChecker,
    Served,
)
from grader.workspace.progress import ProgressFile, Standing, cards_due

if TYPE_CHECKING:  # not needed for the first frame
    from grader.tui.failures import Failures

_NOT_STARTED = Standing.model_construct(status="not_started", score=0.0)


class Study:
    def __init__(
        self,
        workspace: Workspace,
        seed: int | None,
        listener: Callable[[Event], object],
        warn: Callable[[str], None],
    ) -> None:
        self.workspace, self.course = workspace, workspace.course
        self.warn = warn
        self.items = self.course.select()
        self.rng = Random(seed)
        self.sheet = AnswerSheet(workspace)
        self.progress = ProgressFile(workspace, warn)
        self.checker = LiveChecker(workspace, listener, seed)
        self.outcomes: dict[str, ItemResult | CheckError] = {}
        """The latest for each exercise."""
        self.failures: dict[str, Failures] = {}
        self.advising: dict[str, Checked] = {}
        """Marks whose advice is still to come. They are shown only if that takes long."""
        self.prompt_history: list[str] = []
        self.checking: set[str] = set()
        self.answered: dict[str, int] = {}
        """By quiz."""
        self.answers_problem = ""
        self.modules: dict[str, OpenModule] = {}
        """Kept when a screen closes, so that text which could not be saved is still there."""
        self._quiz_standings: dict[str, Standing] = {}
        self.read_answers()

    def take_in(self, event: Event) -> None:
        match event:
            case Checking(exercise):
                self.checking.add(exercise)
                self.advising.pop(exercise, None)
            case Advising(marks):
                self.advising[marks.result.id] = marks
            case Checked(result):
                self.checking.discard(result.id)
                self.advising.pop(result.id, None)
                self.show(event)
            case Served(request, result):
                request.done(result)
            case CheckError(str(exercise)):
                self.checking.discard(exercise)
                self.failures.pop(exercise, None)
                self.advising.pop(exercise, None)
                self.outcomes[exercise] = event

    def show(self, checked: Checked) -> None:
        """Make this the exercise's result. A check that the learner has selected stays selected."""
        from grader.tui.failures import Failures

        result = checked.result
        self.failures[result.id] = Failures(result, checked.failures, self.failures.get(result.id))
        self.outcomes[result.id] = result
        self.progress.note(result)

    def read_answers(self) -> None:
        self.answers_problem = ""
        for quiz in self.course.quizzes.values():
            try:
                content, answered = self.sheet.content(), len(self.sheet.read(quiz))
            except (DamagedAnswers, OSError) as error:
                content, answered, self.answers_problem = b"", 0, str(error)
            self.answered[quiz.id] = answered
            self._quiz_standings[quiz.id] = self._quiz_standing(quiz, content, answered)

    def attempt(self, quiz: Quiz) -> Attempt:
        return Attempt(self.course, quiz, self.sheet, self.progress, self.rng)

    def due_cards(self) -> list[Card]:
        return cards_due(self.workspace, self.progress)

    def module(self, exercise: str) -> OpenModule:
        if exercise not in self.modules:
            self.modules[exercise] = OpenModule(self.workspace, exercise)
        self.modules[exercise].follow_disk()
        return self.modules[exercise]

    def standing(self, item: Exercise | Quiz) -> Standing:
        known = self._quiz_standings if isinstance(item, Quiz) else self.progress.now.standings
        return known.get(item.id, _NOT_STARTED)

    def done(self) -> int:
        return sum(self.standing(item).status == "passed" for item in self.items)

    def totals(self) -> tuple[float, float]:
        """Points earned and on offer; or, in a kit, which gives no points, items done."""
        if not self.course.has_solutions:
            return self.done(), len(self.items)
        earned = sum(self.standing(item).score for item in self.items)
        return earned, sum(item.points for item in self.items)

    def _quiz_standing(self, quiz: Quiz, content: bytes, answered: int) -> Standing:
        if self.course.has_solutions and answered:
            result = score_quiz(quiz, self.course.key(quiz), content)
            return Standing.model_construct(status=result.status, score=result.score)
        status = "passed" if answered == len(quiz.questions) else "failed"
        return Standing.model_construct(status=status, score=0.0) if answered else _NOT_STARTED
