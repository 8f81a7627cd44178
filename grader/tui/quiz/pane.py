"""What every screen that asks questions shares: the options, the pane and its keys."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import HorizontalGroup, VerticalGroup, VerticalScroll
from textual.content import Content
from textual.message import Message
from textual.widgets import Button, Static

from grader.course import Question
from grader.course.answers import Answer
from grader.quiz.attempt import Feedback, letters_of
from grader.quiz.drills import Problem
from grader.tui import look
from grader.tui.controls import Field
from grader.tui.screen import Keys, StudyScreen
from grader.tui.study import Study

UNMARKED_KEYS: Keys = [
    Binding("enter", "answer", "Check", tooltip="Check your answer, then go on"),
    Binding("enter", "next", "Next"),
    Binding("ctrl+g", "give_up", "Show me", tooltip="Give up, and see the answer"),
    Binding("ctrl+l", "lesson", "Lesson", tooltip="Read the lesson on this question"),
    Binding("escape", "back", "Back", tooltip="Go back"),
]
_MOST_OPTIONS = 9
_HOW = {
    "single": "Choose with ↑ ↓ and enter, or press a number.",
    "multiple": "Tick all that apply, with space or a number. Then press enter.",
    "numeric": "Type a number, then press enter.",
}


class Row(Static):
    """A label, and text that wraps beside it."""

    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self.label, self.words = Static(classes="label"), Static(classes="words")

    def compose(self) -> ComposeResult:
        yield self.label
        yield self.words


class Options(VerticalGroup, can_focus=True):
    """There is no cursor at first, so that pressing enter twice can't answer by accident."""

    BINDINGS: ClassVar[Keys] = [
        Binding("down,j", "move(1)", "Choose", key_display="↑↓"),
        Binding("up,k", "move(-1)", show=False),
        Binding("space", "pick_cursor", show=False),
        *(Binding(str(n + 1), f"pick({n})", show=False) for n in range(_MOST_OPTIONS)),
    ]

    class Chosen(Message):
        """The one option of a single-answer question was picked."""

    def __init__(self) -> None:
        super().__init__()
        self._rows = [Row() for _ in range(_MOST_OPTIONS)]
        self._order: Sequence[str] = ()
        self._ticked: set[str] = set()
        self._cursor: int | None = None
        self._multiple = self._settled = False

    def compose(self) -> ComposeResult:
        yield from self._rows

    @property
    def chosen(self) -> list[str]:
        if self._multiple:
            return sorted(self._ticked)
        return [] if self._cursor is None else [self._order[self._cursor]]

    def offer(self, question: Question, order: Sequence[str], given: Sequence[str]) -> None:
        self._order, self._multiple, self._settled = order, question.kind == "multiple", False
        self._ticked, self._cursor = set(given), order.index(given[0]) if given else None
        self.display = bool(order)
        for number, row in enumerate(self._rows):
            row.display = number < len(order)
            row.remove_class("-right", "-wrong")
        for row, letter in zip(self._rows, order, strict=False):
            row.words.update(look.text(question.option(letter)))
        self._draw()

    def settle(self, key: Sequence[str] | None) -> None:
        """Take no more input, and mark the options if there is a key."""
        self._settled = True
        for row, letter in zip(self._rows, self._order, strict=False):
            row.set_class(key is not None and letter in key, "-right")
            row.set_class(key is not None and letter in self.chosen and letter not in key, "-wrong")
        self._draw()

    def on_click(self, event: events.Click) -> None:
        for number, row in enumerate(self._rows):
            if row.region.contains(event.screen_x, event.screen_y):
                self.action_pick(number)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return bool(self._order) and not self._settled

    def action_move(self, step: int) -> None:
        start = self._cursor if self._cursor is not None else -1 if step > 0 else 0
        self._cursor = (start + step) % len(self._order)
        self._rows[self._cursor].scroll_visible(animate=False)
        self._draw()

    def action_pick_cursor(self) -> None:
        if self._cursor is not None:
            self.action_pick(self._cursor)

    def action_pick(self, number: int) -> None:
        if self._settled or number >= len(self._order):
            return
        self._cursor = number
        self._ticked ^= {self._order[number]}
        self._draw()
        if not self._multiple:
            self.post_message(self.Chosen())

    def _draw(self) -> None:
        for number, (row, letter) in enumerate(zip(self._rows, self._order, strict=False)):
            here = number == self._cursor and not self._settled
            sign = "✓" if row.has_class("-right") else "✗" if row.has_class("-wrong") else " "
            empty, filled = ("[ ]", "[x]") if self._multiple else ("○", "●")
            box = filled if letter in self.chosen else empty
            row.set_class(here, "-cursor")
            label = ("▶" if here else sign, " ", (str(number + 1), look.KEY), f" {box} ")
            row.label.update(Content.assemble(*label))


