"""Starting weights and biases for a whole network."""

import numpy as np


# Imports and helpers of your own can go here.


def initialize_network(layer_sizes, init_method="he"):
    """Return (weights, biases): two lists, with one array for each layer after the input.

    A weight matrix is (n_out, n_in), and a bias is an (n_out, 1) column of zeros.
    init_method is "he" or "xavier", as in those exercises, or "random": normal draws with mean 0
    and standard deviation 0.01. Every layer and every call gets fresh draws.

    layer_sizes has two or more entries, which may repeat and may be 1. Leave it unchanged.
    """
    # YOUR CODE HERE
    raise NotImplementedError
