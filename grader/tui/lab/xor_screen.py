"""Set a 2 → 2 → 1 network's parameters by hand to solve XOR, and see its decision regions."""

from typing import ClassVar

import numpy as np
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from grader.tui import look
from grader.tui.dialogs import Choice
from grader.tui.lab.formulas import number
from grader.tui.lab.network import Array, Network
from grader.tui.screen import Keys, StudyScreen
from grader.tui.study import Study

CORNERS = np.array([[0.0, 0, 1, 1], [0, 1, 0, 1]])
WANTED = np.array([0, 1, 1, 0])
START = ((1, 0, 0), (0, 1, 0), (1, 1, 0))
SOLUTION = ((1, 1, 0), (1, 1, -1), (1.5, -3, 0))
"""For each neuron, its two weights and its bias."""
_THRESHOLD, _STEP, _LARGEST = 0.5, 0.5, 9.5
_LOW, _HIGH = -0.5, 1.5
_ACTIVATIONS = ("relu", "linear", "tanh", "sigmoid")
_NEURONS = (("h₁", "x₁", "x₂"), ("h₂", "x₁", "x₂"), ("y ", "h₁", "h₂"))
_HINTS = (
    "XOR is 'at least one input is on', minus 'both are on'. Give each to one hidden neuron.",
    "With ReLU, x₁ + x₂ counts the inputs that are on, and x₁ + x₂ − 1 fires only for both.",
    "For (1, 1), h₁ is then 2 and h₂ is 1. Give h₂ a weight negative enough to cancel h₁.",
)


def xor_network(parameters: Array, activation: str, x: Array = CORNERS) -> Network:
    weights, biases = np.split(parameters[:, :2], [2]), np.split(parameters[:, 2:], [2])
    return Network(x, weights, biases, activation, "linear")


