"""What the suites of he, xavier, initialize and network ask of random weights.

Sizes are 2 or less, or 36 or more. A usual slip, such as n_in + 1, is then either plainly off or
too small to find, and never costs a mark on one seed but not on another.
"""

from itertools import pairwise

import numpy as np
from networks import superscript

from grader.suite import (
    expect_distribution,
    expect_independent,
    expect_shape,
    fail,
    kind_of,
    repeat,
)

VARIANCES = {
    "he": lambda n_in, n_out: [2 / n_in],
    "xavier": lambda n_in, n_out: [1 / n_in, 2 / (n_in + n_out)],
    "random": lambda n_in, n_out: [0.01**2],
}


def matrix(init, n_in, n_out):
    return expect_shape(init(n_in, n_out), (n_out, n_in))


def matrices(init, n_in, n_out, times):
    return [expect_shape(one, (n_out, n_in)) for one in repeat(init, n_in, n_out, times=times)]


def ordinary_sizes(rng):
    return int(rng.integers(105, 115)), int(rng.integers(36, 39))


def expect_shapes(init, rng):
    for n_in, n_out in [(3, 2), (2, 5), (1, 4), (4, 1), (1, 1), (7, int(rng.integers(8, 20)))]:
        matrix(init, n_in, n_out)


def expect_variance(init, method, n_in, n_out, margin=0.09):
    return expect_distribution(
        lambda: matrices(init, n_in, n_out, 3),
        variance=VARIANCES[method](n_in, n_out),
        margin=margin,
        batched=True,
    )


def expect_normal_or_uniform(sample):
    # The fourth moment is 3 for a normal distribution and 1.8 for a uniform one.
    squares = sample.values**2
    if not 1.5 < np.mean(squares**2) / np.mean(squares) ** 2 < 4.5:
        fail("The variance is right, but the draws are neither normal nor uniform.")


def expect_fresh(init):
    expect_independent(matrices(init, 48, 48, 3))
    singles = expect_shape(repeat(init, 1, 1, times=30), (30, 1, 1), "30 results together")
    if not np.isfinite(singles).all() or len(set(np.abs(singles).flat)) < 25:
        fail(
            "30 calls for a single weight should give 30 different numbers, but do not.",
            advice="Each entry must be a plain, fresh draw: don't seed, and don't re-centre or "
            "rescale the matrix by its own statistics.",
        )


def expect_one_formula(formulas):
    """`formulas` holds, for each shape, which of Xavier's two variances was found."""
    if len(set(formulas)) > 1:
        fail(
            "Some results have variance 1/n_in, and others 2/(n_in + n_out).",
            advice="Both formulas are Xavier's, but keep to one of them for every size.",
        )


def expect_parameters(weights, biases, sizes):
    """Check how many there are, and their shapes. Gives both lists as arrays."""
    shapes = {"W": [(n, m) for m, n in pairwise(sizes)], "b": [(n, 1) for n in sizes[1:]]}
    for name, found in (("weights", weights), ("biases", biases)):
        is_list = isinstance(found, list | tuple) or np.ndim(found) == 3
        if not is_list or len(found) != len(sizes) - 1:
            arrays = "1 array" if len(sizes) == 2 else f"{len(sizes) - 1} arrays"
            fail(f"{name} should be a list of {arrays}, but is {kind_of(found)}")
    return [
        [
            expect_shape(array, shape, superscript(symbol, number))
            for number, (array, shape) in enumerate(zip(found, shapes[symbol], strict=True), 1)
        ]
        for symbol, found in (("W", weights), ("b", biases))
    ]


def expect_zero(biases):
    for number, b in enumerate(biases, start=1):
        if b.any():
            fail(
                f"{superscript('b', number)} should be all 0, but is not",
                advice="The biases are not zero: they should be, and only the weights random.",
            )


def expect_method(draw_weights, method, rng):
    """`draw_weights(sizes)` gives a fresh network's weight matrices."""
    formulas = []
    # n_in is 5 times n_out, so that taking n_out is not mistaken for a wrong factor of 2, 4 or 6.
    for sizes in ([int(rng.integers(178, 186)), 36, 120], [2, 1500, 2]):
        for index, (n_in, n_out) in enumerate(pairwise(sizes)):
            allowed = VARIANCES[method](n_in, n_out)
            sample = expect_distribution(
                lambda sizes=sizes, index=index: draw_weights(sizes)[index],
                variance=allowed,
                name=f"the entries of {superscript('W', index + 1)}",
            )
            expect_normal_or_uniform(sample)
            formulas.append(allowed.index(sample.variance))
            if method == "random" and np.abs(sample.values).max() < 0.02:
                fail(
                    "No weight lies two standard deviations from 0, as 1 in 22 should.",
                    advice='"random" should draw from a normal distribution, not a uniform one.',
                )
    expect_one_formula(formulas)


def expect_fresh_layers(draw_weights):
    first, second = draw_weights([48, 48, 48]), draw_weights([48, 48, 48])
    expect_independent([first[0], second[0]], name="the weights")
    expect_independent(first, name="the weights", between="layers")
