from networks import integer_network, network

from grader.suite import Compare, points

compare = Compare(part=["W", "b"].__getitem__)


def stack(rng, *sizes):
    _, weights, biases = network(rng, sizes, 1, "linear")
    # Uneven values, so that no product or sum comes out as 0 or as another's equal.
    return [W + rng.integers(1, 40, W.shape) / 1000 for W in weights], biases


@points(1)
def test_one_layer(learner, rng):
    """one layer is its own collapse"""
    for sizes in ((2, 3), (2, 2), (1, 1)):
        compare(learner.collapse_linear, *stack(rng, *sizes))


@points(3)
def test_two_layers(learner, rng):
    """two layers"""
    for sizes in ((2, 2, 2), (2, 3, 2), (3, 4, 2)):
        compare(learner.collapse_linear, *stack(rng, *sizes))


@points(3)
def test_deep(learner, rng):
    """three or more layers"""
    for sizes in ((2, 2, 2, 2), (3, 3, 3, 3, 3), (3, 5, 2, 4), (4, 3, 5, 3, 2, 4, 3, 2)):
        compare(learner.collapse_linear, *stack(rng, *sizes))


@points(1)
def test_one_neuron(learner, rng):
    """layers of one neuron"""
    for sizes in ((2, 3, 1), (3, 1, 2), (1, 3, 2), (1, 1, 1, 1)):
        compare(learner.collapse_linear, *stack(rng, *sizes))


@points(1)
def test_integers(learner, rng):
    """arrays of integers, alone or beside floats"""
    _, weights, biases = integer_network(rng, [2, 3, 3], 1)
    float_weights, float_biases = stack(rng, 2, 3, 3)
    compare(learner.collapse_linear, weights, biases)
    compare(learner.collapse_linear, weights, float_biases)
    compare(learner.collapse_linear, float_weights, biases)
    compare(learner.collapse_linear, [weights[0], float_weights[1]], [biases[0], float_biases[1]])
    compare(learner.collapse_linear, weights, [biases[0], float_biases[1]])


@points(1)
def test_no_side_effects(learner, rng):
    """several calls in a row"""
    for sizes in ((2, 2, 2), (2, 2, 2), (2, 3), (2, 3, 4, 2), (1, 1, 1)):
        compare.with_arguments(learner.collapse_linear, *stack(rng, *sizes))
