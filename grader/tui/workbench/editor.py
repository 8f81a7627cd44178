"""Widgets that show and edit Python source."""

import re
from collections.abc import Callable
from typing import ClassVar

from rich.style import Style
from textual import events
from textual.binding import Binding
from textual.geometry import Offset, Size
from textual.widgets import TextArea
from textual.widgets.text_area import Edit, EditResult, Location, Selection, TextAreaTheme

from grader.text import one_line, printable
from grader.tui import look
from grader.tui.screen import Keys

_INDENT = 4
_PLACEHOLDER = re.compile(r"^ +(# YOUR CODE HERE\n *raise NotImplementedError)$", re.MULTILINE)
_EMPTY_BODY = re.compile(
    r"^ *(pass|\.\.\.|raise NotImplementedError|# YOUR CODE HERE)$", re.MULTILINE
)
_TOO_PALE = ("type", "type.class", "type.builtin", "boolean", "constant.builtin")
"""In Textual's light theme."""


class CodeView(TextArea):
    def __init__(self, text: str, *, id: str, read_only: bool = False) -> None:
        super().__init__(
            text,
            language="python",
            show_line_numbers=True,
            read_only=read_only,
            show_cursor=not read_only,
            max_checkpoints=1000,
            id=id,
            classes="pane",
        )
        self.cursor_blink = False
        self._wrapped_for = Size()

    def on_mount(self) -> None:
        self.watch(self.app, "theme", self._match_theme)
        self.screen.screen_layout_refresh_signal.subscribe(self, self._after_layout)

    def on_resize(self) -> None:
        self._wrapped_for = self.outer_size

    def _after_layout(self, _: object) -> None:
        """Once any pane has scrolled, Textual can miss a resize, and long lines are cut off."""
        if self.outer_size != self._wrapped_for:
            self.post_message(events.Resize(self.outer_size, self.virtual_size))

    def scroll_cursor_visible(self, center: bool = False, animate: bool = False) -> Offset:
        # An undo that removes the scrollbar gets here before TextArea has moved the cursor back.
        if self.cursor_location > self.document.end:
            return Offset()
        return super().scroll_cursor_visible(center, animate)

    def _match_theme(self) -> None:
        colours = "vscode_dark" if self.app.current_theme.dark else "github_light"
        theme = TextAreaTheme.get_builtin_theme(colours)
        if theme and not self.app.no_color:
            # Only the syntax colours are taken, so that the rest follows the stylesheet.
            styles = dict(theme.syntax_styles)
            if not self.app.current_theme.dark:
                styles |= dict.fromkeys(_TOO_PALE, Style(color="#0b6b5d"))
            self.register_theme(TextAreaTheme(colours, syntax_styles=styles))
            self.theme = colours


