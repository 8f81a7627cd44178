"""A layer in which each neuron has its own activation."""

import numpy as np

### BEGIN SOLUTION
_FUNCTIONS = {
    "relu": lambda z: np.maximum(z, 0.0),
    "sigmoid": lambda z: 1 / (1 + np.exp(-z)),
    "tanh": np.tanh,
    "linear": lambda z: z,
}
### END SOLUTION


def mixed_layer(W, x, b, activations):
    """Return the layer's output, of shape (n_out, m).

    W is (n_out, n_in), x is (n_in, m) with a column for each example, and b is (n_out, 1).
    activations names one function for each row: "relu", "sigmoid", "tanh" or "linear", in any
    order, with repeats. Any size may be 1, and any array may hold integers. Don't round, and
    leave the arguments unchanged.
    """
    ### BEGIN SOLUTION
    z = W @ x + b
    a = np.zeros(z.shape)
    for row, name in enumerate(activations):
        a[row] = _FUNCTIONS[name](z[row])
    return a
    ### END SOLUTION