class Regions(Widget):
    def __init__(self) -> None:
        super().__init__(id="regions", classes="pane")
        self._parameters, self._activation = np.zeros((3, 3)), "relu"

    def show(self, parameters: Array, activation: str) -> None:
        self._parameters, self._activation = parameters, activation
        self.refresh()

    def render(self) -> Content:
        height = max(3, min(self.size.height, self.size.width // 2))
        across, down = np.linspace(_LOW, _HIGH, 2 * height), np.linspace(_HIGH, _LOW, height)
        points = np.reshape(np.meshgrid(across, down), (2, -1))
        says = xor_network(self._parameters, self._activation, points).activations[-1] > _THRESHOLD
        cells = [
            [("▒", look.FOCUS) if on else ("·", "$foreground 30%") for on in row]
            for row in says.reshape(height, -1)
        ]
        for (x1, x2), wanted, right in zip(
            CORNERS.T, WANTED, _verdicts(self._parameters, self._activation), strict=True
        ):
            row, column = abs(down - x2).argmin(), abs(across - x1).argmin()
            style = f"bold {look.GOOD if right else look.BAD}"
            label = f" {wanted}{'✓' if right else '✗'} "
            cells[row][column - 1 : column + 3] = [(character, style) for character in label]
        return look.lines(*(Content.assemble(*row).simplify() for row in cells))


class XorLab(StudyScreen):
    CSS_PATH = look.styles("forms", "lab")
    ABOUT = (
        "XOR is 1 when exactly one of its two inputs is. The network says 1 wherever y is over "
        f"{_THRESHOLD}, which is shaded on the map: x₁ runs to the right and x₂ upwards. Change "
        "the weights and biases until all four corners are right. Then switch to linear, which is "
        "no activation at all, and try again."
    )
    BINDINGS: ClassVar[Keys] = [
        Binding("right,tab", "choose(1)", "Choose", key_display="←→", tooltip="Choose a parameter"),
        Binding("left,shift+tab", "choose(-1)", show=False),
        Binding("up,plus", "turn(1)", "Change", key_display="↑↓", tooltip="Raise or lower it"),
        Binding("down,minus", "turn(-1)", show=False),
        Binding("a", "activation", "Activation", tooltip="Change the hidden layer's activation"),
        Binding("h", "hint", "Hint", tooltip="Show a hint, and after the last one a solution"),
        Binding("x", "reset", show=False, tooltip="Start again"),
        Binding("escape", "back", "Back", tooltip="Go back"),
        Binding("q", "app.quit", show=False),
    ]

    def __init__(self, study: Study) -> None:
        super().__init__(study, "Lab: solve XOR by hand")
        self._parameters, self._activation = np.array(START, dtype=float), "relu"
        self._chosen = self._hints = 0
        self._regions = Regions()
        self._dials, self._table = (Static(id=id, classes="pane") for id in ("dials", "corners"))

    def body(self) -> ComposeResult:
        self._regions.border_title = "▒ where it says 1"
        self._regions.border_subtitle = "x₁ → · x₂ ↑"
        self._dials.border_title, self._table.border_title = "Your network", "The four cases"
        yield Horizontal(Vertical(self._dials, self._table, id="controls"), self._regions)
        yield Static(id="report")

    def on_mount(self) -> None:
        self._show()

    def action_choose(self, step: int) -> None:
        self.action_pick((self._chosen + step) % self._parameters.size)

    def action_pick(self, index: int) -> None:
        self._chosen = index
        self._show()

    def action_turn(self, step: int) -> None:
        flat = self._parameters.flat
        flat[self._chosen] = np.clip(flat[self._chosen] + step * _STEP, -_LARGEST, _LARGEST)
        self._show()

    def action_activation(self) -> None:
        following = _ACTIVATIONS.index(self._activation) + 1
        self._activation = _ACTIVATIONS[following % len(_ACTIVATIONS)]
        self._show()

    def action_hint(self) -> None:
        if self._hints < len(_HINTS):
            self._hints += 1
            self._show()
            return
        show = ("Show it", lambda: self._use(SOLUTION))
        self.app.push_screen(Choice("Show a solution?", "It replaces your weights.", {"y": show}))

    def action_reset(self) -> None:
        self._hints = 0
        self._use(START)

    def _use(self, parameters: tuple[tuple[float, ...], ...]) -> None:
        self._parameters, self._activation = np.array(parameters, dtype=float), "relu"
        self._show()

    def _show(self) -> None:
        verdicts = _verdicts(self._parameters, self._activation)
        self._dials.update(look.paragraphs(*map(self._formula, range(len(_NEURONS)))))
        self._dials.border_subtitle = f"a activation: {self._activation}"
        _, hidden, output = xor_network(self._parameters, self._activation).activations
        rows = [look.text(" x₁ x₂      h₁     h₂      y  wanted", look.MUTED)]
        for case, right in enumerate(verdicts):
            values = "".join(
                f"{number(round(v, 2)):>7}" for v in (*hidden[:, case], output[0, case])
            )
            sign = ("✓", look.GOOD) if right else ("✗", look.BAD)
            inputs = "".join(f"{x:3.0f}" for x in CORNERS[:, case])
            rows.append(Content.assemble(f"{inputs} {values}{WANTED[case]:5} ", sign))
        self._table.update(look.lines(*rows))
        self._regions.show(self._parameters, self._activation)
        self.query_one("#report", Static).update(self._report(int(verdicts.sum())))

    def _formula(self, neuron: int) -> Content:
        name, first, second = _NEURONS[neuron]
        dials = []
        for index in range(3 * neuron, 3 * neuron + 3):
            value = f"{self._parameters.flat[index] + 0.0:+.1f}"
            dial = (
                (f"[{value}]", "bold reverse") if index == self._chosen else (f" {value} ", "bold")
            )
            dials.append(look.text(*dial).stylize(f"@click=screen.pick({index})"))
        bent = neuron < len(_NEURONS) - 1 and self._activation != "linear"
        start, end = ("f(", ")") if bent else ("  ", "")
        return Content.assemble(
            f"{name} = {start}", dials[0], first, " ", dials[1], second, " ", dials[2], end
        )

    def _report(self, right: int) -> Content:
        if right == len(WANTED):
            solved = "✓ Solved! The activation bent the boundary. Press a to take it away."
            return look.text(solved, f"bold {look.GOOD}")
        if self._activation == "linear":
            advice = (
                "With no activation the boundary is one straight line, whatever the weights. "
                "No line gets more than 3."
            )
        elif self._hints:
            advice = f"Hint {self._hints} of {len(_HINTS)}: {_HINTS[self._hints - 1]}"
        else:
            advice = "Shade the two corners marked 1, and neither of those marked 0."
        return look.text(f"{right} of 4 right. ", "bold") + look.text(advice)


def _verdicts(parameters: Array, activation: str) -> np.ndarray:
    says = xor_network(parameters, activation).activations[-1][0] > _THRESHOLD
    return np.asarray(says == WANTED)
