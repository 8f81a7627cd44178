"""He initialization, for ReLU layers."""

import numpy as np


def he_init(n_in, n_out):
    """Return an (n_out, n_in) matrix of random weights.

    Each entry is a fresh, independent draw, normal or uniform, with mean 0 and variance 2 / n_in,
    for all sizes down to 1. Two calls give different numbers, so don't seed in here. Don't round.
    """
    # YOUR CODE HERE
    raise NotImplementedError
