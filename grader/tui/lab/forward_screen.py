"""Steps through a drawn network, with the learner's `forward` beside the expected values."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, ClassVar

import numpy as np
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import HorizontalGroup
from textual.content import Content
from textual.widgets import Input, Static

from grader.suite.comparison import difference
from grader.tui import look
from grader.tui.lab import formulas
from grader.tui.lab.drawing import Drawing
from grader.tui.lab.learner_code import FunctionRun, Opener, try_network
from grader.tui.lab.network import (
    Network,
    network_in,
    next_activation,
    read_inputs,
    read_sizes,
    worked_example,
)
from grader.tui.lab.screen import LabScreen, setting
from grader.tui.screen import Keys, Visit
from grader.tui.study import Study


class ForwardLab(LabScreen):
    ABOUT = (
        "This starts with the lesson's 2 → 3 → 1 network, whose output is 0.746. Try the inputs "
        "-5 2 to see ReLU at work, or the sizes 784 256 128 10. Your own forward and "
        "count_parameters run on the same network, and again after each save."
    )
    AUTO_FOCUS = "Drawing"
    BINDINGS: ClassVar[Keys] = [
        Binding(
            "right,space", "step(1)", "Layer", key_display="←→", tooltip="Step to the next layer"
        ),
        Binding("left", "step(-1)", show=False),
        Binding("i", "field('inputs')", "Inputs", tooltip="Change the inputs"),
        Binding("s", "field('sizes')", "Sizes", tooltip="Change the layers' sizes"),
        Binding("a", "activation('hidden')", show=False, tooltip="Change the hidden activation"),
        Binding("o", "activation('output')", show=False, tooltip="Change the output's activation"),
        Binding("c", "column", "Column", tooltip="Show the next example of the batch"),
        Binding("w", "redraw", "New weights", tooltip="Draw new weights"),
        Binding("x", "example", "Example", tooltip="Go back to the 0.746 example"),
        Binding("escape", "back", "Back", tooltip="Leave the field, or go back"),
        Binding("q", "app.quit", show=False),
    ]

    def __init__(self, study: Study) -> None:
        super().__init__(study, "Lab: step through a network")
        self._network, self._step = worked_example(), 1
        self._rng = np.random.default_rng(study.rng.getrandbits(64))
        self._inputs = Input(id="inputs", compact=True)
        self._sizes = Input(id="sizes", compact=True, max_length=60)
        self._drawing, self._working = Drawing(), Static(id="arithmetic", classes="pane")
        self._complaint = ""
        self._column, self._seek_fault = 0, False

    def body(self) -> ComposeResult:
        with HorizontalGroup(id="settings", classes="pane"):
            yield Static(look.key_hint("i", "inputs "))
            yield self._inputs
            yield Static(look.key_hint(" s", "sizes "))
            yield self._sizes
            yield Static(id="activations")
        yield self._drawing
        yield self._working
        yield Static(id="report")

    def on_mount(self) -> None:
        self._use(self._network)

    def go_to(self, detail: object) -> None:
        if isinstance(detail, Visit) and detail.function == "forward":
            self._seek_fault = True
            self._use(network_in(detail.arguments))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "column" or self._network.x.shape[1] > 1

    def action_column(self) -> None:
        self._column = (self._column + 1) % self._network.x.shape[1]
        self._fill_fields()
        self.show()

    def on_resize(self) -> None:
        self.call_after_refresh(self.show)

    def on_input_changed(self, event: Input.Changed) -> None:
        network, self._complaint = self._network, ""
        try:
            if event.input is self._inputs:
                self._use(replace(network, x=read_inputs(event.value, len(network.x))))
            elif (sizes := read_sizes(event.value)) != network.sizes:
                self._use(network.redrawn(sizes, self._rng))
        except ValueError as error:
            self._complaint = f"! Not used yet: {error}."
        self.show()

    def on_input_submitted(self) -> None:
        if not self._complaint:
            self.set_focus(self._drawing)

    def on_input_blurred(self) -> None:
        self._complaint = ""
        self._fill_fields()
        self.show()

    def action_step(self, step: int) -> None:
        self._step = min(max(self._step + step, 0), len(self._network.layers))
        self.show()

    def action_field(self, name: str) -> None:
        self.set_focus(self.query_one(f"#{name}"))

    def action_activation(self, layer: str) -> None:
        changed: dict[str, Any] = {layer: next_activation(getattr(self._network, layer))}
        self._use(replace(self._network, output_is_default=False, **changed))

    def action_redraw(self) -> None:
        self._use(self._network.redrawn(self._network.sizes, self._rng))

    def action_example(self) -> None:
        self._use(worked_example())

    def action_back(self) -> None:
        if self.focused is self._drawing:
            super().action_back()
        else:
            self.set_focus(self._drawing)

    def job(self) -> Callable[[Opener], dict[str, FunctionRun]]:
        return partial(try_network, self._network)

    def show(self) -> None:
        if (forward := self.runs.get("forward")) and self._seek_fault:
            self._go_to_fault(forward)
        network = self._shown
        hidden = setting("  a", "hidden", f"{network.hidden:7}", "activation('hidden')")
        output = setting(" o", "output", f"{network.output:7}", "activation('output')")
        self.query_one("#activations", Static).update(hidden + output)
        self._drawing.show(network, self._step, forward.first_wrong if forward else None)
        batch = self._network.x.shape[1]
        example = f" · column {self._column} of a batch of {batch}" if batch > 1 else ""
        self._drawing.border_title = " → ".join(map(str, network.sizes)) + example
        self._drawing.border_subtitle = self._summary()
        self._show_working(forward)
        reports = [
            look.text(self._complaint, look.WARN)
            if self._complaint
            else self.report("forward", forward)
        ]
        counting = self.runs.get("count_parameters")
        if counting and counting.state != "unwritten":
            reports.append(self.report("count_parameters", counting))
        self.query_one("#report", Static).update(look.lines(*reports))

    @property
    def _shown(self) -> Network:
        """With one example of the batch. The learner's code still gets all of them."""
        return replace(self._network, x=self._network.x[:, [self._column]])

    def _go_to_fault(self, forward: FunctionRun) -> None:
        self._seek_fault = False
        if (layer := forward.first_wrong) is not None:
            self._step = layer
            if layer < len(forward.arrays) and (yours := forward.arrays[layer]) is not None:
                gaps = np.nan_to_num(abs(yours - self._network.activations[layer]), nan=np.inf)
                self._column = int(gaps.max(axis=0).argmax())
            self._fill_fields()

    def _use(self, network: Network) -> None:
        self._column = min(self._column, network.x.shape[1] - 1)
        self.refresh_bindings()
        self._network, self._step = network, min(self._step, len(network.layers))
        self._fill_fields()
        self.run_learner_code()

    def _fill_fields(self) -> None:
        values = {self._inputs: self._shown.x[:, 0].tolist(), self._sizes: self._network.sizes}
        with self.prevent(Input.Changed):
            for field, numbers in values.items():
                if field is not self.focused:
                    field.value = " ".join(f"{number:g}" for number in numbers)

    def _summary(self) -> Content:
        network = self._shown
        output = network.activations[-1][:, 0]
        shown = (
            "…" if at is None else formulas.number(output[at])
            for at in formulas.thinned(len(output), 3)
        )
        total = f"{sum(network.parameters):,} parameters"
        return look.text(f"{total} · output {' '.join(shown)}", "bold $foreground")

    def _show_working(self, forward: FunctionRun | None) -> None:
        network, step, pane = self._shown, self._step, self._working
        width, height = pane.size
        rows = max(3, min(8, height - 2))
        a, yours = formulas.symbol("a", step), self._yours(forward, rows)
        if step == 0:
            pane.border_title = look.text(f"Layer 0: {a} = X. The input layer computes nothing")
            pane.border_subtitle = "no parameters"
            pane.update(formulas.side_by_side([formulas.matrix(a, network.x, rows), yours], "   "))
            return
        layer = network.layers[step - 1]
        W, b, z = (formulas.symbol(letter, step) for letter in "Wbz")
        formula = (
            f"{z} = {W} {formulas.symbol('a', step - 1)} + {b},  {a} = {layer.activation}({z})"
        )
        pane.border_title = look.text(f"Layer {step}: {formula}")
        pane.border_subtitle = f"{layer.W.size:,} + {layer.b.size:,} parameters"
        equation = formulas.equation(layer, step, yours, width, rows)
        room = max(0, height - equation.plain.count("\n") - 2)
        pane.update(
            look.paragraphs(equation, look.lines(*islice(formulas.neuron_sums(layer), room)))
        )

    def _yours(self, forward: FunctionRun | None, rows: int) -> formulas.Block:
        arrays = forward.arrays if forward else []
        if self._step >= len(arrays) or (yours := arrays[self._step]) is None:
            return []
        yours = yours[:, [self._column]]
        if difference(yours, self._shown.activations[self._step]):
            return formulas.matrix("✗ yours", yours, rows, style=look.BAD)
        return formulas.matrix("✓ yours", yours, rows, style=look.GOOD)