class QuestionPane(VerticalScroll):
    """A question, the way to answer it, and then the feedback."""

    def __init__(self, commands: str) -> None:
        super().__init__(id="question", classes="pane")
        self.answered = False
        self._asks, self._feedback = Static(id="asks"), Static(id="feedback")
        self._options, self._field = Options(), Field(commands=commands)
        self._button = Button(compact=True)
        self._button.can_focus = False

    def compose(self) -> ComposeResult:
        yield from (self._asks, self._options, self._field, self._feedback)
        yield HorizontalGroup(self._button, classes="buttons")

    def present(self, text: str, note: str = "", button: str = "") -> None:
        """Show a question that takes no input."""
        self.answered = False
        self._asks.update(look.text(text, "bold"))
        self._options.display = self._field.display = False
        self._show(look.text(note, look.MUTED), button)
        self.screen.set_focus(self, False)
        self.scroll_home(animate=False)

    def ask(
        self, question: Question, order: Sequence[str], given: Answer | None = None, note: str = ""
    ) -> None:
        button = "" if question.kind == "single" else "Answer"
        self.present(question.text, f"{_HOW[question.kind]}\n{note}".strip(), button)
        self._options.offer(question, order, letters_of(given))
        if question.kind == "numeric":
            self._offer_field(f"{given:.12g}" if isinstance(given, float) else "")
        else:
            self.screen.set_focus(self._options, False)

    def pose(self, problem: Problem) -> None:
        self.present(problem.question)
        self._offer_field("", f"Type {problem.form}")

    def given(self, question: Question, read_number: Callable[[str], float]) -> Answer:
        """Raises `ValueError`, with the cause, if that is no answer yet."""
        if question.kind == "numeric" and self._field.value.strip():
            return read_number(self._field.value)
        if not (letters := self._options.chosen):
            raise ValueError(_HOW[question.kind])
        return letters if question.kind == "multiple" else letters[0]

    def complain(self, message: str) -> None:
        self._feedback.update(look.text(f"! {message}", look.WARN))

    def settle_problem(self, problem: Problem, *, gave_up: bool = False) -> bool:
        """Whether the typed answer is right. Raises `ValueError` if it is no answer."""
        typed = self._field.value
        if not gave_up and not typed.strip():
            raise ValueError(f"Type {problem.form}.")
        right = not gave_up and problem.accepts(typed)
        heading = look.BLANK if gave_up else look.verdict(right) + "  "
        heading += look.text("" if right else f"The answer is {problem.solution}.")
        slip = "" if gave_up else problem.slip(typed)
        named = [look.text(slip, f"bold {look.WARN}")] if slip else []
        self.reveal(look.lines(heading, *named, look.text(problem.working)), button="")
        return right

    def reveal(
        self, feedback: Content, key: Sequence[str] | None = None, button: str = "Next"
    ) -> None:
        self.answered = True
        self.screen.set_focus(self, False)
        self._field.disabled = True
        self._options.settle(key)
        self._show(feedback, button)
        self.call_after_refresh(self._scroll_to_feedback)

    def _scroll_to_feedback(self) -> None:
        if self.answered:
            self.scroll_to(y=self._feedback.virtual_region.y, animate=False)

    def _offer_field(self, value: str, placeholder: str = "") -> None:
        field = self._field
        field.value, field.placeholder = value, placeholder
        field.display, field.disabled = True, False
        self.screen.set_focus(field, False)

    def _show(self, feedback: Content, button: str) -> None:
        self._feedback.update(feedback)
        self._button.label = button
        self.query_one(".buttons").display = bool(button)
        self.refresh_bindings()


class QuestionScreen(StudyScreen):
    CSS_PATH = look.styles("forms", "prose", "questions")
    AUTO_FOCUS = ""

    def __init__(self, study: Study, heading: str, commands: str = "?") -> None:
        super().__init__(study, heading)
        self.pane = QuestionPane(commands)
        self.lesson: str | None = None

    def submit(self) -> None:
        """Take the answer in the pane. Raises `ValueError`, with the cause, if it is none."""
        raise NotImplementedError

    def action_next(self) -> None:
        raise NotImplementedError

    def action_answer(self) -> None:
        try:
            if not self.pane.answered:
                self.submit()
        except ValueError as error:
            self.pane.complain(str(error))

    def action_lesson(self) -> None:
        if self.lesson:
            self.open(self.lesson)

    def on_options_chosen(self) -> None:
        self.action_answer()

    def on_button_pressed(self) -> None:
        (self.action_next if self.pane.answered else self.action_answer)()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("answer", "skip", "give_up"):
            return not self.pane.answered
        return {"next": self.pane.answered, "lesson": self.lesson is not None}.get(action, True)


def explanation(feedback: Feedback, *, name_the_answer: bool) -> list[Content]:
    """Why the given answer is right or wrong, and then why the right one is right."""
    said = [look.text(feedback.explanation)] if feedback.explanation else []
    if feedback.correction and name_the_answer:
        said.append(look.text("The right answer: ", look.GOOD) + look.text(feedback.correction))
    if feedback.reason:
        lead = "Why: " if name_the_answer else "Why ✓ is right: "
        said.append(look.text(lead, look.GOOD) + look.text(feedback.reason))
    return said