class Editor(CodeView):
    BINDINGS: ClassVar[Keys] = [
        Binding("ctrl+z", "undo", "Undo", tooltip="Undo"),
        Binding("ctrl+y", "redo", show=False, tooltip="Redo"),
        Binding("ctrl+f", "find", "Find", tooltip="Find text"),
        Binding("tab", "indent", show=False, tooltip="Indent the selected lines"),
        Binding("shift+tab", "dedent", show=False, tooltip="Indent them less"),
        Binding(
            "ctrl+underscore,ctrl+slash",  # most terminals send the first for ctrl+/
            "comment",
            "Comment",
            key_display="^/",
            tooltip="Comment the selected lines out, or back in",
        ),
        Binding("f7", "select_all", show=False, tooltip="Select everything"),
    ]

    def __init__(self, text: str, *, id: str) -> None:
        super().__init__(text, id=id)
        self._sought: str | None = None
        """While this is not None, keys go to the search instead of the text."""
        self.cursor_placed_for: object = None
        """What `go_to_work` was last called for. It is forgotten when the text is replaced."""

    def status(self) -> str:
        """What the bottom border says outside a search."""
        return ""

    def show_status(self) -> None:
        if self._sought is None:
            self.border_subtitle = look.text(self.status())
            return
        matches, here = self._matches(), self.selection.start
        place = f"{matches.index(here) + 1} of {len(matches)}" if here in matches else "no match"
        keys = f"{place} · enter next · esc done" if self._sought else "type what to find"
        self.border_subtitle = look.text(f"Find: {self._sought}▏ {keys}", "bold $foreground")

    def check_consume_key(self, key: str, character: str | None = None) -> bool:
        """Also when read-only, since a typed `x` would otherwise reset the exercise."""
        return character is not None and character.isprintable()

    def on_resize(self) -> None:
        if self.has_focus:
            self.call_after_refresh(self.scroll_cursor_visible, center=True)

    def on_key(self, event: events.Key) -> None:
        if self._sought is not None and self._search_key(event, self._sought):
            event.stop()
            event.prevent_default()
        elif event.key == "enter" and not self.read_only:
            event.stop()
            event.prevent_default()
            start, end = sorted(self.selection)
            before = self.document[start[0]][: start[1]]
            opens_block = before.partition("#")[0].rstrip().endswith(":")
            indent = _indent_of(before) + (self._one_level if opens_block else "")
            self.replace(f"\n{indent}", start, end, maintain_selection_offset=False)

    def on_paste(self, event: events.Paste) -> None:
        if self._sought is not None:
            self._search(self._sought + one_line(event.text))
        if self._sought is not None or not event.text:
            event.prevent_default()
        elif self._one_level != "\t":  # among spaces, a tab looks the same and is an error
            event.text = re.sub(r"(?<![^\r\n])[ \t]+", _with_spaces, event.text)

    def on_blur(self) -> None:
        self._end_search()

    def on_mouse_down(self) -> None:
        self._end_search()

    def edit(self, edit: Edit) -> EditResult:
        edit.text = printable(re.sub(r"\r\n?", "\n", edit.text))  # a paste may hold anything
        # Deleting the last line names a place past the end, which can't be undone exactly.
        edit.from_location = min(edit.from_location, self.document.end)
        edit.to_location = min(edit.to_location, self.document.end)
        return super().edit(edit)

    def action_cut(self) -> None:
        if not self.selection.is_empty:  # in nano this key means "leave", so it spares the line
            super().action_cut()

    def action_paste(self) -> None:
        if self.app.clipboard:
            super().action_paste()

    def action_delete_left(self) -> None:
        row, column = self.cursor_location
        in_indent = column and not self.document[row][:column].strip(" ")
        if self.selection.is_empty and in_indent and not self.read_only:
            self.delete((row, (column - 1) // _INDENT * _INDENT), (row, column))
        else:
            super().action_delete_left()

    def action_indent(self) -> None:
        level = self._one_level
        if not self.selection.is_empty:
            self._change_lines(lambda line: level + line if line.strip() else line)
        elif not self.read_only:
            self.insert(level[self.cursor_location[1] % len(level) :])

    def action_dedent(self) -> None:
        def dedented(line: str) -> str:
            spaces = len(line) - len(line.lstrip(" "))
            return line[(spaces - 1) % _INDENT + 1 :] if spaces else line.removeprefix("\t")

        self._change_lines(dedented)

    def action_comment(self) -> None:
        code = [line for row in self._selected_rows if (line := self.document[row]).strip()]
        if all(line.lstrip().startswith("#") for line in code):
            self._change_lines(lambda line: re.sub("# ?", "", line, count=1))
        else:
            at = min(len(_indent_of(line)) for line in code)
            self._change_lines(lambda line: f"{line[:at]}# {line[at:]}" if line.strip() else line)

    def action_find(self) -> None:
        self._search("" if "\n" in self.selected_text else self.selected_text)

    def show(self, text: str) -> None:
        """Replace the text in a way that can be undone."""
        if text != self.text:
            cursor, self.cursor_placed_for = self.cursor_location, None
            self.history.checkpoint()
            self.replace(text, (0, 0), self.document.end)
            self.history.checkpoint()
            self.move_cursor(self.clamp_visitable(cursor))

    def go_to_work(self, failing_line: int | None, *, is_stub: bool) -> None:
        """Go to the failing line, or select the stub's placeholder, for typing to replace."""
        row = min(failing_line, self.document.line_count) - 1 if failing_line else None
        found = _PLACEHOLDER.search(self.text) or (is_stub and _EMPTY_BODY.search(self.text))
        if row is not None and not (found and "NotImplementedError" in self.document[row]):
            self.move_cursor((row, len(self.document[row])), center=True)
        elif found:
            start, end = (self.text[:at].split("\n") for at in found.span(1))
            self.move_cursor((len(start) - 1, len(start[-1])))
            self.move_cursor((len(end) - 1, len(end[-1])), select=True, center=True)
        elif self.cursor_location == (0, 0):
            self.move_cursor(self.document.end)

    @property
    def _one_level(self) -> str:
        """Python refuses a block that mixes tabs and spaces, so this follows the file."""
        uses_tabs = any(line.startswith("\t") for line in self.document.lines)
        return "\t" if uses_tabs else " " * _INDENT

    @property
    def _selected_rows(self) -> range:
        (first, _), (last, column) = sorted(self.selection)
        return range(first, last if last > first and not column else last + 1)

    def _change_lines(self, change: Callable[[str], str]) -> None:
        """Change the selected lines in one step of undo, and keep them selected."""
        rows, selection = self._selected_rows, self.selection
        old = [self.document[row] for row in rows]
        new = list(map(change, old))
        if new == old or self.read_only:
            return

        def moved(place: Location) -> Location:
            row, column = place
            if row in rows and column:
                column += len(new[row - rows[0]]) - len(old[row - rows[0]])
            return row, max(0, column)

        self.history.checkpoint()
        self.replace("\n".join(new), (rows[0], 0), (rows[-1], len(old[-1])))
        self.history.checkpoint()
        self.selection = Selection(*map(moved, selection))

    def _search_key(self, event: events.Key, sought: str) -> bool:
        """Whether the search used the key. Any key that it has no use for ends it."""
        if event.is_printable and event.character:
            self._search(sought + event.character)
        elif event.key == "backspace":
            self._search(sought[:-1])
        elif event.key in ("enter", "down", "ctrl+f", "up"):
            self._search(sought, step=-1 if event.key == "up" else 1)
        else:
            self._end_search()
            return event.key in ("escape", "tab")
        return True

    def _search(self, sought: str, step: int = 0) -> None:
        self._sought, here = sought, min(self.selection)
        if matches := self._matches():
            before = sum(match < here for match in matches)
            row, column = matches[(before + step) % len(matches)]
            self.selection = Selection((row, column), (row, column + len(sought)))
        else:
            self.move_cursor(here)
        self.show_status()

    def _matches(self) -> list[Location]:
        if not self._sought:
            return []
        pattern = re.compile(re.escape(self._sought), re.IGNORECASE)
        lines = enumerate(self.document.lines)
        return [(row, found.start()) for row, line in lines for found in pattern.finditer(line)]

    def _end_search(self) -> None:
        if self._sought is not None:
            self._sought = None
            self.move_cursor(min(self.selection))  # so that the next key doesn't replace the match
            self.show_status()


def _with_spaces(indent: re.Match[str]) -> str:
    return indent[0].expandtabs(_INDENT)


def _indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]
