"""Draw a digit, and see each layer's activations as the learner's `forward` reads it."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import ClassVar

import numpy as np
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.content import Content
from textual.message import Message
from textual.reactive import var
from textual.widget import Widget
from textual.widgets import Static

from grader.tui import look
from grader.tui.lab.digits import CANVAS, Cell, example, reader, to_pixels
from grader.tui.lab.formulas import Block, side_by_side
from grader.tui.lab.learner_code import FunctionRun, Opener, try_forward
from grader.tui.lab.network import Array
from grader.tui.lab.screen import LabScreen
from grader.tui.screen import Keys
from grader.tui.study import Study

_SHADES = "·░▒▓█"
_LEFT_BUTTON = 1
_MOVES = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}
_DIAGONALS = {"home": (-1, -1), "pageup": (-1, 1), "end": (1, -1), "pagedown": (1, 1)}


class Canvas(Widget, can_focus=True):
    ALLOW_SELECT = False
    BINDINGS: ClassVar[Keys] = [
        Binding(key, f"move{step}", "Move", key_display="←↑↓→", show=key == "up")
        for key, step in (_MOVES | _DIAGONALS).items()
    ]

    pen_down = var(False)

    class Drawn(Message):
        pass

    def __init__(self) -> None:
        super().__init__(id="canvas", classes="pane")
        self.ink: set[Cell] = set()
        self._cursor: Cell = (2, CANVAS // 2)
        self._dragging = False

    def watch_pen_down(self, is_down: bool) -> None:
        self.border_subtitle = (
            "pen down: space lifts it" if is_down else "drag, or space and arrows"
        )

    def render(self) -> Content:
        zoom = self._zoom

        def cell(at: Cell) -> tuple[str, str]:
            if at == self._cursor and not self._dragging:
                return ("▓▓" if at in self.ink else "[]") * zoom, look.KEY
            blank = "·".center(2 * zoom), "$foreground 20%"
            return ("██" * zoom, look.FOCUS) if at in self.ink else blank

        rows = ([cell((row, column)) for column in range(CANVAS)] for row in range(CANVAS))
        return look.lines(*(Content.assemble(*row) for row in rows for _ in range(zoom)))

    def on_mouse_down(self, event: events.MouseDown) -> None:
        self._dragging, self.pen_down = True, False
        self.capture_mouse()
        self._cursor = self._under(event)
        self._stroke(self._cursor, erase=event.button != _LEFT_BUTTON)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self._dragging and self._under(event) != self._cursor:
            self._stroke(self._under(event), erase=event.button > _LEFT_BUTTON)

    def on_mouse_up(self) -> None:
        self._dragging = False
        self.release_mouse()
        self.refresh()

    def action_move(self, down: int, right: int) -> None:
        target = _on_canvas(self._cursor[0] + down, self._cursor[1] + right)
        if self.pen_down:
            self._stroke(target)
        self._cursor = target
        self.refresh()

    def toggle_pen(self) -> None:
        self.pen_down = not self.pen_down
        self.action_move(0, 0)

    def erase_here(self) -> None:
        self.pen_down = False
        self._stroke(self._cursor, erase=True)

    def load(self, ink: set[Cell]) -> None:
        self.ink, self.pen_down = ink, False
        self.refresh()

    @property
    def _zoom(self) -> int:
        return max(1, self.size.height // CANVAS)

    def _under(self, event: events.MouseEvent) -> Cell:
        x, y = event.screen_offset - self.content_region.offset
        return _on_canvas(y // self._zoom, x // (2 * self._zoom))

    def _stroke(self, target: Cell, *, erase: bool = False) -> None:
        """A quick mouse skips cells, so this fills the line from the cursor."""
        steps = int(np.abs(np.subtract(target, self._cursor)).max()) + 1
        line = {(round(r), round(c)) for r, c in np.linspace(self._cursor, target, steps)}
        self.ink, self._cursor = self.ink - line if erase else self.ink | line, target
        self.refresh()
        self.post_message(self.Drawn())


class DigitLab(LabScreen):
    ABOUT = (
        "Drag with the mouse to draw; its right button erases. With keys, space puts the pen down "
        "and the arrows move it; home, end and the page keys go diagonally. The drawing becomes "
        "8 × 8 inputs for your own forward, with trained weights: two ReLU layers, then softmax. "
        "A fuller square is a stronger activation. The weights were trained on the handwritten "
        "digits of E. Alpaydin and C. Kaynak (UCI Machine Learning Repository)."
    )
    AUTO_FOCUS = "Canvas"
    BINDINGS: ClassVar[Keys] = [
        Binding("space", "pen", "Pen", tooltip="Put the pen down, or lift it"),
        Binding("backspace,delete", "erase", show=False, tooltip="Erase under the pen"),
        Binding("c", "clear", "Clear", tooltip="Clear the drawing"),
        Binding("n", "example", "Example", tooltip="Show the next handwritten example"),
        Binding("escape", "back", "Back", tooltip="Go back"),
        Binding("q", "app.quit", show=False),
    ]

    def __init__(self, study: Study) -> None:
        super().__init__(study, "Lab: draw a digit")
        self._canvas, self._layers = Canvas(), Static(id="layers", classes="pane")
        self._network, self._example = reader(to_pixels(())), -1

    def body(self) -> ComposeResult:
        self._canvas.border_title = "Draw here"
        self._layers.border_title = " → ".join(map(str, self._network.sizes))
        yield Horizontal(self._canvas, self._layers)
        yield Static(id="report")

    def on_mount(self) -> None:
        self.run_learner_code()

    def on_resize(self) -> None:
        self._canvas.set_class(self._has_room, "-large")
        self.show()

    def on_canvas_drawn(self) -> None:
        self._read(to_pixels(self._canvas.ink))

    def action_pen(self) -> None:
        self._canvas.toggle_pen()

    def action_erase(self) -> None:
        self._canvas.erase_here()

    def action_clear(self) -> None:
        self._canvas.load(set())
        self.on_canvas_drawn()

    def action_example(self) -> None:
        self._example = (self._example + 1) % 10
        pixels = example(self._example)
        enlarged = np.kron(pixels, np.ones((CANVAS // 8, CANVAS // 8)))
        self._canvas.load({(int(row), int(column)) for row, column in np.argwhere(enlarged > 0.45)})
        self._read(pixels)

    def job(self) -> Callable[[Opener], dict[str, FunctionRun]]:
        return partial(try_forward, self._network)

    def show(self) -> None:
        run = self.runs.get("forward")
        layers: list[Array | None] = list(self._network.activations)
        if run and run.state != "unwritten":
            layers = [*run.arrays, *[None] * len(layers)][: len(layers)]
        width = 4 if self._has_room else 2
        names = ("input", "layer 1", "layer 2")
        blocks = [
            _grid(name, values, size, width)
            for name, values, size in zip(names, layers, self._network.sizes, strict=False)
        ]
        whose = "The network" if not run or run.state == "unwritten" else "Your network"
        reading = self._reading(whose, layers[-1], bar=5 * width)
        self._layers.update(look.paragraphs(side_by_side(blocks, " " * (width + 1)), reading))
        self.query_one("#report", Static).update(self.report("forward", run))

    @property
    def _has_room(self) -> bool:
        """To draw everything at twice the size."""
        return self.app.size.width >= 140 and self.app.size.height >= 38

    def _read(self, pixels: Array) -> None:
        self._network = reader(pixels)
        self.run_learner_code(keep_shown=True)

    def _reading(self, whose: str, output: Array | None, bar: int) -> Content:
        if not self._network.x.any():
            return look.text("Draw a digit, or press n for an example.", look.MUTED)
        if output is None or not np.isfinite(output).all():
            return look.text(f"{whose} gives no ten numbers to read.", look.BAD)
        shares, best = output[:, 0].clip(0, 1), int(output.argmax())
        rows = [
            look.text(f"{digit} ", look.KEY if digit == best else look.MUTED)
            + look.bar(share, bar)
            + (f" {share:4.0%}" if share == output[digit, 0] else f" {output[digit, 0]:4.2g}")
            for digit, share in enumerate(shares)
        ]
        verdict = look.text(f"{whose} reads a {best}.".replace("a 8", "an 8"), "bold")
        return look.lines(verdict, side_by_side([rows[:5], rows[5:]], "   "))


def _on_canvas(row: int, column: int) -> Cell:
    return min(max(row, 0), CANVAS - 1), min(max(column, 0), CANVAS - 1)


def _grid(name: str, values: Array | None, size: int, width: int) -> Block:
    """A layer's neurons in eight rows, shaded against the strongest of them."""
    shades: Sequence[str] = "?" * size
    if values is not None:
        strength = np.nan_to_num(values[:, 0]).clip(0, 1e9)
        levels = np.ceil(strength / (strength.max() or 1) * (len(_SHADES) - 1))
        shades = [_SHADES[int(level)] for level in levels]
    cells = [shade.ljust(width) if shade in "·?" else shade * width for shade in shades]
    across = size // 8
    rows = ["".join(cells[start : start + across]) for start in range(0, size, across)]
    full = max(len(name), len(rows[0]))
    tall = (look.text(row.center(full), look.FOCUS) for row in rows for _ in range(width // 2))
    return [look.text(name.center(full), look.MUTED), *tall]
