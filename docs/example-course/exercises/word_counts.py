def count_words(text):
    """Return a dict from each word, in lower case, to how often it occurs."""
    # YOUR CODE HERE
    raise NotImplementedError


def most_common(counts):
    """Return the most common word, the first alphabetically in a tie. ValueError if none."""
    # YOUR CODE HERE
    raise NotImplementedError
