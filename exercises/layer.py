"""What one layer computes before its activation."""

import numpy as np


def pre_activation(W, a, b):
    """Return z, of shape (n_out, m).

    W is (n_out, n_in), a is (n_in, m) with a column for each example, and b is (n_out, 1).
    Any of these sizes may be 1, and any array may hold integers. Don't round, and leave the
    arguments unchanged.
    """
    # YOUR CODE HERE
    raise NotImplementedError
