def layer_shapes(layer_sizes, batch_size):
    return []
