"""Counting the parameters of a fully connected network."""


def count_parameters(layer_sizes):
    """Return the number of weights plus biases.

    layer_sizes lists the neurons in each layer, the input first: [4, 5, 3] has 43 parameters.
    It has two or more entries, which may repeat and may be 1. Leave the list unchanged.
    """
    # YOUR CODE HERE
    raise NotImplementedError
