from functools import partial

import initializers
import pytest
from networks import (
    NAMES,
    WORKED_EXAMPLE,
    inputs,
    integer_network,
    network,
    superscript,
    wide_ranging_network,
)

from grader.suite import difference, expect, expect_shape, fail, observe, points

IGNORED = (
    "forward doesn't use the weights and biases that the caller assigned "
    "to self.weights and self.biases."
)


class Twins:
    """The learner's network and the reference's, with the same weights."""

    def __init__(self, learner, reference, case, *args, **kwargs):
        self.X, weights, biases = case
        sizes = [len(self.X), *map(len, weights)]
        self.theirs = observe(learner.FeedforwardNetwork, sizes, *args, **kwargs).result
        self.ours = reference.FeedforwardNetwork(sizes, *args, **kwargs)
        self.replace(weights, biases)

    def replace(self, weights, biases):
        for net in (self.theirs, self.ours):
            net.weights, net.biases = weights, biases

    def forward(self, X=None):
        X = self.X if X is None else X
        got = observe(self.theirs.forward, X).result
        expect(got, self.ours.forward(X), part=partial(superscript, "a"))

    def z_values(self, name="z_values"):
        expect(
            self.theirs.z_values,
            self.ours.z_values,
            name,
            part=lambda index: f"{superscript('z', index + 1)} in {name}",
        )

    def predict(self, X=None):
        X = self.X if X is None else X
        expect(observe(self.theirs.predict, X).result, self.ours.predict(X))


@pytest.fixture
def twins(learner, reference):
    return partial(Twins, learner, reference)


@pytest.fixture
def parameters(learner):
    def of_new_network(sizes, *args, **kwargs):
        net = observe(learner.FeedforwardNetwork, sizes, *args, **kwargs).result
        return initializers.expect_parameters(net.weights, net.biases, sizes)

    return of_new_network


@points(1)
def test_parameters(parameters):
    """a new network's weights and biases"""
    for sizes in ([4, 5, 3], [3, 2], [2, 5, 3, 5, 1, 1]):
        initializers.expect_zero(parameters(sizes)[1])
    initializers.expect_fresh_layers(lambda sizes: parameters(sizes)[0])


@points(0.5)
def test_he(parameters, rng):
    """the method "he" """
    initializers.expect_method(lambda sizes: parameters(sizes, "sigmoid", "he")[0], "he", rng)


@points(0.5)
def test_xavier(parameters, rng):
    """the method "xavier" """
    initializers.expect_method(lambda sizes: parameters(sizes, "relu", "xavier")[0], "xavier", rng)


@points(0.25)
def test_random(parameters, rng):
    """the method "random" """
    initializers.expect_method(
        lambda sizes: parameters(sizes, init_method="random")[0], "random", rng
    )


@points(0.25)
def test_default_method(parameters, rng):
    """the default method"""
    initializers.expect_method(lambda sizes: parameters(sizes)[0], "he", rng)


@points(1)
def test_worked_example(twins):
    """with the worked example's weights, forward gives 0.746"""
    first, second = (twins(WORKED_EXAMPLE, "tanh") for _ in range(2))
    if difference(*(observe(pair.theirs.forward, pair.X).result for pair in (first, second))):
        fail(
            "Two networks that were given the same weights give different results.", advice=IGNORED
        )
    twins(WORKED_EXAMPLE, "relu", output_activation="sigmoid").forward()


@points(0.5)
def test_forward(twins, rng):
    """forward on batches, and on integers"""
    for sizes, batch in (([2, 3, 2], 1), ([3, 3, 3], 3), ([3, 4, 2], 9)):
        twins(network(rng, sizes, batch), "relu", "he", "sigmoid").forward()
    X, weights, biases = integer_network(rng, [2, 3, 2], 2)
    twins((X, weights, [b + 0.25 for b in biases]), "relu", "he", "linear").forward()
    twins((X, [W * 0.55 for W in weights], biases), "relu", "he", "linear").forward()


@points(0.5)
def test_depth(twins, rng):
    """one layer or many, and layers of one neuron"""
    for sizes, batch in (([2, 2, 2, 2], 1), ([3, 2], 2), ([1, 1, 1], 3), ([4, 6, 2, 1, 6, 2], 5)):
        twins(network(rng, sizes, batch), "relu", "he", "sigmoid").forward()


@points(1.5)
def test_activations(twins, rng):
    """each activation, in the hidden layers and in the output"""
    twins(network(rng, [2, 3, 2], 2)).forward()
    for name in NAMES:
        case = network(rng, [2, 3, 2], 2, name)
        twins(case, activation=name).forward()
        twins(case, "linear" if name == "tanh" else "tanh", output_activation=name).forward()
    for hidden, output in (("relu", "softmax"), ("linear", "sigmoid"), ("tanh", "relu")):
        twins(integer_network(rng, [2, 3, 2], 2), hidden, "he", output).forward()
        twins(wide_ranging_network(rng), hidden, "he", output).forward()


@points(1.5)
def test_z_values(twins, rng):
    """z_values holds the last call's pre-activations"""
    for name in NAMES:
        pair = twins(network(rng, [2, 3, 2], 2, name), name)
        for X in (pair.X, inputs(rng, 2, 3)):
            observe(pair.theirs.forward, X)
            pair.ours.forward(X)
            pair.z_values()


@points(1.5)
def test_predict(learner, twins, rng):
    """predict gives the last layer's activations"""
    for sizes, output in (([2, 3, 2], "softmax"), ([2, 3, 1], "sigmoid"), ([2, 2], "linear")):
        pair = twins(network(rng, sizes, 1), "relu", "he", output)
        pair.predict()
        pair.predict(inputs(rng, 2, 3))
        pair.predict(inputs(rng, 2, 3) + 1)
    mnist = observe(learner.FeedforwardNetwork, [784, 256, 128, 10]).result
    expect_shape(observe(mnist.predict, rng.random((784, 10))).result, (10, 10))


@points(1)
def test_no_side_effects(learner, twins, rng):
    """two networks, used in turn and given new weights"""
    learner.FeedforwardNetwork([5, 2, 3])
    first = twins(network(rng, [2, 2, 2], 1), "relu", "he", "softmax")
    second = twins(network(rng, [2, 2, 2], 2, "tanh"), "tanh")
    for pair in (first, second, first):
        pair.forward()
    second.z_values("the other network's z_values")
    # Each method is once the first after new weights, so a stale result shows whose it is.
    for pair, methods in ((first, ("forward", "predict")), (second, ("predict", "forward"))):
        pair.replace(*network(rng, [2, 2, 2], 1)[1:])
        for name in methods:
            expect(getattr(pair.theirs, name)(pair.X), getattr(pair.ours, name)(pair.X))
        expect(pair.theirs.weights, pair.ours.weights, "weights")
        expect(pair.theirs.biases, pair.ours.biases, "biases")
