"""The forward pass: from the input, layer by layer, to the output."""

import numpy as np


# Imports and helpers of your own can go here.


def forward(X, weights, biases, activation="relu", output_activation=None):
    """Return the list [a0, a1, ..., aL] of every layer's activations, where a0 is X.

    X is (n_0, m), with a column for each example. weights and biases are lists with one array for
    each of the L >= 1 layers. Any size may be 1, and any array may hold integers.

    Hidden layers use `activation`. The last uses `output_activation`, or `activation` where that
    is None. Either may be "relu", "sigmoid", "tanh", "softmax" (over each column) or "linear".

    Don't round, leave the arguments unchanged, and keep nothing from one call to the next.
    """
    # YOUR CODE HERE
    raise NotImplementedError
