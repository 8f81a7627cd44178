import numpy as np
from networks import tenths

from grader.suite import compare, points


def layer(rng, size, dead=(), batch=2):
    a = np.abs(tenths(rng, size, batch)) + np.arange(batch)
    a[list(dead)] = 0
    return a


def around(rng, *hidden):
    """The hidden layers, between a live input and a live output."""
    batch = hidden[0].shape[1]
    return [layer(rng, 2, batch=batch), *hidden, layer(rng, 1, batch=batch)]


@points(2)
def test_one_hidden_layer(learner, rng):
    """one hidden layer"""
    # The first tells code that examines columns from code that finds nothing at all.
    for size, dead, batch in ((1, [0], 2), (3, [1], 2), (3, [0, 2], 3), (4, [3], 1)):
        compare(learner.dead_neurons, around(rng, layer(rng, size, dead, batch)))


@points(2)
def test_every_example(learner, rng):
    """a neuron that fires for even one example is alive"""
    for batch in (3, 40):
        a = layer(rng, 4, [1], batch)
        a[0, 1:] = a[2, :-1] = 0
        a[3, [0, -1]] = 0
        compare(learner.dead_neurons, around(rng, a))


@points(2)
def test_several_layers(learner, rng):
    """a list for each hidden layer, empty if none is dead, in ascending order"""
    compare(learner.dead_neurons, around(rng, layer(rng, 2), layer(rng, 3, [2]), layer(rng, 2)))
    compare(learner.dead_neurons, around(rng, layer(rng, 2, [0, 1]), layer(rng, 2, [0, 1])))
    compare(learner.dead_neurons, around(rng, layer(rng, 2)))
    dead = [3, 9, 17, 32, int(rng.integers(33, 40))]
    compare(learner.dead_neurons, around(rng, layer(rng, 40, dead), layer(rng, 12, [2, 10])))


@points(1.5)
def test_hidden_only(learner, rng):
    """the input and the output are not hidden layers"""
    compare(learner.dead_neurons, [layer(rng, 2, [0]), layer(rng, 3, [1]), layer(rng, 3, [2])])
    compare(learner.dead_neurons, [layer(rng, 2, [0]), layer(rng, 2, [1])])


@points(1.5)
def test_exactly_zero(learner, rng):
    """negative and tiny outputs are not zero"""
    a = np.array([[-0.5, -0.2], [0.0, 0.0], [0.4, -0.4], [1e-12, 0.0], [-0.0, 0.0], [0.0, -0.3]])
    compare(learner.dead_neurons, around(rng, a))
    compare(learner.dead_neurons, around(rng, np.array([[0.0, 1e-30], [0.7, 0.7], [0.0, 0.0]])))
    compare(learner.dead_neurons, around(rng, np.array([[2, -2], [0, 0], [0, 3]])))


@points(1)
def test_no_side_effects(learner, rng):
    """several calls in a row"""
    for dead in ([0], [1, 2]):
        hidden = layer(rng, 3, dead), layer(rng, 2, [1])
        compare.with_arguments(learner.dead_neurons, around(rng, *hidden))
    compare.with_arguments(learner.dead_neurons, around(rng, -layer(rng, 2, [0]), layer(rng, 1)))
