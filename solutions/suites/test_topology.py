import numpy as np
from networks import tenths

from grader.suite import compare, points

SMALL, LARGE = [0, 1, 1, 2], [0, 0, 1, 1, 2, 3]


def steps(layer_of):
    """How many layers ahead each link would lead."""
    return np.subtract.outer(layer_of, layer_of)


def chain(rng, layer_of):
    """Each layer fully linked to the next."""
    return np.abs(tenths(rng, len(layer_of), len(layer_of))) * (steps(layer_of) == 1)


def each_extra_link(learner, W, layer_of, where, weight=0.5):
    """Ask about the network, then about it with one more link. So no constant answer passes."""
    compare(learner.is_feedforward, W, layer_of)
    for i, j in np.argwhere(where):
        changed = W.copy()
        changed[i, j] = weight
        compare(learner.is_feedforward, changed, layer_of)


@points(1)
def test_backward_links(learner, rng):
    """a link to an earlier layer"""
    for layer_of in ([0, 1], SMALL, LARGE):
        each_extra_link(learner, chain(rng, layer_of), layer_of, steps(layer_of) < 0)


@points(1)
def test_sideways_links(learner, rng):
    """a link within a layer"""
    for layer_of in (SMALL, LARGE):
        sideways = (steps(layer_of) == 0) & ~np.eye(len(layer_of), dtype=bool)
        each_extra_link(learner, chain(rng, layer_of), layer_of, sideways)


@points(0.5)
def test_self_links(learner, rng):
    """a neuron that feeds itself"""
    each_extra_link(learner, chain(rng, SMALL), SMALL, np.eye(4))


@points(0.75)
def test_skipping_links(learner, rng):
    """links may skip ahead"""
    for layer_of in (SMALL, LARGE):
        W = chain(rng, layer_of) + 0.5 * (steps(layer_of) > 1)
        each_extra_link(learner, W, layer_of, steps(layer_of) == -max(layer_of))


@points(0.5)
def test_missing_links(learner, rng):
    """links may be missing"""
    each_extra_link(learner, np.zeros((3, 3), dtype=int), [0, 1, 2], ~np.eye(3, dtype=bool), 2)
    each_extra_link(learner, chain(rng, SMALL), SMALL, steps(SMALL) == 1, weight=0)


@points(0.75)
def test_any_weight(learner, rng):
    """negative and tiny weights are links too"""
    W = -chain(rng, SMALL)
    each_extra_link(learner, W, SMALL, steps(SMALL) < 0, weight=-0.5)
    W[0, 1], W[0, 2] = 0.5, -0.5
    compare(learner.is_feedforward, W, SMALL)
    each_extra_link(learner, chain(rng, SMALL), SMALL, steps(SMALL) == -2, weight=1e-12)


@points(1.5)
def test_any_order(learner, rng):
    """neurons in any order"""
    for layer_of in ([1, 0], [2, 0, 1, 1], [1, 3, 0, 2, 0, 1]):
        W = chain(rng, layer_of)
        compare.with_arguments(learner.is_feedforward, W, layer_of)
        compare.with_arguments(learner.is_feedforward, W + W.T, layer_of)
        each_extra_link(learner, W, layer_of, steps(layer_of) < 0)


def sparse(rng, rows, columns, zeros):
    W = np.abs(tenths(rng, rows, columns))
    W.flat[rng.permutation(W.size)[:zeros]] = 0
    return W


@points(1.5)
def test_connectivity(learner, rng):
    """connectivity of one layer"""
    for zeros in (1, 0, 6, 2):
        compare(learner.connectivity, [sparse(rng, 2, 3, zeros)])


@points(1.5)
def test_connectivity_layers(learner, rng):
    """connectivity of layers that differ in size"""
    compare(learner.connectivity, [sparse(rng, 3, 3, 2), sparse(rng, 1, 3, 2)])
    large = [sparse(rng, 9, 7, int(rng.integers(5, 20))), sparse(rng, 4, 9, 30)]
    compare(learner.connectivity, [*large, sparse(rng, 1, 4, 4)])


@points(1)
def test_connectivity_any_weight(learner):
    """connectivity with negative and tiny weights"""
    compare.with_arguments(learner.connectivity, [np.array([[-0.5, 0.0, 1e-12], [0.3, -0.0, -2]])])
    compare.with_arguments(learner.connectivity, [np.array([[2, 0], [-1, 3]]), np.array([[0, 4]])])
