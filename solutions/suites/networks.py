"""Networks for the suites to call with, built so that no mistake can hide by chance."""

from itertools import pairwise

import numpy as np

NAMES = ["relu", "sigmoid", "tanh", "softmax", "linear"]
_FUNCTIONS = {
    "relu": lambda z: np.maximum(z, 0),
    "sigmoid": lambda z: 1 / (1 + np.exp(-z)),
    "tanh": np.tanh,
    "softmax": lambda z: np.exp(z) / np.exp(z).sum(axis=0),
    "linear": lambda z: z,
}
_TENTHS = np.array([n / 10 for n in range(-9, 10) if abs(n) > 1])
_WHOLE = np.array([-3, -2, -1, 1, 2, 3])

WORKED_EXAMPLE = (
    np.array([[0.5], [0.8]]),
    [np.array([[0.1, 0.3], [0.2, 0.4], [0.3, 0.5]]), np.array([[0.4, 0.5, 0.6]])],
    [np.array([[0.1], [0.2], [0.3]]), np.array([[0.1]])],
)


def tenths(rng, *shape):
    """Numbers that one can multiply by hand, none of them near 0."""
    return _TENTHS[(rng.random(shape) * len(_TENTHS)).astype(int)]


def whole(rng, *shape):
    return _WHOLE[(rng.random(shape) * len(_WHOLE)).astype(int)]


def inputs(rng, size, batch):
    """Examples that differ from each other, with a negative entry, and not all in tenths."""
    X = tenths(rng, size, batch) + 0.03
    X[0] = -0.47 + 0.21 * (np.arange(batch) % 7)
    return X


def layer(rng, a, size):
    """W, b and z. In the first example z's signs alternate, so that any activation shows."""
    W = tenths(rng, size, len(a))
    W[0, -1] += 0.05  # never symmetric
    product = W @ a
    target = 0.4 + 0.3 * (np.arange(size) % 3) + rng.random(size) / 5
    target[1::2] *= -1
    b = (target[:, None] - product[:, :1]).round(1) + (np.arange(size)[:, None] % 9 + 1) / 100
    return W, b, product + b


def network(rng, sizes, batch, activation="relu"):
    """X, weights and biases, with every |z| well below 30."""
    a = X = inputs(rng, sizes[0], batch)
    weights, biases = [], []
    for size in sizes[1:]:
        W, b, z = layer(rng, a, size)
        weights.append(W)
        biases.append(b)
        a = _FUNCTIONS[activation](z)
    return X, weights, biases


def integer_network(rng, sizes, batch):
    """All of integer type. Each layer's first z is 1 or 2 and its second is negative."""
    a = X = whole(rng, sizes[0], 1).clip(-1, 1).repeat(batch, axis=1)
    X[0] = np.resize([-1, 1, 0], batch)
    weights, biases = [], []
    for n_in, size in pairwise(sizes):
        W = whole(rng, size, n_in).clip(-1, 1)
        b = np.resize([2, -1, 1], (size, 1)) - W @ a[:, :1]
        weights.append(W)
        biases.append(b)
        a = np.maximum(W @ a + b, 0)
    return X, weights, biases


def wide_ranging_network(rng):
    """One whose z reach ±28, in values that float32 holds exactly."""
    X = np.array([[7.0, -7.0, 3.0, 1.75], [0.5, 0.25, -0.5, 1.0]])
    W = np.array([[3.5, 1.0], [-3.5, 0.5], [3.25, 2.0]])
    return X, [W, np.eye(3)[[1, 2, 0]] * 0.75], [rng.integers(1, 9, (3, 1)) / 4, np.ones((3, 1))]


def summary(X, weights, *_, **__):
    sizes = " → ".join(str(n) for n in (len(X), *map(len, weights)))
    return f"{sizes}, {'one example' if X.shape[1] == 1 else f'{X.shape[1]} examples'}"


def superscript(symbol, number):
    return f"{symbol}⁽{str(number).translate(str.maketrans('0123456789', '⁰¹²³⁴⁵⁶⁷⁸⁹'))}⁾"
