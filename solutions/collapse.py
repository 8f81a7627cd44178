"""Without activations, any stack of layers is a single layer."""

import numpy as np


def collapse_linear(weights, biases):
    """Return the one (W, b) for which W @ x + b equals the whole stack, all activations linear.

    weights and biases are lists with one array for each of the L >= 1 layers. W is (n_L, n_0) and
    b is (n_L, 1). Any size may be 1, and any array may hold integers. Don't round, and leave the
    arguments unchanged.
    """
    ### BEGIN SOLUTION
    W, b = weights[0], biases[0]
    for layer in range(1, len(weights)):
        W = np.matmul(weights[layer], W)
        b = np.matmul(weights[layer], b) + biases[layer]
    return W, b
    ### END SOLUTION
