"""All of a quiz's answers, with the score and the ways to go on."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.widgets import Static

from grader.course import Question
from grader.quiz.attempt import Attempt, in_words
from grader.tui import look
from grader.tui.controls import Menu, TextPane
from grader.tui.lesson import SideLesson
from grader.tui.quiz.pane import explanation
from grader.tui.quiz.questions import QuizScreen, question_row
from grader.tui.screen import Keys, StudyScreen
from grader.tui.study import Study


def round_of(study: Study, attempt: Attempt, questions: Sequence[Question]) -> QuizScreen:
    """Asks the questions, and then shows the review."""
    return QuizScreen(study, attempt, questions, partial(ReviewScreen, study, attempt))


class ReviewScreen(StudyScreen):
    CSS_PATH = look.styles("forms", "prose", "questions")
    ABOUT = (
        "✓ is right, ✗ is not, ○ is not answered, and ● is answered but not marked yet. "
        "↻ was missed, and then right on a retry; the first answer still counts. ★ marks an "
        "interview question."
    )
    BINDINGS: ClassVar[Keys] = [
        Binding("enter", "again", "Try", tooltip="Answer this question (again)"),
        Binding("c", "carry_on", "Continue", tooltip="Continue with the unanswered questions"),
        Binding("r", "retry", "Retry missed", tooltip="Practise the questions that you missed"),
        Binding("i", "interview", "Interview", tooltip="Go through the interview questions"),
        Binding("a", "all", "All", show=False, tooltip="Go through all the questions again"),
        Binding("l", "lesson", "Lesson", tooltip="Read the lesson on this question"),
        Binding("escape", "back", "Home", tooltip="Go home"),
        Binding("q", "app.quit", "Quit", show=False, tooltip="Leave the app"),
    ]

    def __init__(self, study: Study, attempt: Attempt) -> None:
        super().__init__(study, f"Quiz: {attempt.quiz.title}")
        self._attempt = attempt
        self._list = Menu(id="answers", classes="pane")
        self._detail = TextPane("detail")

    def body(self) -> ComposeResult:
        yield Static(id="score")
        self._list.border_title = "Your answers"
        with Horizontal():
            yield Vertical(self._list, self._detail)
            yield SideLesson(self.study.course)

    def on_option_list_option_highlighted(self) -> None:
        question, attempt = self._question, self._attempt
        parts = [look.text(question.text, "bold")]
        if (answer := attempt.recorded.get(question.id)) is None:
            parts.append(look.text("Not answered yet.", look.MUTED))
        else:
            feedback = attempt.feedback(question, answer)
            judged = look.BLANK if feedback.right is None else look.verdict(feedback.right) + "  "
            yours = look.text("You said: ", look.MUTED) + look.text(in_words(question, answer))
            parts += [judged + yours, *explanation(feedback, name_the_answer=True)]
        if question in attempt.improved:
            retried = "↻ Right on a retry. Your first answer still counts."
            parts.insert(1, look.text(retried, look.GOOD))
        if question.lesson:
            title = self.study.course.exercises[question.lesson].title
            link = look.text(title, look.FOCUS).stylize("@click=screen.lesson")
            parts.append(look.key_hint("l", "Read the lesson: ") + link)
        join = look.paragraphs if self.tall else look.lines
        self._detail.show(join(*parts), f"Question {(self._list.highlighted or 0) + 1}")
        self.query_one(SideLesson).show(question.lesson)
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        attempt = self._attempt
        needs = {
            "carry_on": attempt.unanswered,
            "retry": attempt.to_retry,
            "interview": attempt.interview,
            "lesson": self._question.lesson,
        }
        return bool(needs.get(action, True))

    def action_again(self) -> None:
        self._go_through([self._question])

    def action_carry_on(self) -> None:
        self._go_through(self._attempt.unanswered)

    def action_retry(self) -> None:
        self._go_through(self._attempt.to_retry)

    def action_interview(self) -> None:
        self._go_through(self._attempt.interview)

    def action_all(self) -> None:
        self._go_through(self._attempt.quiz.questions)

    def action_lesson(self) -> None:
        if self._question.lesson:
            self.open(self._question.lesson)

    @property
    def _question(self) -> Question:
        return self._attempt.quiz.questions[self._list.highlighted or 0]

    def _go_through(self, questions: Sequence[Question]) -> None:
        if self.is_active:
            self.app.switch_screen(round_of(self.study, self._attempt, questions))

    def on_mount(self) -> None:
        attempt, questions = self._attempt, self._attempt.quiz.questions
        perfect = attempt.key and not attempt.missed and not attempt.unanswered
        cheer = look.text("  ✓ Full marks!" if perfect else "", f"bold {look.GOOD}")
        self.query_one("#score", Static).update(look.text(attempt.summary(), "bold") + cheer)
        self._list.set_options(question_row(attempt, question) for question in questions)
        self._list.highlighted = questions.index(
            (attempt.to_retry or attempt.unanswered or questions)[0]
        )
        self.refresh_totals()
