import initializers
import pytest

from grader.suite import fail, kind_of, observe, points

METHODS = ["he", "xavier", "random"]


def checked(result, sizes):
    if not isinstance(result, list | tuple) or len(result) != 2:
        fail(
            f"the result should be the pair (weights, biases), but is {kind_of(result)}",
            advice="Return two lists, as in `return weights, biases`.",
        )
    return initializers.expect_parameters(*result, sizes)


@pytest.fixture
def initialize(learner):
    def call(sizes, *args, **kwargs):
        return checked(observe(learner.initialize_network, sizes, *args, **kwargs).result, sizes)

    return call


@points(2)
def test_shapes(initialize, rng):
    """a weight matrix and a bias column for each layer"""
    deep = (rng.permutation(12)[:7] + 2).tolist()
    for sizes in ([4, 5, 3, 2], [3, 2], [4, 5, 3], [2, 5, 3, 5, 1, 1], deep):
        for method in METHODS:
            initialize(sizes, method)


@points(1)
def test_zero_biases(initialize):
    """the starting biases"""
    for method in METHODS:
        initializers.expect_zero(initialize([4, 5, 3, 1], method)[1])


@points(1.5)
def test_he(initialize, rng):
    """the method "he" """
    initializers.expect_method(lambda sizes: initialize(sizes, "he")[0], "he", rng)


@points(1.5)
def test_xavier(initialize, rng):
    """the method "xavier" """
    initializers.expect_method(
        lambda sizes: initialize(sizes, init_method="xavier")[0], "xavier", rng
    )


@points(1.5)
def test_random(initialize, rng):
    """the method "random" """
    initializers.expect_method(lambda sizes: initialize(sizes, "random")[0], "random", rng)


@points(0.5)
def test_default(initialize, rng):
    """the default method"""
    initializers.expect_method(lambda sizes: initialize(sizes)[0], "he", rng)


@points(1)
def test_independent(initialize):
    """draws across layers and calls"""
    for method in METHODS:
        initializers.expect_fresh_layers(lambda sizes, method=method: initialize(sizes, method)[0])


@points(1)
def test_no_side_effects(learner):
    """several calls in a row"""
    for method in METHODS:
        for sizes in ([5, 2, 3, 4], [6, 2]):
            checked(learner.initialize_network(sizes, method), sizes)
