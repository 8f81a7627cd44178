"""Runs the learner's own functions for the lab. What comes back is untrusted plain data."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from grader.marking.attempts import attempt
from grader.remote.display import show
from grader.remote.session import Session
from grader.suite import StandIn, observe, repeat
from grader.suite.calling import ModuleStandIn
from grader.suite.comparison import as_array, difference, shape_difference, wrong_kind
from grader.tui.lab.depth import DEPTH, SCHEMES, WIDTH
from grader.tui.lab.formulas import symbol
from grader.tui.lab.network import Array, Network

Opener = Callable[[str], Session]


@dataclass(frozen=True)
class FunctionRun:
    """How one of the learner's functions did."""

    state: Literal["unwritten", "ran", "wrong"]
    note: str = ""
    arrays: list[Array | None] = field(default_factory=list)
    """What it gave for each layer, where that can be shown."""
    first_wrong: int | None = None


def try_forward(network: Network, open_session: Opener) -> dict[str, FunctionRun]:
    output = None if network.output_is_default else network.output
    arguments = (network.x, network.weights, network.biases, network.hidden, output)
    return {
        "forward": _run(
            open_session("forward"),
            "forward",
            lambda function: _compare_layers(observe(function, *arguments).result, network),
        ),
    }


def try_network(network: Network, open_session: Opener) -> dict[str, FunctionRun]:
    return try_forward(network, open_session) | {
        "count_parameters": _run(
            open_session("parameters"),
            "count_parameters",
            lambda function: _compare_count(observe(function, network.sizes).result, network),
        ),
    }


def try_initializers(open_session: Opener) -> dict[str, FunctionRun]:
    return {
        scheme.name: _run(open_session(scheme.exercise), f"{scheme.exercise}_init", _draw_weights)
        for scheme in SCHEMES
        if scheme.exercise
    }


def _run(session: Session, name: str, run: Callable[[StandIn], FunctionRun]) -> FunctionRun:
    runs = []

    def call() -> None:
        function = getattr(ModuleStandIn(session), name)
        is_function = isinstance(function, StandIn)
        runs.append(run(function) if is_function else FunctionRun("wrong", "is not a function"))

    with warnings.catch_warnings(action="ignore"):
        failure = attempt(session, call)
    if failure is None:
        return runs[-1]
    where = f" at line {failure.line}" if failure.line else ""
    cause = failure.detail.rpartition("\n")[2]
    stopped = FunctionRun("wrong", f"stops{where}: {cause}")
    return FunctionRun("unwritten") if failure.not_started else stopped


def _compare_layers(got: Any, network: Network) -> FunctionRun:
    expected = network.activations
    if not isinstance(got, list | tuple):
        return FunctionRun(
            "wrong", f"gives a result that {wrong_kind(got, 'a list of arrays').text}"
        )
    arrays = [_real(value, a.shape) for value, a in zip(got, expected, strict=False)]
    for layer, a in enumerate(expected):
        found = difference(got[layer], a) if layer < len(got) else None
        if found or layer >= len(got):
            how = found.text if found else "is missing from the list"
            note = f"first goes wrong at layer {layer}: {symbol('a', layer)} {how}"
            return FunctionRun("wrong", note, arrays, layer)
    if len(got) > len(expected):
        return FunctionRun("wrong", f"gives {len(got)} arrays instead of {len(expected)}", arrays)
    return FunctionRun("ran", "gives the same at every layer", arrays)


def _compare_count(got: Any, network: Network) -> FunctionRun:
    return FunctionRun(
        "wrong" if difference(got, sum(network.parameters)) else "ran", f"gives {show(got)}"
    )


def _draw_weights(function: StandIn) -> FunctionRun:
    arrays, shape = [], (WIDTH, WIDTH)
    for drawn in repeat(function, WIDTH, WIDTH, times=DEPTH):
        if (array := _real(drawn, shape)) is None:
            wrong = shape_difference(drawn, as_array(drawn), shape)
            return FunctionRun("wrong", f"gives a result that {wrong.text}")
        arrays.append(array)
    return FunctionRun("ran", arrays=[np.stack(arrays)])


def _real(value: Any, shape: tuple[int, ...]) -> Array | None:
    array = as_array(value)
    return None if array is None or array.shape != shape else array.real.astype(float)
