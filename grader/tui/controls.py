"""A pane of text, and controls that leave enter to their screen, for the footer to name.

A priority binding would do that too, but would overtake keys that were typed just before.
"""

from typing import ClassVar

from textual import events
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Input, OptionList, Static

from grader.tui.screen import Keys


class TextPane(VerticalScroll):
    def __init__(self, id: str, *, can_focus: bool = True) -> None:
        self._text = Static()
        super().__init__(self._text, id=id, classes="pane", can_focus=can_focus, can_maximize=True)

    def show(self, text: Content, title: str | Content | None = None) -> None:
        self._text.update(text)
        self.scroll_home(animate=False)
        if title is not None:
            self.border_title = title


class Menu(OptionList):
    BINDINGS: ClassVar[Keys] = [
        Binding("j", "cursor_down", show=False),
        Binding("k", "cursor_up", show=False),
    ]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "select"


class Field(Input):
    """The characters in `commands` are not typed, but left to the screen too."""

    def __init__(self, value: str = "", *, commands: str = "") -> None:
        super().__init__(value, max_length=500)
        self.cursor_blink = False
        self._commands = set(commands)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "submit"

    def check_consume_key(self, key: str, character: str | None) -> bool:
        return character not in self._commands and super().check_consume_key(key, character)

    def on_key(self, event: events.Key) -> None:
        if event.character in self._commands:
            event.prevent_default()
