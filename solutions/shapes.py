"""The shapes of W, b and z in each layer."""


def layer_shapes(layer_sizes, batch_size):
    """Return a list with one dict for each layer that has weights.

    Each dict has the keys "W", "b" and "z", and each value is a shape: (rows, columns).
    Examples are columns. layer_sizes has two or more entries, the input first, which may repeat
    and may be 1. Leave the list unchanged.
    """
    ### BEGIN SOLUTION
    shapes = []
    for layer in range(1, len(layer_sizes)):
        n_in, n_out = layer_sizes[layer - 1], layer_sizes[layer]
        shapes.append({"W": (n_out, n_in), "b": (n_out, 1), "z": (n_out, batch_size)})
    return shapes
    ### END SOLUTION
