"""The forward pass: from the input, layer by layer, to the output."""

import numpy as np


### BEGIN SOLUTION
def _activate(name, z):
    if name == "relu":
        return np.maximum(z, 0.0)
    if name == "sigmoid":
        return 1 / (1 + np.exp(-z))
    if name == "tanh":
        return np.tanh(z)
    if name == "softmax":
        powers = np.exp(z - z.max(axis=0))
        return powers / powers.sum(axis=0)
    return z


### END SOLUTION


def forward(X, weights, biases, activation="relu", output_activation=None):
    """Return the list [a0, a1, ..., aL] of every layer's activations, where a0 is X.

    X is (n_0, m), with a column for each example. weights and biases are lists with one array for
    each of the L >= 1 layers. Any size may be 1, and any array may hold integers.

    Hidden layers use `activation`. The last uses `output_activation`, or `activation` where that
    is None. Either may be "relu", "sigmoid", "tanh", "softmax" (over each column) or "linear".

    Don't round, leave the arguments unchanged, and keep nothing from one call to the next.
    """
    ### BEGIN SOLUTION
    outputs = [X]
    for layer, (W, b) in enumerate(zip(weights, biases, strict=True)):
        is_last = layer == len(weights) - 1
        name = (output_activation or activation) if is_last else activation
        z = W @ outputs[-1] + b
        outputs.append(_activate(name, z))
    return outputs
    ### END SOLUTION
