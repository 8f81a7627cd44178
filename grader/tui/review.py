"""All of a quiz's answers, with the score and the ways to go on."""

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.content import Content
from textual.widgets import Static

from grader.course import Question
from grader.quiz.attempt import Attempt, Feedback, in_words
from grader.text import counted
from grader.tui import look
from grader.tui.controls import Menu
from grader.tui.dialogs import Choice
from grader.tui.frame import Keys, StudyScreen, reporting
from grader.tui.lesson import SideLesson
from grader.tui.study import Study


def question_row(attempt: Attempt, question: Question) -> Content:
    signs = {True: ("✓", look.GOOD), False: ("✗", look.BAD), None: ("●", look.FOCUS)}
    answered = question.id in attempt.recorded
    sign = signs[attempt.verdict(question)] if answered else ("○", look.MUTED)
    number = f" {attempt.quiz.questions.index(question) + 1:>2} "
    star = ("★ " if question in attempt.interview else "", look.WARN)
    return Content.assemble(sign, number, star, look.text(" ".join(question.text.split())))


def explanation(feedback: Feedback, *, correct: bool) -> list[Content]:
    """With `correct`, a wrong answer is followed by the right one."""
    said = [look.text(feedback.explanation)] if feedback.explanation else []
    if correct and feedback.correction:
        said.append(look.text("The right answer: ", look.GOOD) + look.text(feedback.correction))
    return said


class ReviewScreen(StudyScreen):
    CSS_PATH = look.styles("forms", "prose", "questions")
    ABOUT = (
        "✓ is right, ✗ is not, ○ is not answered, and ● is answered but not marked yet. "
        "★ marks an interview question. Practice changes a recorded answer only if you ask it to."
    )
    BINDINGS: ClassVar[Keys] = [
        Binding("enter", "again", "Try", tooltip="Answer this question (again)"),
        Binding("c", "carry_on", "Continue", tooltip="Continue with the unanswered questions"),
        Binding("r", "retry", "Retry missed", tooltip="Practise the questions that you missed"),
        Binding("i", "interview", "Interview", tooltip="Go through the interview questions"),
        Binding("a", "all", "All", show=False, tooltip="Go through all the questions again"),
        Binding("u", "update", "Update", tooltip="Record what you got right in practice"),
        Binding("l", "lesson", "Lesson", tooltip="Read the lesson on this question"),
        Binding("escape", "back", "Home", tooltip="Go home"),
        Binding("q", "app.quit", "Quit", show=False, tooltip="Leave the app"),
    ]

    def __init__(self, study: Study, attempt: Attempt) -> None:
        super().__init__(study, f"Quiz: {attempt.quiz.title}")
        self._attempt = attempt
        self._list = Menu(id="answers", classes="pane")

    def body(self) -> ComposeResult:
        yield Static(id="score")
        self._list.border_title = "Your answers"
        with Horizontal():
            yield Vertical(self._list, VerticalScroll(Static(), id="detail", classes="pane"))
            yield SideLesson(self.study.course)

    def on_mount(self) -> None:
        self._show()

    def on_option_list_option_highlighted(self) -> None:
        question, attempt = self._question, self._attempt
        parts = [look.text(question.text, "bold")]
        if (answer := attempt.recorded.get(question.id)) is None:
            parts.append(look.text("Not answered yet.", look.MUTED))
        else:
            feedback = attempt.feedback(question, answer)
            judged = look.BLANK if feedback.right is None else look.verdict(feedback.right) + "  "
            yours = look.text("You said: ", look.MUTED) + look.text(in_words(question, answer))
            parts += [judged + yours, *explanation(feedback, correct=True)]
        if question in attempt.improved:
            parts.append(look.key_hint("u", "records the right answer that you gave in practice"))
        if question.lesson:
            title = self.study.course.exercises[question.lesson].title
            link = look.text(title, look.FOCUS).stylize("@click=screen.lesson")
            parts.append(look.key_hint("l", "Read the lesson: ") + link)
        join = look.paragraphs if self.app.size.height >= 36 else look.lines
        self.query_one("#detail > Static", Static).update(join(*parts))
        self.query_one("#detail").border_title = f"Question {(self._list.highlighted or 0) + 1}"
        self.query_one(SideLesson).show(question.lesson)
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        attempt = self._attempt
        needs = {
            "carry_on": attempt.unanswered,
            "retry": attempt.missed,
            "interview": attempt.interview,
            "update": attempt.improved,
            "lesson": self._question.lesson,
        }
        return bool(needs.get(action, True))

    def action_again(self) -> None:
        self._go_through([self._question])

    def action_carry_on(self) -> None:
        self._go_through(self._attempt.unanswered)

    def action_retry(self) -> None:
        self._go_through(self._attempt.missed)

    def action_interview(self) -> None:
        self._go_through(self._attempt.interview)

    def action_all(self) -> None:
        self._go_through(self._attempt.quiz.questions)

    def action_lesson(self) -> None:
        if self._question.lesson:
            self.open(self._question.lesson)

    def action_update(self) -> None:
        improved = counted(len(self._attempt.improved), "recorded answer")
        question = f"Replace {improved} in answers.toml with what you got right in practice?"
        self.app.push_screen(
            Choice("Update your answers?", question, {"y": ("Replace", self._update)})
        )

    @property
    def _question(self) -> Question:
        return self._attempt.quiz.questions[self._list.highlighted or 0]

    def _go_through(self, questions: Sequence[Question]) -> None:
        from grader.tui.quiz import QuizScreen  # which imports this module

        if self.is_active:
            self.app.switch_screen(QuizScreen(self.study, self._attempt, questions))

    def _update(self) -> None:
        with reporting(self.app, "Your answers were not changed"):
            self._attempt.record_improved()
            self.study.read_answers()
            self._show()

    def _show(self) -> None:
        attempt, questions = self._attempt, self._attempt.quiz.questions
        perfect = attempt.key and not attempt.missed and not attempt.unanswered
        cheer = look.text("  ✓ Full marks!" if perfect else "", f"bold {look.GOOD}")
        self.query_one("#score", Static).update(look.text(attempt.summary(), "bold") + cheer)
        self._list.set_options(question_row(attempt, question) for question in questions)
        self._list.highlighted = questions.index(
            (attempt.missed or attempt.unanswered or questions)[0]
        )
        self.refresh_totals()
