import io

import pandas as pd


def total_by_region(csv_text):
    """Return a dict from each region to the sum of its sales. Columns: region, sales."""
    # YOUR CODE HERE
    raise NotImplementedError
