"""The two plots of a signal in a deep network."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from textual.widgets import Static
from textual_plotext import PlotextPlot

from grader.tui import look
from grader.tui.lab.depth import DEPTH, Signal

Colour = tuple[int, int, int]
_BINS = 25
_EIGHTHS = " ▁▂▃▄▅▆▇█"
_NAMED_EVERY = 6
_FLOOR, _CEILING = -6, 6
"""Powers of ten. A curve that leaves this range runs along its edge."""
_RANGES = {"sigmoid": (0.0, 1.0), "softmax": (0.0, 1.0), "tanh": (-1.0, 1.0)}


class Curve(NamedTuple):
    signal: Signal
    marker: str
    colour: Colour
    first_named: int
    """The first layer to show the marker. Curves take turns, so that none hides another's."""


class SpreadPlot(PlotextPlot):
    def show(self, curves: Sequence[Curve], layer: int, rule: Colour) -> None:
        """Later curves are drawn over earlier ones."""
        plot, layers = self.plt, [float(at) for at in range(DEPTH + 1)]
        heights = [list(map(_power, curve.signal.spreads)) for curve in curves]
        top = _CEILING if max(map(max, heights)) > 2 else 2
        plot.clear_data()
        plot.frame(False)
        plot.plot([layer, layer], [_FLOOR, top], marker="┊", color=rule)
        for curve, powers in zip(curves, heights, strict=True):
            plot.plot(layers, powers, marker="braille", color=curve.colour)
        for curve, powers in zip(curves, heights, strict=True):
            named = slice(curve.first_named, None, _NAMED_EVERY)
            plot.scatter(layers[named], powers[named], marker=curve.marker, color=curve.colour)
        ticks = range(_FLOOR, top + 1, 2 if top == 2 else 3)
        plot.ylim(_FLOOR, top)
        plot.yticks(list(map(float, ticks)), [f"{_tick(power)} " for power in ticks])
        plot.xticks(layers[::5], [f"{at:g}" for at in layers[::5]])
        self.refresh()


class Histogram(Static):
    def __init__(self) -> None:
        super().__init__(id="histogram", classes="pane")
        self._values, self._range = np.zeros(1), (0.0, 1.0)

    def show(self, signal: Signal, layer: int) -> None:
        values = signal.layers[layer].ravel()
        reach = float(np.quantile(abs(values), 0.995)) or 1.0
        free = (0.0 if values.min() >= 0 else -reach, reach)
        low, high = _RANGES.get(signal.activation, free) if layer else free
        self._values, self._range = values.clip(low, high), (low, high)
        self.border_title = f"Activations at layer {layer}"
        self._draw()

    def on_resize(self) -> None:
        self._draw()

    def _draw(self) -> None:
        width, height = self.size
        bar_width = max(1, width // _BINS)
        counts, _ = np.histogram(self._values, max(1, width // bar_width), self._range)
        self.border_subtitle = f"tallest bar: {counts.max() / self._values.size:.0%}"
        low, high = self._range
        left, middle, right = (f"{at:.2g}" for at in (low, (low + high) / 2, high))
        axis = left + middle.center(len(counts) * bar_width - len(left) - len(right)) + right
        rows = bars(counts.repeat(bar_width).tolist(), height - 1)
        self.update(look.lines(*(look.text(row, look.FOCUS) for row in rows), look.text(axis)))


def bars(counts: Sequence[int], height: int) -> list[str]:
    """Rows of text, the top one first. An empty bin is blank, and any other can be seen."""
    eighths = [math.ceil(8 * height * count / max(*counts, 1)) for count in counts]
    return [
        "".join(_EIGHTHS[min(max(bar - 8 * row, 0), 8)] for bar in eighths)
        for row in reversed(range(height))
    ]


def _power(spread: float) -> float:
    if not spread < 10**_CEILING:
        return _CEILING
    return math.log10(max(spread, 10.0**_FLOOR))


def _tick(power: int) -> str:
    edge = "≤" if power == _FLOOR else "≥" if power == _CEILING else ""
    return edge + (f"{10.0**power:g}" if abs(power) <= 3 else f"1e{power}")
