from functools import partial

import numpy as np
from networks import (
    NAMES,
    WORKED_EXAMPLE,
    integer_network,
    network,
    summary,
    superscript,
    wide_ranging_network,
)

from grader.suite import Compare, expect, points

# Where output_activation is not the point, it repeats activation, so that a slip with it does not
# cost every check.
compare = Compare(part=partial(superscript, "a"), note=summary)


@points(1)
def test_worked_example(learner):
    """the worked example gives 0.746"""
    got = compare(learner.forward, *WORKED_EXAMPLE, "relu", "sigmoid")
    expect(got[2], np.array([[0.745736]]), "a⁽²⁾")


@points(1)
def test_negative_z(learner, rng):
    """negative pre-activations"""
    compare(learner.forward, *network(rng, [2, 3, 1], 1), "relu", "sigmoid")
    compare(learner.forward, *network(rng, [2, 3, 2], 1), "relu", "relu")


@points(1)
def test_batch(learner, rng):
    """a batch of examples"""
    for sizes, batch in (([2, 3, 2], 3), ([3, 3, 3], 3), ([3, 4, 2], 9)):
        compare(learner.forward, *network(rng, sizes, batch), "relu", "relu")


@points(1.5)
def test_hidden_activations(learner, rng):
    """each activation in the hidden layers"""
    for name in NAMES:
        compare(learner.forward, *network(rng, [2, 3, 2], 2, name), name, name)


@points(1.5)
def test_output_activations(learner, rng):
    """each activation in the output layer"""
    case = network(rng, [2, 2, 3], 2, "tanh")
    for name in NAMES:
        compare(learner.forward, *case, "tanh", output_activation=name)


@points(1)
def test_defaults(learner, rng):
    """with no output_activation, the last layer uses activation"""
    compare(learner.forward, *network(rng, [2, 3, 2], 1))
    for name in NAMES[1:]:
        compare(learner.forward, *network(rng, [2, 3, 2], 1, name), activation=name)


@points(0.5)
def test_one_layer(learner, rng):
    """a single layer, which is also the last"""
    single = network(rng, [3, 2], 2)
    compare(learner.forward, *single, "relu", "sigmoid")
    compare(learner.forward, *single, "tanh", None)


@points(0.5)
def test_depth(learner, rng):
    """many layers, and layers of one neuron"""
    compare(learner.forward, *network(rng, [1, 1, 1], 3, "tanh"), "tanh", "softmax")
    compare(learner.forward, *network(rng, [2, 2, 2, 2], 1), "relu", "sigmoid")
    compare(learner.forward, *network(rng, [4, 6, 2, 1, 6, 5, 2], 4, "tanh"), "tanh", "softmax")


@points(0.5)
def test_integers(learner, rng):
    """arrays of integers"""
    X, weights, biases = integer_network(rng, [2, 3, 2], 2)
    compare(learner.forward, X, weights, biases, "sigmoid", "sigmoid")
    compare(learner.forward, X, weights, biases, "softmax", "softmax")
    compare(learner.forward, X, weights, [b + 0.25 for b in biases], "tanh", "tanh")
    compare(learner.forward, X, [W * 0.55 for W in weights], biases, "relu", "relu")


@points(0.5)
def test_large_z(learner, rng):
    """pre-activations up to ±30"""
    case = wide_ranging_network(rng)
    for name in ("relu", "sigmoid", "softmax"):
        compare(learner.forward, *case, name, name)


@points(1)
def test_no_side_effects(learner, rng):
    """several calls in a row"""
    X, weights, biases = network(rng, [2, 2, 2], 1)
    compare.with_arguments(learner.forward, X, weights, biases, "relu", "relu")
    compare.with_arguments(learner.forward, X, weights[::-1], biases, "relu", "relu")
    compare.with_arguments(learner.forward, *network(rng, [2, 2, 2], 2), "softmax", "softmax")
    compare.with_arguments(learner.forward, *network(rng, [2, 2], 2), "linear", "linear")
