"""Asks before something is done that a stray key should not do."""

from collections.abc import Callable, Mapping
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import HorizontalGroup, VerticalGroup
from textual.screen import ModalScreen
from textual.widgets import Button, Static

from grader.tui import look
from grader.tui.frame import Keys


class Choice(ModalScreen[None]):
    """`choices` gives, by key, a label and what to do. Enter and Escape cancel.

    So does any other character, so that typing which strays in here confirms nothing.
    """

    CSS_PATH = look.styles("forms")
    AUTO_FOCUS = "#cancel"
    BINDINGS: ClassVar[Keys] = [
        Binding("escape", "dismiss"),
        Binding("left", "app.focus_previous"),
        Binding("right", "app.focus_next"),
    ]

    def __init__(
        self, title: str, question: str, choices: Mapping[str, tuple[str, Callable[[], object]]]
    ) -> None:
        super().__init__(classes="dialog")
        self._title, self._question, self._choices = title, question, choices

    def compose(self) -> ComposeResult:
        with VerticalGroup(classes="card") as card:
            card.border_title = look.text(self._title)
            yield Static(look.text(self._question))
            with HorizontalGroup(classes="buttons"):
                for key, (label, _) in self._choices.items():
                    yield Button(f"{label} ({key})", name=key, compact=True)
                yield Button("Cancel (esc)", id="cancel", compact=True)

    def on_key(self, event: events.Key) -> None:
        if event.key in self._choices:
            event.stop()
            self._choose(event.key)
        elif event.is_printable:
            event.stop()
            self._choose(None)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self._choose(event.button.name)

    def _choose(self, key: str | None) -> None:
        if self.is_active:
            self.dismiss()
            if key:
                self.app.call_later(self._choices[key][1])
