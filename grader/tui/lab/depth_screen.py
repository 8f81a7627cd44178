"""Shows a signal vanish, explode or hold through 20 layers, beside the learner's initializers."""

from collections.abc import Callable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.color import Color
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import OptionList, Static

from grader.tui import look
from grader.tui.lab.depth import DEPTH, SCHEMES, WIDTH, Scheme, Signal, expected_signals, propagate
from grader.tui.lab.learner_code import FunctionRun, Opener, try_initializers
from grader.tui.lab.network import next_activation
from grader.tui.lab.plots import Colour, Curve, Histogram, SpreadPlot
from grader.tui.lab.screen import LabScreen, setting
from grader.tui.screen import Keys
from grader.tui.study import Study

_COLOURS = ("foreground", "text-secondary", "text-error", "text-warning", "text-success")
"""For each scheme, a variable of the theme."""
_YOURS = "text-accent"
_FATES = {
    "no signal": "Every input gives the same output, so nothing of the input gets through.",
    "vanishes": "Layer by layer the spread shrinks, until almost nothing of the input is left.",
    "explodes": "Each layer enlarges the signal, and the factors multiply.",
    "saturates": "Most outputs sit on the flat ends of the curve, where gradients vanish.",
    "holds": "The signal is still of a usable size at the last layer.",
}
_SIGMOID_FADES = "Sigmoid's slope is at most 1/4, so neurons differ but each ignores the input."


class DepthLab(LabScreen):
    ABOUT = (
        f"Random inputs pass through {DEPTH} layers of {WIDTH} neurons. The spread is the standard "
        "deviation of a neuron's output from one input to another, on a logarithmic scale. At 0, "
        "every input gives the same output. A ReLU neuron is dead if it "
        "gives 0 for every example, and an output is saturated where its curve is nearly flat. "
        "Once you have written he_init and xavier_init, your weights are plotted as y."
    )
    BINDINGS: ClassVar[Keys] = [
        Binding("down", "scheme(1)", "Weights", key_display="↑↓", tooltip="Choose the weights"),
        Binding("right", "layer(1)", "Layer", key_display="←→", tooltip="Choose the layer"),
        Binding("up", "scheme(-1)", show=False),
        Binding("left", "layer(-1)", show=False),
        Binding("a", "activation", "Activation", tooltip="Change the activation"),
        Binding("escape", "back", "Back", tooltip="Go back"),
        Binding("q", "app.quit", show=False),
    ]

    def __init__(self, study: Study) -> None:
        super().__init__(study, "Lab: vanishing and exploding")
        self._activation, self._layer = "relu", DEPTH
        self._spreads = SpreadPlot(id="spreads", classes="pane")
        self._histogram = Histogram()
        self._table = OptionList(*(scheme.name for scheme in SCHEMES), id="schemes", classes="pane")

    def body(self) -> ComposeResult:
        self._table.can_focus = False
        yield Horizontal(self._spreads, self._histogram, id="plots")
        yield self._table
        yield Static(id="report")

    def on_mount(self) -> None:
        self._table.highlighted = len(SCHEMES) - 1
        self.app.theme_changed_signal.subscribe(self, lambda _: self.show())
        self.run_learner_code()

    def on_option_list_option_highlighted(self) -> None:
        self.show()

    def action_scheme(self, step: int) -> None:
        self._table.highlighted = ((self._table.highlighted or 0) + step) % len(SCHEMES)

    def action_layer(self, step: int) -> None:
        self._layer = (self._layer + step) % (DEPTH + 1)
        self.show()

    def action_activation(self) -> None:
        self._activation = next_activation(self._activation)
        self.show()

    def job(self) -> Callable[[Opener], dict[str, FunctionRun]]:
        return try_initializers

    def show(self) -> None:
        chosen, layer = self._table.highlighted or 0, self._layer
        signals, yours = expected_signals(self._activation), list(map(self._yours, SCHEMES))
        curves = [
            Curve(signals[index], scheme.marker, self._colour(_COLOURS[index]), index + 1)
            for index, scheme in enumerate(SCHEMES)
        ]
        curves.append(curves.pop(chosen))
        if own := yours[chosen]:
            curves.append(Curve(own, "y", self._colour(_YOURS), len(SCHEMES) + 1))
        self._histogram.show(signals[chosen], layer)
        self._spreads.show(curves, layer, self._colour("border-blurred"))
        self._spreads.border_title = Content("Spread across inputs · ") + setting(
            "a", "activation", self._activation, "activation"
        )
        self._table.border_title = f"Weights, and what they give at layer {layer}"
        for index, (signal, own) in enumerate(zip(signals, yours, strict=True)):
            self._table.replace_option_prompt_at_index(index, self._row(index, signal, own))
        self._show_report(SCHEMES[chosen], signals[chosen], yours[chosen])

    def _yours(self, scheme: Scheme) -> Signal | None:
        run = self.runs.get(scheme.name)
        weights = run.arrays[0] if run and run.arrays else None
        return None if weights is None else propagate(weights, self._activation)

    def _colour(self, variable: str) -> Colour:
        return Color.parse(self.app.theme_variables[variable]).rgb

    def _row(self, index: int, signal: Signal, yours: Signal | None) -> Content:
        scheme, layer = SCHEMES[index], self._layer
        stuck = "dead" if self._activation == "relu" else "saturated"
        cursor = "▶ " if index == self._table.highlighted else "  "
        return Content.assemble(
            cursor,
            (f"{scheme.marker} {scheme.name:13}", f"${_COLOURS[index]}"),
            f"{signal.fate:11}",
            ("spread ", look.MUTED),
            f"{signal.spreads[layer]:<8.2g}{signal.stuck(layer):4.0%} ",
            (f"{stuck:10}", look.MUTED),
            (f" yours: {yours.spreads[layer]:.2g}" if yours else "", f"${_YOURS}"),
        )

    def _show_report(self, scheme: Scheme, expected: Signal, yours: Signal | None) -> None:
        said, run = [look.text(_FATES[expected.fate])], self.runs.get(scheme.name)
        if self._activation == "sigmoid" and expected.fate == "vanishes":
            said = [look.text(_SIGMOID_FADES)]
        function = f"{scheme.exercise}_init"
        if yours:
            style = f"${_YOURS}" if yours.fate == expected.fate else look.BAD
            fate = "is lost" if yours.fate == "no signal" else yours.fate
            said.append(look.text(f"y With your {function}, the signal {fate}.", style))
        elif scheme.exercise:
            said.append(self.report(function, run))
        self.query_one("#report", Static).update(look.lines(*said))
