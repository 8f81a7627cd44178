"""Which way the links of a network point, and how many there are."""

import numpy as np


def is_feedforward(W, layer_of):
    """Return True if every link leads to a later layer, and False otherwise.

    W[i, j] is the weight from neuron j into neuron i. Any weight but exactly 0 is a link, be it
    negative or tiny. layer_of[i] is neuron i's layer, and the neurons may come in any order.
    Links may skip ahead and may be missing. Leave the arguments unchanged.
    """
    # YOUR CODE HERE
    raise NotImplementedError


def connectivity(weights):
    """Return the percentage (0 to 100, unrounded) of all entries that are not exactly 0.

    weights is a list of one or more matrices, one for each layer. Leave it unchanged.
    """
    # YOUR CODE HERE
    raise NotImplementedError
