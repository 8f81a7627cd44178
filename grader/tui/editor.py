"""Python source, with syntax colours."""

import re
from typing import ClassVar

from textual import events
from textual.binding import Binding
from textual.widgets import TextArea
from textual.widgets.text_area import Edit, EditResult, TextAreaTheme

from grader.text import printable
from grader.tui.frame import Keys

_INDENT = 4
_PLACEHOLDER = re.compile(r"^ *(# YOUR CODE HERE\n *)?raise NotImplementedError$", re.MULTILINE)


class Code(TextArea):
    def __init__(self, text: str, *, id: str, read_only: bool = False) -> None:
        super().__init__(
            text,
            language="python",
            tab_behavior="indent",
            show_line_numbers=True,
            read_only=read_only,
            show_cursor=not read_only,
            max_checkpoints=1000,
            id=id,
            classes="pane",
        )
        self.cursor_blink = False

    def on_mount(self) -> None:
        self.watch(self.app, "theme", self._match_theme)

    def _match_theme(self) -> None:
        colours = "vscode_dark" if self.app.current_theme.dark else "github_light"
        theme = TextAreaTheme.get_builtin_theme(colours)
        if theme and not self.app.no_color:
            # Only the syntax colours are taken, so that the rest follows the stylesheet.
            self.register_theme(TextAreaTheme(colours, syntax_styles=theme.syntax_styles))
            self.theme = colours


class Editor(Code):
    BINDINGS: ClassVar[Keys] = [
        Binding("ctrl+z", "undo", "Undo"),
        Binding("ctrl+y", "redo", "Redo"),
        Binding("shift+tab", "dedent", show=False),
    ]

    def on_resize(self) -> None:
        if self.has_focus:
            self.call_after_refresh(self.scroll_cursor_visible)

    def on_key(self, event: events.Key) -> None:
        if event.key == "escape":
            event.prevent_default()  # leaves it to the screen
        elif event.key == "enter" and not self.read_only:
            event.stop()
            event.prevent_default()
            start, end = sorted(self.selection)
            before = self.document[start[0]][: start[1]]
            indent = before[: len(before) - len(before.lstrip())]
            opens_block = before.partition("#")[0].rstrip().endswith(":")
            deeper = " " * _INDENT if opens_block else ""
            self.replace(f"\n{indent}{deeper}", start, end, maintain_selection_offset=False)

    def edit(self, edit: Edit) -> EditResult:
        edit.text = printable(re.sub(r"\r\n?", "\n", edit.text))  # a paste may hold anything
        return super().edit(edit)

    def action_delete_left(self) -> None:
        row, column = self.cursor_location
        if self.selection.is_empty and column and not self.document[row][:column].strip(" "):
            self._remove_indent(row, column)
        else:
            super().action_delete_left()

    def action_dedent(self) -> None:
        first, last = sorted(row for row, _ in self.selection)
        for row in range(first, last + 1):
            line = self.document[row]
            self._remove_indent(row, len(line) - len(line.lstrip(" ")))

    def show(self, text: str) -> None:
        """Replace the text in a way that can be undone."""
        if text != self.text:
            cursor = self.cursor_location
            self.history.checkpoint()
            self.replace(text, (0, 0), self.document.end)
            self.history.checkpoint()
            self.move_cursor(self.clamp_visitable(cursor))

    def go_to_work(self, failing_line: int | None) -> None:
        """Go to the failing line, or else select an unwritten body so that typing replaces it."""
        row = min(failing_line, self.document.line_count) - 1 if failing_line else None
        if row is not None and "NotImplementedError" not in self.document[row]:
            self.move_cursor((row, len(self.document[row])), center=True)
        elif found := _PLACEHOLDER.search(self.text):
            first, last = (self.text.count("\n", 0, at) for at in found.span())
            self.move_cursor((first, len(found[0]) - len(found[0].lstrip())))
            self.move_cursor((last, len(self.document[last])), select=True, center=True)
        elif self.cursor_location == (0, 0):
            self.move_cursor(self.document.end)

    def _remove_indent(self, row: int, end: int) -> None:
        if end and not self.read_only:
            self.delete((row, (end - 1) // _INDENT * _INDENT), (row, end))
