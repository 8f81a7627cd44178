"""A feed-forward network as a class."""

import numpy as np


### BEGIN SOLUTION
def _draw(n_in, n_out, method):
    variance = {"he": 2 / n_in, "xavier": 1 / n_in, "random": 0.01**2}[method]
    return np.random.normal(0, np.sqrt(variance), (n_out, n_in))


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


class FeedforwardNetwork:
    """The rules of `initialize` and `forward` hold here too.

    No method changes its arguments, and two networks share nothing.
    """

    def __init__(self, layer_sizes, activation="relu", init_method="he", output_activation=None):
        """Set self.weights and self.biases, as initialize_network makes them.

        A caller may replace either list at any time, with arrays of the same shapes.
        """
        ### BEGIN SOLUTION
        self.activation = activation
        self.output_activation = output_activation
        self.weights, self.biases = [], []
        for layer in range(1, len(layer_sizes)):
            n_in, n_out = layer_sizes[layer - 1], layer_sizes[layer]
            self.weights.append(_draw(n_in, n_out, init_method))
            self.biases.append(np.zeros((n_out, 1)))
        ### END SOLUTION

    def forward(self, X):
        """Return [a0, a1, ..., aL], and leave this call's [z1, ..., zL] in self.z_values."""
        ### BEGIN SOLUTION
        outputs, self.z_values = [X], []
        for layer, (W, b) in enumerate(zip(self.weights, self.biases, strict=True)):
            is_last = layer == len(self.weights) - 1
            name = (self.output_activation or self.activation) if is_last else self.activation
            z = W @ outputs[-1] + b
            self.z_values.append(z)
            outputs.append(_activate(name, z))
        return outputs
        ### END SOLUTION

    def predict(self, X):
        """Return the last layer's activations for X."""
        ### BEGIN SOLUTION
        return self.forward(X)[-1]
        ### END SOLUTION
