"""Dialogs: a question before something that a stray key should not do, and a screen's help."""

from collections.abc import Callable, Iterator, Mapping
from typing import ClassVar, NamedTuple

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import HorizontalGroup, VerticalGroup, VerticalScroll
from textual.dom import DOMNode
from textual.screen import ModalScreen
from textual.widgets import Button, Static

from grader.tui import look
from grader.tui.screen import Keys, StudyScreen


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


class Key(NamedTuple):
    display: str
    meaning: str
    action: str
    owner: DOMNode


def keys_of(screen: StudyScreen) -> Iterator[Key]:
    """The bindings that have a tooltip and work now. Help and the palette both list these."""
    owners = [screen.focused] if screen.is_typing and screen.focused else []
    for owner in (*owners, screen, screen.app):
        classes = (kind for kind in type(owner).__mro__ if kind.__module__.startswith("grader."))
        for binding in (each for kind in classes for each in vars(kind).get("BINDINGS", ())):
            if isinstance(binding, Binding) and binding.tooltip:
                if not owner.check_action(binding.action.partition("(")[0], ()):
                    continue
                first = binding.with_key(binding.key.partition(",")[0], binding.key_display)
                display = screen.app.get_key_display(first).replace("^", "ctrl+")
                yield Key(display, binding.tooltip, binding.action, owner)


class HelpDialog(ModalScreen[None]):
    CSS_PATH = look.styles("forms")
    BINDINGS: ClassVar[Keys] = [Binding("escape,question_mark,f1,q,enter", "dismiss")]

    def __init__(self, subject: StudyScreen) -> None:
        super().__init__(classes="dialog")
        self._subject = subject

    def compose(self) -> ComposeResult:
        subject = self._subject
        keys = [(key.display, key.meaning) for key in keys_of(subject)]
        if subject.is_typing:
            keys = [(key, meaning) for key, meaning in keys if len(key) > 1]
        elif len(subject.focus_chain) > 1:
            keys.append(("tab", "Move to the next pane"))
        keys.append(("ctrl+q", "Save and quit"))
        width = max(len(key) for key, _ in keys)
        rows = (look.key_hint(f"{key:>{width}} ", meaning) for key, meaning in keys)
        with VerticalScroll(classes="card") as card:
            card.border_title, card.border_subtitle = "Help", "↑↓ scroll · esc closes"
            yield Static(look.paragraphs(look.text(subject.ABOUT), look.lines(*rows)))

    def on_click(self) -> None:
        if self.is_active:
            self.dismiss()
