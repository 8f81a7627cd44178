"""The shapes of W, b and z in each layer."""


def layer_shapes(layer_sizes, batch_size):
    """Return a list with one dict for each layer that has weights.

    Each dict has the keys "W", "b" and "z", and each value is a shape: (rows, columns).
    Examples are columns. layer_sizes has two or more entries, the input first, which may repeat
    and may be 1. Leave the list unchanged.
    """
    # YOUR CODE HERE
    raise NotImplementedError
