def count_parameters(sizes):
    return sum(sizes[i] * (sizes[i - 1] + 1) for i in range(1, len(sizes)))
