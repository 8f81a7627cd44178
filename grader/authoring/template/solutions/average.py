def average(numbers):
    """Return the mean of a list of numbers. Raise ValueError if it is empty."""
    ### BEGIN SOLUTION
    if not numbers:
        raise ValueError("an empty list has no average")
    return sum(numbers) / len(numbers)
    ### END SOLUTION
