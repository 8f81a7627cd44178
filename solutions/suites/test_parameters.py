from grader.suite import compare, expect, observe, points


@points(2)
def test_worked_example(learner):
    """4 → 5 → 3 has 43 parameters"""
    expect(observe(learner.count_parameters, [4, 5, 3]).result, 43)


@points(1)
def test_mnist(learner):
    """784 → 256 → 128 → 10"""
    expect(observe(learner.count_parameters, [784, 256, 128, 10]).result, 235_146)


@points(2)
def test_one_layer(learner, rng):
    """a single layer of weights"""
    for sizes in ([3, 2], [2, 7], [1, 1], [int(rng.integers(20, 40)), int(rng.integers(5, 15))]):
        compare(learner.count_parameters, sizes)


@points(2)
def test_deep(learner, rng):
    """deep networks"""
    for depth in (4, 5, 7, 12):
        compare(learner.count_parameters, (rng.permutation(90)[:depth] + 2).tolist())


@points(2)
def test_repeated_sizes(learner, rng):
    """sizes that repeat, and layers of one neuron"""
    n = int(rng.integers(8, 30))
    for sizes in ([3, 3, 3], [2, 5, 3, 5, 4], [4, 1, 4], [n, 2, n, n, 1, 1, 7], [3, 4, 3, 4, 3]):
        compare(learner.count_parameters, sizes)


@points(1)
def test_no_side_effects(learner, rng):
    """several calls in a row"""
    for sizes in ([5, 2, 3], [6, 2], [5, 2, 3], (rng.permutation(9)[:5] + 2).tolist()):
        compare.with_arguments(learner.count_parameters, sizes)
