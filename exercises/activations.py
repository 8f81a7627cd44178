"""Four activation functions.

In each, z is a 2-D array of floats or integers, with a column for each example. Return an array
of the same shape, unrounded, and leave z unchanged. The result must stay finite and right for
entries up to ±10,000.
"""

import numpy as np


def relu(z):
    """Return max(0, z), entry by entry."""
    # YOUR CODE HERE
    raise NotImplementedError


def sigmoid(z):
    """Return 1 / (1 + exp(-z)), entry by entry."""
    # YOUR CODE HERE
    raise NotImplementedError


def tanh(z):
    """Return the hyperbolic tangent of z, entry by entry."""
    # YOUR CODE HERE
    raise NotImplementedError


def softmax(z):
    """Return exp(z) scaled so that each column sums to 1.

    One column may be near 10,000 while another is near -10,000.
    """
    # YOUR CODE HERE
    raise NotImplementedError
