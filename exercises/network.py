"""A feed-forward network as a class."""

import numpy as np


# Imports and helpers of your own can go here.


class FeedforwardNetwork:
    """The rules of `initialize` and `forward` hold here too.

    No method changes its arguments, and two networks share nothing.
    """

    def __init__(self, layer_sizes, activation="relu", init_method="he", output_activation=None):
        """Set self.weights and self.biases, as initialize_network makes them.

        A caller may replace either list at any time, with arrays of the same shapes.
        """
        # YOUR CODE HERE
        raise NotImplementedError

    def forward(self, X):
        """Return [a0, a1, ..., aL], and leave this call's [z1, ..., zL] in self.z_values."""
        # YOUR CODE HERE
        raise NotImplementedError

    def predict(self, X):
        """Return the last layer's activations for X."""
        # YOUR CODE HERE
        raise NotImplementedError
