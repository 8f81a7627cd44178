import initializers as weights

from grader.suite import points


@points(1)
def test_shape(learner, rng):
    """the shape is (n_out, n_in)"""
    weights.expect_shapes(learner.he_init, rng)


@points(3)
def test_variance(learner, rng):
    """mean 0 and variance 2/n_in"""
    sample = weights.expect_variance(learner.he_init, "he", *weights.ordinary_sizes(rng))
    weights.expect_normal_or_uniform(sample)


@points(2)
def test_few_inputs(learner):
    """the variance with few inputs and many outputs"""
    weights.expect_variance(learner.he_init, "he", 2, 1500)
    weights.expect_variance(learner.he_init, "he", 1, 3000)


@points(2)
def test_few_outputs(learner):
    """the variance with many inputs and one output"""
    weights.expect_variance(learner.he_init, "he", 3000, 1)


@points(2)
def test_independent(learner):
    """draws across entries and calls"""
    weights.expect_fresh(learner.he_init)
