import pytest

from grader.suite import compare, points


@points(4)
def test_lists(learner, rng):
    """lists of any length"""
    compare(learner.average, [1, 2])
    for length in (1, 3, 20):
        compare(learner.average, rng.integers(-50, 50, length).tolist())


@points(1)
def test_empty(learner):
    """an empty list raises ValueError"""
    with pytest.raises(ValueError):
        learner.average([])
