from networks import inputs, integer_network, layer, wide_ranging_network

from grader.suite import compare, points

NAMES = ["relu", "sigmoid", "tanh", "linear"]


def case(rng, n_in, names, batch):
    x = inputs(rng, n_in, batch)
    W, b, _ = layer(rng, x, len(names))
    return W, x, b, names


def rotations():
    """Each name meets a positive z and a negative one."""
    return [NAMES[start:] + NAMES[:start] for start in (3, 0, 1, 2)]


@points(2)
def test_one_activation(learner, rng):
    """the same activation for every neuron"""
    for name in NAMES:
        compare(learner.mixed_layer, *case(rng, 3, [name, name], 1))


@points(2)
def test_one_example(learner, rng):
    """a different activation for each neuron"""
    for names in rotations():
        compare(learner.mixed_layer, *case(rng, 2, names, 1))


@points(2)
def test_batch(learner, rng):
    """batches, square or not"""
    for names, batch in zip(rotations(), (4, 2, 7, 40), strict=True):
        compare(learner.mixed_layer, *case(rng, 2, names, batch))


@points(1.5)
def test_repeats(learner, rng):
    """names that repeat, and layers of one neuron"""
    compare(learner.mixed_layer, *case(rng, 3, ["tanh", "relu", "tanh"], 2))
    compare(learner.mixed_layer, *case(rng, 5, [*NAMES, "tanh", *NAMES], 3))
    for name in NAMES:
        compare(learner.mixed_layer, *case(rng, 1, [name], 3))
    compare(learner.mixed_layer, *case(rng, 2, ["sigmoid"], 1))


@points(1)
def test_integers(learner, rng):
    """arrays of integers"""
    x, (W,), (b,) = integer_network(rng, [2, 4], 3)
    for names in rotations():
        compare(learner.mixed_layer, W, x, b, names)
    compare(learner.mixed_layer, W, x, b + 0.25, NAMES)
    compare(learner.mixed_layer, W * 0.55, x, b, NAMES)


@points(0.5)
def test_large_z(learner, rng):
    """pre-activations up to ±30"""
    x, (W, _), (b, _) = wide_ranging_network(rng)
    for name in NAMES:
        compare(learner.mixed_layer, W, x, b, [name] * 3)


@points(1)
def test_no_side_effects(learner, rng):
    """several calls in a row"""
    for names, batch in zip(rotations(), (1, 1, 4, 4), strict=True):
        compare.with_arguments(learner.mixed_layer, *case(rng, 4, names, batch))
