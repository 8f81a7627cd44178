"""Help and the command palette both list a screen's bindings, so neither can go out of date."""

from collections.abc import Iterator
from typing import Any, ClassVar, NamedTuple

from textual.app import ComposeResult
from textual.await_complete import AwaitComplete
from textual.binding import Binding
from textual.command import CommandPalette
from textual.containers import VerticalScroll
from textual.dom import DOMNode
from textual.screen import ModalScreen, Screen
from textual.widgets import Static

from grader.tui import look
from grader.tui.frame import Keys, StudyScreen

_EVERYWHERE = {
    "tab": "Move to the next pane",
    "^p": "Search all commands and places",
    "^q": "Save and quit",
}


class Key(NamedTuple):
    display: str
    meaning: str
    action: str
    owner: DOMNode


def keys_of(screen: Screen[Any], *, in_effect: bool) -> Iterator[Key]:
    """The bindings that have a tooltip; with `in_effect`, only those that can be used now."""
    for owner in (screen, screen.app):
        for binding in type(owner).BINDINGS:
            if isinstance(binding, Binding) and binding.tooltip:
                if in_effect and not owner.check_action(binding.action.partition("(")[0], ()):
                    continue
                first = binding.with_key(binding.key.partition(",")[0], binding.key_display)
                yield Key(screen.app.get_key_display(first), binding.tooltip, binding.action, owner)


class Palette(CommandPalette):
    def dismiss(self, result: None = None) -> AwaitComplete:
        # On a double click beside it, Textual's own would also close the screen below.
        return super().dismiss() if self.is_active else AwaitComplete()


class HelpDialog(ModalScreen[None]):
    CSS_PATH = look.styles("forms")
    BINDINGS: ClassVar[Keys] = [Binding("escape,question_mark,f1,q,enter", "dismiss")]

    def __init__(self, subject: StudyScreen) -> None:
        super().__init__(classes="dialog")
        self._subject = subject

    def compose(self) -> ComposeResult:
        keys = [(key.display, key.meaning) for key in keys_of(self._subject, in_effect=False)]
        rows = (
            look.key_hint(f"{key.replace('^', 'ctrl+'):>7} ", meaning)
            for key, meaning in (*keys, *_EVERYWHERE.items())
        )
        with VerticalScroll(classes="card") as card:
            card.border_title, card.border_subtitle = "Help", "esc closes"
            yield Static(look.paragraphs(look.text(self._subject.ABOUT), look.lines(*rows)))

    def on_click(self) -> None:
        if self.is_active:
            self.dismiss()
