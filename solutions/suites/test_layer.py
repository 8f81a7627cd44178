import numpy as np
from networks import inputs, layer, tenths, whole

from grader.suite import compare, expect, observe, points

W = np.array([[0.1, 0.2], [0.3, 0.4], [0.5, 0.6]])
B = np.array([[0.1], [0.2], [0.3]])


def case(rng, n_in, n_out, batch):
    a = inputs(rng, n_in, batch)
    weights, _, _ = layer(rng, a, n_out)
    # Biases that all differ show a wrong broadcast; the large ones make z negative.
    return weights, a, np.linspace(0.4321, -n_in - 1.2345, n_out)[:, None]


@points(1)
def test_worked_example(learner):
    """the worked example"""
    z = observe(learner.pre_activation, W, np.array([[2.0], [3.0]]), B).result
    expect(z, np.array([[0.9], [2.0], [3.1]]), "z")


@points(1)
def test_worked_batch(learner):
    """the worked batch of three"""
    z = observe(learner.pre_activation, W, np.array([[2.0, 1.0, 3.0], [3.0, 4.0, 1.0]]), B).result
    expect(z, np.array([[0.9, 1.0, 0.6], [2.0, 2.1, 1.5], [3.1, 3.2, 2.4]]), "z")


@points(2)
def test_one_example(learner, rng):
    """one example, with negative numbers"""
    for n_in, n_out in ((2, 3), (3, 2), (2, 2), (6, 9)):
        compare(learner.pre_activation, *case(rng, n_in, n_out, 1))


@points(3)
def test_batch(learner, rng):
    """batches of any size"""
    for sizes in ((2, 2, 3), (3, 3, 3), (3, 4, 2), (2, 3, 2), (5, 7, 11), (12, 9, 70)):
        compare(learner.pre_activation, *case(rng, *sizes))


@points(1)
def test_one_neuron(learner, rng):
    """one neuron, or one input"""
    for sizes in ((3, 1, 1), (3, 1, 4), (1, 3, 2), (1, 1, 1), (1, 1, 3)):
        compare(learner.pre_activation, *case(rng, *sizes))


@points(1)
def test_integers(learner, rng):
    """arrays of integers, alone or beside floats"""
    integers = [whole(rng, 3, 2), whole(rng, 2, 4), whole(rng, 3, 1)]
    floats = [tenths(rng, *array.shape) + 0.013 for array in integers]
    for use_floats in ((0, 0, 0), (0, 0, 1), (1, 0, 0), (0, 1, 0), (1, 0, 1), (0, 1, 1), (1, 1, 0)):
        args = [pair[use] for use, *pair in zip(use_floats, integers, floats, strict=True)]
        compare(learner.pre_activation, *args)


@points(1)
def test_no_side_effects(learner, rng):
    """several calls in a row"""
    for sizes in ((2, 3, 1), (2, 3, 1), (2, 2, 2), (2, 2, 2), (3, 2, 4), (1, 1, 1)):
        compare.with_arguments(learner.pre_activation, *case(rng, *sizes))
