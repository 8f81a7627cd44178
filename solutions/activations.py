"""Four activation functions.

In each, z is a 2-D array of floats or integers, with a column for each example. Return an array
of the same shape, unrounded, and leave z unchanged. The result must stay finite and right for
entries up to ±10,000.
"""

import numpy as np


def relu(z):
    """Return max(0, z), entry by entry."""
    ### BEGIN SOLUTION
    return np.maximum(z, 0.0)
    ### END SOLUTION


def sigmoid(z):
    """Return 1 / (1 + exp(-z)), entry by entry."""
    ### BEGIN SOLUTION
    small = np.exp(-np.abs(z))  # at most 1, so it can't overflow
    return np.where(z >= 0, 1, small) / (1 + small)
    ### END SOLUTION


def tanh(z):
    """Return the hyperbolic tangent of z, entry by entry."""
    ### BEGIN SOLUTION
    return np.tanh(z)
    ### END SOLUTION


def softmax(z):
    """Return exp(z) scaled so that each column sums to 1.

    One column may be near 10,000 while another is near -10,000.
    """
    ### BEGIN SOLUTION
    shifted = z - z.max(axis=0, keepdims=True)  # a column's shares don't change
    powers = np.exp(shifted)
    return powers / powers.sum(axis=0, keepdims=True)
    ### END SOLUTION
