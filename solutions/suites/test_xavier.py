import initializers as weights

from grader.suite import expect_distribution, expect_shape, points, repeat


@points(1)
def test_shape(learner, rng):
    """the shape is (n_out, n_in)"""
    weights.expect_shapes(learner.xavier_init, rng)


@points(3)
def test_variance(learner, rng):
    """mean 0 and variance 1/n_in or 2/(n_in + n_out)"""
    sample = weights.expect_variance(learner.xavier_init, "xavier", *weights.ordinary_sizes(rng))
    weights.expect_normal_or_uniform(sample)


@points(2)
def test_few_inputs(learner):
    """the variance with few inputs and many outputs"""
    weights.expect_variance(learner.xavier_init, "xavier", 2, 1500)
    weights.expect_variance(learner.xavier_init, "xavier", 1, 3000)


@points(1)
def test_few_outputs(learner):
    """the variance with many inputs and one output"""
    weights.expect_variance(learner.xavier_init, "xavier", 3000, 1)


@points(2)
def test_independent(learner):
    """draws across entries and calls"""
    weights.expect_fresh(learner.xavier_init)


@points(1)
def test_one_formula(learner):
    """the variance across sizes"""
    init, formulas = learner.xavier_init, []
    for sizes in ((100, 8), (36, 100)):
        variance = weights.expect_variance(init, "xavier", *sizes, margin=0.3).variance
        formulas.append(weights.VARIANCES["xavier"](*sizes).index(variance))
    # Here the two formulas lie 25 times apart, so that each call shows which it used.
    formulas += [int(W.var() < 0.1) for W in weights.matrices(init, 2, 100, 24)]
    weights.expect_one_formula(formulas)
    if formulas[0] == 1:  # an extra term in n_in + n_out shows only where both are small
        expect_distribution(
            lambda: expect_shape(repeat(init, 1, 1, times=200), (200, 1, 1), "200 results"),
            variance=1.0,
            margin=0.33,
        )
