"""Draws the network: neurons as their values, and links in Braille dots."""

from textual.content import Content
from textual.widget import Widget

from grader.tui import look
from grader.tui.lab.formulas import number, thinned
from grader.tui.lab.network import Network, worked_example

_BRAILLE = 0x2800
_DOTS = ((0x01, 0x08), (0x02, 0x10), (0x04, 0x20), (0x40, 0x80))
"""A character's dots, by row and column."""
_MOST_DRAWN = 7
_NEURON_WIDTH = 8
_COLUMN_WIDTH = 44
_FAINT = "$foreground 30%"


class _Canvas:
    def __init__(self, width: int, height: int) -> None:
        self._cells = [[(" ", "")] * width for _ in range(height)]

    def write(self, column: int, row: int, words: str, style: str) -> None:
        for at, character in enumerate(words, start=column):
            if 0 <= at < len(self._cells[row]):
                self._cells[row][at] = character, style

    def link(self, start: tuple[int, int], end: tuple[int, int], style: str) -> None:
        left, right = 2 * start[0], 2 * end[0] + 1
        top, rise = 4 * start[1] + 2, 4 * (end[1] - start[1])
        steps = max(right - left, abs(rise), 1)
        for step in range(steps + 1):
            x, y = left + round((right - left) * step / steps), top + round(rise * step / steps)
            dots = max(_BRAILLE, ord(self._cells[y // 4][x // 2][0]))
            self.write(x // 2, y // 4, chr(dots | _DOTS[y % 4][x % 2]), style)

    def content(self) -> Content:
        return look.lines(*(Content.assemble(*row).simplify() for row in self._cells))


class Drawing(Widget, can_focus=True):
    def __init__(self) -> None:
        super().__init__(id="drawing", classes="pane")
        self._network, self._step = worked_example(), 0
        self._first_wrong: int | None = None

    def show(self, network: Network, step: int, first_wrong: int | None) -> None:
        self._network, self._step, self._first_wrong = network, step, first_wrong
        self.refresh()

    def render(self) -> Content:
        width, height = self.size
        sizes = self._network.sizes
        if height < 4 or width < (_NEURON_WIDTH + 2) * len(sizes):
            return look.text("There is no room to draw this network.", look.MUTED)
        pitch = min(_COLUMN_WIDTH, (width - _NEURON_WIDTH - 2) // (len(sizes) - 1))
        margin = (width - pitch * (len(sizes) - 1) - _NEURON_WIDTH) // 2
        canvas = _Canvas(width, height)
        columns = [_rows(size, height) for size in sizes]
        for layer, rows in enumerate(columns):
            left = margin + layer * pitch
            style = look.FOCUS if layer == self._step else _FAINT
            for start, source in columns[layer - 1].items() if layer else ():
                for end, target in rows.items():
                    if source is not None and target is not None:
                        canvas.link((left - pitch + _NEURON_WIDTH, start), (left - 1, end), style)
            self._draw_layer(canvas, layer, left, rows)
        return canvas.content()

    def _draw_layer(
        self, canvas: _Canvas, layer: int, left: int, rows: dict[int, int | None]
    ) -> None:
        network, here, wrong = self._network, layer == self._step, layer == self._first_wrong
        name = network.layers[layer - 1].activation if layer else "input"
        colour = (
            look.BAD if wrong else look.FOCUS if here else "" if layer < self._step else look.MUTED
        )
        style = f"bold {colour}" if here else colour
        label = ("▶ " if here else "") + name + (" ✗" if wrong else "")
        canvas.write(left + (_NEURON_WIDTH - len(label)) // 2, 0, label, style)
        for row, neuron in rows.items():
            if neuron is None:
                canvas.write(left, row, ":".center(_NEURON_WIDTH), look.MUTED)
                continue
            value = number(network.activations[layer][neuron, 0]) if layer <= self._step else "?"
            shown = f"({value[: _NEURON_WIDTH - 2].center(_NEURON_WIDTH - 2)})"
            canvas.write(left, row, shown, f"{style} reverse" if here else style)


def _rows(size: int, height: int) -> dict[int, int | None]:
    """Which neuron stands in which row, below the layer's label."""
    top = 1 + (height > 10)
    shown = thinned(size, min(_MOST_DRAWN, height - top))
    spacing = min(6, (height - top - 1) // max(1, len(shown) - 1))
    first = top + (height - top - 1 - spacing * (len(shown) - 1)) // 2
    return {first + spacing * position: neuron for position, neuron in enumerate(shown)}
