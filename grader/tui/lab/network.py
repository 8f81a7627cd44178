"""The lab's network. It has its own arithmetic, since a kit holds no solutions."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grader.course.answers import read_number
from grader.text import counted

Array = NDArray[np.float64]

MOST_LAYERS = 6
MOST_NEURONS = 784
LARGEST_INPUT = 1000


def _softmax(z: Array) -> Array:
    powers = np.exp(z - z.max(axis=0))
    shares: Array = powers / powers.sum(axis=0)
    return shares


ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "relu": lambda z: np.maximum(z, 0.0),
    "sigmoid": lambda z: (1 + np.tanh(z / 2)) / 2,  # the same curve, and it can't overflow
    "tanh": np.tanh,
    "softmax": _softmax,
    "linear": lambda z: z,
}


def next_activation(name: str) -> str:
    names = list(ACTIVATIONS)
    return names[(names.index(name) + 1) % len(names)]


@dataclass(frozen=True, eq=False)
class Layer:
    incoming: Array
    W: Array
    b: Array
    z: Array
    activation: str
    a: Array


@dataclass(frozen=True, eq=False)
class Network:
    x: Array
    weights: list[Array]
    biases: list[Array]
    hidden: str
    output: str
    output_is_default: bool = False
    """Whether the learner's `forward` is left to choose the output's activation."""

    @property
    def sizes(self) -> list[int]:
        return [len(self.x), *map(len, self.weights)]

    @property
    def parameters(self) -> list[int]:
        """For each layer."""
        return [W.size + b.size for W, b in zip(self.weights, self.biases, strict=True)]

    @cached_property
    def layers(self) -> list[Layer]:
        layers: list[Layer] = []
        a = self.x
        for W, b in zip(self.weights, self.biases, strict=True):
            name = self.output if len(layers) == len(self.weights) - 1 else self.hidden
            z = W @ a + b
            layers.append(Layer(a, W, b, z, name, ACTIVATIONS[name](z)))
            a = layers[-1].a
        return layers

    @property
    def activations(self) -> list[Array]:
        return [self.x, *(layer.a for layer in self.layers)]

    def redrawn(self, sizes: Sequence[int], rng: np.random.Generator) -> "Network":
        """With fresh weights, short enough to work with by hand. Inputs are kept where they fit."""
        x = np.vstack([self.x[:, :1], rng.uniform(0, 1, (sizes[0], 1)).round(1)])[: sizes[0]]
        weights = [
            rng.normal(0, np.sqrt(1 / n_in), (n_out, n_in)).round(1 if n_in < 10 else 2)
            for n_in, n_out in pairwise(sizes)
        ]
        biases = [rng.uniform(-0.2, 0.4, (n_out, 1)).round(1) for n_out in sizes[1:]]
        return replace(self, x=x, weights=weights, biases=biases)


def worked_example() -> Network:
    """The one in the lesson, whose output is 0.746."""
    weights = [np.array([[0.1, 0.3], [0.2, 0.4], [0.3, 0.5]]), np.array([[0.4, 0.5, 0.6]])]
    biases = [np.array([[0.1], [0.2], [0.3]]), np.array([[0.1]])]
    return Network(np.array([[0.5], [0.8]]), weights, biases, "relu", "sigmoid")


def network_in(arguments: Mapping[str, Any]) -> Network:
    """The one that a call of `forward` was given."""
    hidden, output = arguments.get("activation", "relu"), arguments.get("output_activation")
    weights, biases = list(arguments["weights"]), list(arguments["biases"])
    return Network(arguments["X"], weights, biases, hidden, output or hidden, output is None)


def read_sizes(typed: str) -> list[int]:
    words = re.findall(r"[^\s,;→\[\]()]+", typed.replace("->", " "))
    if not all(re.fullmatch(r"\d{1,9}", word) for word in words):
        raise ValueError("sizes are whole numbers, as in 2 3 1")
    sizes = list(map(int, words))
    if not 2 <= len(sizes) <= MOST_LAYERS + 1:
        raise ValueError(f"give 2 to {MOST_LAYERS + 1} sizes, the input's first")
    if not all(1 <= size <= MOST_NEURONS for size in sizes):
        raise ValueError(f"a layer here has 1 to {MOST_NEURONS} neurons")
    return sizes


def read_inputs(typed: str, count: int) -> Array:
    """A comma is a decimal mark if that gives the right count, and otherwise a separator."""
    words = [word for word in re.split(r",?[\s;()\[\]]+|,$", typed) if word]
    if len(words) != count:
        words = re.findall(r"[^\s,;()\[\]]+", typed)
    if len(words) != count:
        raise ValueError(f"this network takes {counted(count, 'input')}: change the sizes first")
    x = np.array([[read_number(word)] for word in words])
    if abs(x).max() > LARGEST_INPUT:
        raise ValueError(f"keep the inputs within ±{LARGEST_INPUT}")
    return x
