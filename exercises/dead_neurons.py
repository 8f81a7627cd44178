"""Finding the neurons that never fire."""

import numpy as np


def dead_neurons(activations):
    """Return, for each hidden layer, the list of its dead neurons.

    activations is forward's list [a0, ..., aL]: a row for each neuron, a column for each example.
    The input and the output are not hidden, so with L = 1 the result is [].

    A neuron is dead if it is exactly 0 for every example: negative or tiny is not 0. Give its
    0-based index, in ascending order, and [] for a layer with none. Leave the arguments unchanged.
    """
    # YOUR CODE HERE
    raise NotImplementedError
