import pytest

from grader.suite import expect, observe, points


@pytest.fixture
def check(learner, reference):
    def one_case(sizes, batch, watch=False):
        function = learner.layer_shapes
        got = function(sizes, batch) if watch else observe(function, sizes, batch).result
        if isinstance(got, list | tuple):
            got = [_without_extras(layer) for layer in got]
        expect(got, reference.layer_shapes(sizes, batch))

    return one_case


def _without_extras(layer):
    if isinstance(layer, dict) and layer.keys() >= {"W", "b", "z"}:
        return {key: layer[key] for key in "Wbz"}
    return layer


@points(2)
def test_one_example(check):
    """one example"""
    check([4, 5, 3], 1)
    check([3, 2], 1)


@points(3)
def test_batch(check, rng):
    """a batch of examples"""
    check([3, 5], 100)
    check([4, 5, 3], int(rng.integers(6, 50)))
    check([784, 256, 128, 10], 10)


@points(2)
def test_deep(check, rng):
    """deep networks"""
    for depth in (4, 6, 11):
        check((rng.permutation(60)[:depth] + 2).tolist(), int(rng.integers(64, 99)))


@points(2)
def test_repeated_sizes(check, rng):
    """sizes that repeat, and layers of one neuron"""
    n = int(rng.integers(8, 30))
    for sizes in ([3, 3, 3], [2, 5, 3, 5, 4], [1, 1], [n, 2, n, n, 1, 1, 7]):
        check(sizes, 6)


@points(1)
def test_no_side_effects(check):
    """several calls in a row"""
    for sizes, batch in (([5, 2, 3], 4), ([6, 2], 3), ([5, 2, 3], 7)):
        check(sizes, batch, watch=True)
