"""A round of the marked quiz's questions, one at a time."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.content import Content

from grader.course import Question
from grader.course.answers import Answer, read_number
from grader.quiz.attempt import Attempt, letters_of
from grader.tui import look
from grader.tui.controls import TextPane
from grader.tui.quiz.pane import QuestionScreen, explanation
from grader.tui.screen import Keys, StudyScreen, reporting
from grader.tui.study import Study


def question_row(attempt: Attempt, question: Question) -> Content:
    signs = {True: ("✓", look.GOOD), False: ("✗", look.BAD), None: ("●", look.FOCUS)}
    answered = question.id in attempt.recorded
    sign = signs[attempt.verdict(question)] if answered else ("○", look.MUTED)
    if question in attempt.improved:
        sign = ("↻", look.GOOD)
    number = f" {attempt.quiz.questions.index(question) + 1:>2} "
    star = ("★ " if question in attempt.interview else "", look.WARN)
    return Content.assemble(sign, number, star, look.text(" ".join(question.text.split())))


class QuizScreen(QuestionScreen):
    ABOUT = (
        "Each answer is saved to answers.toml as you give it, so you can stop at any time. "
        "Where answers are explained, the first one counts and later ones are practice. "
        "The options come in a fresh order each time."
    )
    BINDINGS: ClassVar[Keys] = [
        Binding("enter", "answer", "Answer", tooltip="Give the chosen answer"),
        Binding("enter", "next", "Next"),
        Binding("s", "skip", "Skip", tooltip="Leave this question for later"),
        Binding("l", "lesson", "Lesson", tooltip="Read the lesson on this question"),
        Binding("v", "review", "Review", tooltip="Review all your answers"),
        Binding("escape", "back", "Home", tooltip="Go home"),
        Binding("q", "app.quit", "Quit", show=False, tooltip="Leave the app"),
    ]

    def __init__(
        self,
        study: Study,
        attempt: Attempt,
        questions: Sequence[Question],
        review: Callable[[], StudyScreen],
    ) -> None:
        super().__init__(study, f"Quiz: {attempt.quiz.title}", commands="?slv")
        self._attempt, self._round, self._review = attempt, questions, review
        self._position, self._outline = 0, TextPane("outline", can_focus=False)

    def body(self) -> ComposeResult:
        yield Horizontal(self._outline, self.pane)

    def on_mount(self) -> None:
        self._ask()

    def submit(self) -> None:
        answer = self.pane.given(self._question, read_number)
        with reporting(self.app, "Your answer was not saved"):
            recorded = self._attempt.answer(self._question, answer)
            self.study.read_answers()
            self._reveal(answer, recorded)

    def action_next(self) -> None:
        if self._position + 1 == len(self._round):
            self.action_review()
        else:
            self._position += 1
            self._ask()

    def action_skip(self) -> None:
        self.action_next()

    def action_review(self) -> None:
        if self.is_active:
            self.app.switch_screen(self._review())

    @property
    def _question(self) -> Question:
        return self._round[self._position]

    def _ask(self) -> None:
        question, attempt = self._question, self._attempt
        changeable = attempt.recorded.get(question.id) if attempt.key is None else None
        if attempt.is_practice(question):
            stake = "This is practice: your recorded answer stays as it is."
        elif changeable is not None:
            stake = "A new answer replaces the one you gave."
        else:
            stake = "Your first answer counts." if attempt.key else "You can change it later."
        self.lesson = question.lesson
        self.pane.ask(question, attempt.shuffled(question), changeable, stake)
        self._show_position()

    def _reveal(self, answer: Answer, recorded: bool) -> None:
        question, attempt = self._question, self._attempt
        feedback = attempt.feedback(question, answer)
        fate = "Saved." if recorded else "Practice: your recorded answer stays."
        heading = look.BLANK if feedback.right is None else look.verdict(feedback.right) + "  "
        said = explanation(feedback, name_the_answer=question.kind == "numeric")
        self.pane.reveal(
            look.lines(heading + look.text(fate, look.MUTED), *said),
            letters_of(attempt.key[question.id]) if attempt.key else None,
            "See the review" if self._position + 1 == len(self._round) else "Next",
        )
        self._show_position()

    def _show_position(self) -> None:
        attempt, current, pane = self._attempt, self._question, self.pane
        questions = attempt.quiz.questions
        title = f"Question {questions.index(current) + 1} of {len(questions)}"
        if attempt.is_practice(current) and not pane.answered:
            title += " · practice"
        pane.border_title = title
        pane.border_subtitle = f"{len(self._round) - self._position - pane.answered} to go"
        rows = (
            Content("▶ " if question is current else "  ") + question_row(attempt, question)
            for question in questions
        )
        self._outline.show(look.lines(*rows), "Questions")
        self._outline.scroll_to(y=questions.index(current) - 10, animate=False)
        self.refresh_totals()
