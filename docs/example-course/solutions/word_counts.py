def count_words(text):
    """Return a dict from each word, in lower case, to how often it occurs."""
    ### BEGIN SOLUTION
    counts = {}
    for word in text.lower().split():
        counts[word] = counts.get(word, 0) + 1
    return counts
    ### END SOLUTION


def most_common(counts):
    """Return the most common word, the first alphabetically in a tie. ValueError if none."""
    ### BEGIN SOLUTION
    return max(sorted(counts), key=counts.get)
    ### END SOLUTION
