"""A layer in which each neuron has its own activation."""

import numpy as np

# Imports and helpers of your own can go here.


def mixed_layer(W, x, b, activations):
    """Return the layer's output, of shape (n_out, m).

    W is (n_out, n_in), x is (n_in, m) with a column for each example, and b is (n_out, 1).
    activations names one function for each row: "relu", "sigmoid", "tanh" or "linear", in any
    order, with repeats. Any size may be 1, and any array may hold integers. Don't round, and
    leave the arguments unchanged.
    """
    # YOUR CODE HERE
    raise NotImplementedError
