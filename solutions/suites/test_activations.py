import numpy as np
from networks import tenths

from grader.suite import compare, points


def ordinary(rng):
    """A batch, one example, a square batch, integers, and values near and far from 0."""
    yield np.array([[-1.5, 0.4], [0.0, 7.2], [2.13, -0.6]])
    yield np.array([[-1.5], [0.0], [2.13]])
    yield np.array([[1.0, -2.0], [0.37, 3.0]]) + tenths(rng, 2, 2) / 4
    yield np.array([[-2, 0, 3], [1, -4, 5]])
    yield np.array([[0.25, -0.5, 4.0]])
    yield np.array([[-0.7]])
    yield np.array([[0.004, -0.003], [0.0, 0.0007], [0.0, 0.0]])
    yield np.array([[7.0, -8.0], [10.5, -10.5], [25.0, -22.0]])
    yield rng.normal(0, 3, (7, 12))


def extreme(rng):
    yield np.array([[1000.0], [-1000.0]])
    yield np.array([[10_000.0, -10_000.0, 0.5], [-750.0, 750.0, -2.0], [100.0, -100.0, 40.0]])
    yield rng.integers(-10_000, 10_001, (4, 6))


@points(2)
def test_relu(learner, rng):
    """relu"""
    for z in (*ordinary(rng), *extreme(rng)):
        compare.with_arguments(learner.relu, z)


@points(1.5)
def test_sigmoid(learner, rng):
    """sigmoid"""
    for z in ordinary(rng):
        compare.with_arguments(learner.sigmoid, z)


@points(1)
def test_sigmoid_extremes(learner, rng):
    """sigmoid of entries up to ±10,000"""
    for z in (next(ordinary(rng)), *extreme(rng)):
        compare(learner.sigmoid, z)


@points(1)
def test_tanh(learner, rng):
    """tanh"""
    for z in ordinary(rng):
        compare.with_arguments(learner.tanh, z)


@points(1)
def test_tanh_extremes(learner, rng):
    """tanh of entries up to ±10,000"""
    for z in (next(ordinary(rng)), *extreme(rng)):
        compare(learner.tanh, z)


@points(2)
def test_softmax(learner, rng):
    """softmax over each column"""
    for z in ordinary(rng):
        compare.with_arguments(learner.softmax, z)


@points(1.5)
def test_softmax_extremes(learner, rng):
    """softmax of entries up to ±10,000, in columns of very different size"""
    # Quarters, which float32 holds exactly even near 10,000.
    gaps = np.array([[0.0], [-1.0], [-1.25]]) - [[0], [0], [rng.integers(1, 8) / 4]]
    compare(learner.softmax, gaps + 1000)
    compare(learner.softmax, gaps - 9990)
    compare(learner.softmax, gaps + np.array([10_000, 0, -9990, 800]))
    compare(learner.softmax, np.array([[10_000, 3], [-10_000, -10_000], [9999, 2]]))
