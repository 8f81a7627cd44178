"""A round of questions, one at a time."""

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, HorizontalGroup, VerticalScroll
from textual.content import Content
from textual.widgets import Button, Static

from grader.course import Question
from grader.course.answers import Answer, read_number
from grader.quiz.attempt import Attempt, letters_of
from grader.tui import look
from grader.tui.controls import Field
from grader.tui.frame import Keys, StudyScreen, reporting
from grader.tui.options import Options
from grader.tui.review import ReviewScreen, explanation, question_row
from grader.tui.study import Study

_HOW = {
    "single": "Choose with ↑ ↓ and enter, or press a number.",
    "multiple": "Tick all that apply, with space or a number. Then press enter.",
    "numeric": "Type a number, then press enter.",
}


class QuizScreen(StudyScreen):
    CSS_PATH = look.styles("forms", "questions")
    ABOUT = (
        "Each answer is saved to answers.toml as you give it, so you can stop at any time. "
        "Where answers are explained, the first one counts and later ones are practice. "
        "The options come in a fresh order each time."
    )
    AUTO_FOCUS = ""
    BINDINGS: ClassVar[Keys] = [
        Binding("enter", "answer", "Answer", tooltip="Give the chosen answer"),
        Binding("enter", "next", "Next"),
        Binding("s", "skip", "Skip", tooltip="Leave this question for later"),
        Binding("l", "lesson", "Lesson", tooltip="Read the lesson on this question"),
        Binding("v", "review", "Review", tooltip="Review all your answers"),
        Binding("escape", "back", "Home", tooltip="Go home"),
        Binding("q", "app.quit", "Quit", show=False, tooltip="Leave the app"),
    ]

    def __init__(self, study: Study, attempt: Attempt, questions: Sequence[Question]) -> None:
        super().__init__(study, f"Quiz: {attempt.quiz.title}")
        self._attempt, self._round = attempt, questions
        self._position = 0
        self._answered = False
        self._options = Options()
        self._number = Field(commands="?slv")
        self._feedback = Static(id="feedback")

    def body(self) -> ComposeResult:
        with Horizontal():
            with VerticalScroll(id="outline", classes="pane", can_focus=False) as outline:
                outline.border_title = "Questions"
                yield Static()
            with VerticalScroll(id="question", classes="pane"):
                yield Static(id="asks")
                yield self._options
                yield self._number
                yield self._feedback
                with HorizontalGroup(classes="buttons"):
                    yield Button("Answer", compact=True)

    def on_mount(self) -> None:
        self.query_one(Button).can_focus = False
        self._ask()

    def on_options_chosen(self) -> None:
        self.action_answer()

    def on_button_pressed(self) -> None:
        (self.action_next if self._answered else self.action_answer)()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return {
            "answer": not self._answered,
            "skip": not self._answered,
            "next": self._answered,
            "lesson": self._question.lesson is not None,
        }.get(action, True)

    def action_answer(self) -> None:
        if self._answered:
            return
        try:
            answer = self._given()
        except ValueError as error:
            self._feedback.update(look.text(f"! {error}", look.WARN))
            return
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

    def action_lesson(self) -> None:
        if self._question.lesson:
            self.open(self._question.lesson)

    def action_review(self) -> None:
        if self.is_active:
            self.app.switch_screen(ReviewScreen(self.study, self._attempt))

    @property
    def _question(self) -> Question:
        return self._round[self._position]

    def _given(self) -> Answer:
        question = self._question
        if question.kind == "numeric":
            return read_number(self._number.value)
        if not (letters := self._options.chosen):
            raise ValueError(_HOW[question.kind])
        return letters if question.kind == "multiple" else letters[0]

    def _ask(self) -> None:
        question, attempt = self._question, self._attempt
        changeable = attempt.recorded.get(question.id) if attempt.key is None else None
        self._answered = False
        self.query_one("#asks", Static).update(look.text(question.text, "bold"))
        self._options.offer(question, attempt.shuffled(question), letters_of(changeable))
        self._number.value = f"{changeable:.12g}" if isinstance(changeable, float) else ""
        self._number.display, self._number.disabled = question.kind == "numeric", False
        self.set_focus(self._number if question.kind == "numeric" else self._options, False)
        if attempt.is_practice(question):
            stake = "This is practice: your recorded answer stays as it is."
        elif changeable is not None:
            stake = "A new answer replaces the one you gave."
        else:
            stake = "Your first answer counts." if attempt.key else "You can change it later."
        self._feedback.update(look.text(f"{_HOW[question.kind]}\n{stake}", look.MUTED))
        self._show_position()
        self.query_one("#question").scroll_home(animate=False)

    def _reveal(self, answer: Answer, recorded: bool) -> None:
        question, attempt = self._question, self._attempt
        self._answered = True
        pane = self.query_one("#question")
        self.set_focus(pane, False)
        self._number.disabled = True
        self._options.settle(letters_of(attempt.key[question.id]) if attempt.key else None)
        feedback = attempt.feedback(question, answer)
        fate = "Saved." if recorded else "Practice: your recorded answer stays."
        heading = look.BLANK if feedback.right is None else look.verdict(feedback.right) + "  "
        said = explanation(feedback, correct=question.kind == "numeric")
        self._feedback.update(look.lines(heading + look.text(fate, look.MUTED), *said))
        self._show_position()
        self.call_after_refresh(pane.scroll_end, animate=False)

    def _show_position(self) -> None:
        attempt, current = self._attempt, self._question
        questions, pane = attempt.quiz.questions, self.query_one("#question")
        title = f"Question {questions.index(current) + 1} of {len(questions)}"
        if attempt.is_practice(current) and not self._answered:
            title += " · practice"
        pane.border_title = title
        pane.border_subtitle = f"{len(self._round) - self._position - self._answered} to go"
        rows = (
            Content("▶ " if question is current else "  ") + question_row(attempt, question)
            for question in questions
        )
        self.query_one("#outline > Static", Static).update(look.lines(*rows))
        self.query_one("#outline").scroll_to(y=questions.index(current) - 10, animate=False)
        last = self._position + 1 == len(self._round)
        button = self.query_one(Button)
        button.label = "Answer" if not self._answered else "See the review" if last else "Next"
        button.display = self._answered or current.kind != "single"
        self.refresh_totals()
        self.refresh_bindings()
