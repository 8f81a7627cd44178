"""What becomes of a signal in a deep stack of layers, under each kind of starting weights."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from grader.tui.lab.network import ACTIVATIONS, Array

DEPTH, WIDTH, EXAMPLES = 20, 100, 100
_FLAT_BELOW = 0.1
"""An activation is saturated where its slope is under this share of its steepest."""


class Scheme(NamedTuple):
    name: str
    marker: str
    deviation: float
    exercise: str = ""
    """The one in which the learner writes it."""


SCHEMES = (
    Scheme("zero", "0", 0.0),
    Scheme("small random", "s", 0.01),
    Scheme("N(0, 1)", "N", 1.0),
    Scheme("Xavier", "X", math.sqrt(1 / WIDTH), "xavier"),
    Scheme("He", "H", math.sqrt(2 / WIDTH), "he"),
)


@dataclass(frozen=True, eq=False)
class Signal:
    activation: str
    layers: list[Array]
    """The input first."""
    spreads: list[float]
    """For each layer, how much a neuron's output varies from one input to another."""

    def stuck(self, layer: int) -> float:
        """The share of neurons that are dead, under ReLU, or otherwise of saturated outputs."""
        a = self.layers[layer]
        if layer == 0 or self.activation == "linear":
            return 0.0
        if self.activation == "relu":
            return float((a == 0).all(axis=1).mean())
        slope = 1 - a**2 if self.activation == "tanh" else 4 * a * (1 - a)
        return float((slope < _FLAT_BELOW).mean())

    @property
    def fate(self) -> str:
        last = self.spreads[-1]
        if not last < 50:
            return "explodes"
        if self.spreads[1] == 0:
            return "no signal"
        if last < 0.02:
            return "vanishes"
        return "saturates" if self.activation != "relu" and self.stuck(DEPTH) > 0.5 else "holds"


def propagate(weights: Array, activation: str) -> Signal:
    """`weights` stacks a matrix for each layer. Biases are zero."""
    layers = [np.random.default_rng(0).standard_normal((WIDTH, EXAMPLES))]
    with np.errstate(all="ignore"):  # a learner's weights may be of any size
        for W in weights:
            layers.append(ACTIVATIONS[activation](W @ layers[-1]))
        spreads = list(map(_spread, layers))
    return Signal(activation, layers, spreads)


def _spread(a: Array) -> float:
    """Across examples. Across neurons, a layer can vary widely and yet ignore its input."""
    return float(np.sqrt((a - a[:, :1]).var(axis=1).mean()))  # equal columns give exactly 0


@lru_cache(maxsize=1)
def expected_signals(activation: str) -> list[Signal]:
    """For each scheme. All scale the same draws, so they differ in scale alone."""
    draws = np.random.default_rng(1).standard_normal((DEPTH, WIDTH, WIDTH))
    return [propagate(scheme.deviation * draws, activation) for scheme in SCHEMES]
