"""A question's options, numbered in the order shown."""

from collections.abc import Sequence
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalGroup
from textual.content import Content
from textual.message import Message
from textual.widgets import Static

from grader.course import Question
from grader.tui import look
from grader.tui.frame import Keys

_MOST_OPTIONS = 9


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
        return not self._settled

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
