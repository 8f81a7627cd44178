"""Starting weights and biases for a whole network."""

import numpy as np


### BEGIN SOLUTION
def _draw(n_in, n_out, method):
    variance = {"he": 2 / n_in, "xavier": 1 / n_in, "random": 0.01**2}[method]
    return np.random.normal(0, np.sqrt(variance), (n_out, n_in))


### END SOLUTION


def initialize_network(layer_sizes, init_method="he"):
    """Return (weights, biases): two lists, with one array for each layer after the input.

    A weight matrix is (n_out, n_in), and a bias is an (n_out, 1) column of zeros.
    init_method is "he" or "xavier", as in those exercises, or "random": normal draws with mean 0
    and standard deviation 0.01. Every layer and every call gets fresh draws.

    layer_sizes has two or more entries, which may repeat and may be 1. Leave it unchanged.
    """
    ### BEGIN SOLUTION
    weights, biases = [], []
    for layer in range(1, len(layer_sizes)):
        n_in, n_out = layer_sizes[layer - 1], layer_sizes[layer]
        weights.append(_draw(n_in, n_out, init_method))
        biases.append(np.zeros((n_out, 1)))
    return weights, biases
    ### END SOLUTION
