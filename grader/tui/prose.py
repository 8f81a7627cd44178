"""Markdown as one widget. Textual's own makes one for each block, and every key then lags."""

from itertools import groupby
from typing import ClassVar

from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import CodeBlock, Heading, Markdown
from rich.segment import SegmentLines
from rich.style import Style
from rich.syntax import Syntax
from rich.theme import Theme
from textual.geometry import Size
from textual.widget import Widget

from grader.text import printable

_PARTS = {
    "prose--title": ("markdown.h1", "markdown.link", "markdown.link_url"),
    "prose--heading": ("markdown.h2", "markdown.h3", "markdown.h4", "markdown.table.header"),
    "prose--code": ("markdown.code",),
    "prose--block": ("markdown.code_block",),
    "prose--mark": ("markdown.item.bullet", "markdown.item.number", "markdown.table.border"),
}
"""For each part that the stylesheet colours, Rich's names."""
_ROOMY = 60


class _Heading(Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield self.text


class _CodeBlock(CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        background = console.get_style("markdown.code_block").bgcolor
        yield Syntax(
            str(self.text).rstrip(),
            self.lexer_name,
            theme=self.theme,
            background_color=background.name if background else "default",
            word_wrap=True,
            padding=(1, 2) if options.max_width >= _ROOMY else (0, 1),
        )


class _Markdown(Markdown):
    elements: ClassVar = Markdown.elements | {
        "heading_open": _Heading,
        "fence": _CodeBlock,
        "code_block": _CodeBlock,
    }


class Prose(Widget):
    COMPONENT_CLASSES: ClassVar[set[str]] = set(_PARTS)

    def __init__(self, markdown: str, classes: str = "") -> None:
        super().__init__(classes=classes)
        self._markdown = printable(markdown)
        self._drawn: dict[tuple[int, str], SegmentLines] = {}

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._at_width(width).lines)

    def line_of(self, words: str) -> int:
        """The first line of the first paragraph that holds all the words, or else 0."""
        drawn = self._at_width(self.size.width).lines
        lines = ["".join(segment.text for segment in line).strip().casefold() for line in drawn]
        for _, group in groupby(enumerate(lines), lambda numbered: bool(numbered[1])):
            numbers, texts = zip(*group, strict=True)
            if all(word in " ".join(texts) for word in words.casefold().split()):
                return int(numbers[0])
        return 0

    def render(self) -> SegmentLines:
        return self._at_width(self.size.width)

    def _at_width(self, width: int) -> SegmentLines:
        app = self.app
        if (width, app.theme) not in self._drawn:
            colours = "github-dark" if app.current_theme.dark else "xcode"
            with app.console.use_theme(self._theme()):
                options = app.console.options.update(width=max(1, width), height=None)
                lines = app.console.render_lines(_Markdown(self._markdown, colours), options)
            self._drawn[width, app.theme] = SegmentLines(lines, new_lines=True)
        return self._drawn[width, app.theme]

    def _theme(self) -> Theme:
        styles: dict[str, Style] = {}
        for part, names in _PARTS.items():
            styles |= dict.fromkeys(names, self.get_component_rich_style(part))
        return Theme(styles)
