import io

import pandas as pd


def total_by_region(csv_text):
    """Return a dict from each region to the sum of its sales. Columns: region, sales."""
    ### BEGIN SOLUTION
    table = pd.read_csv(io.StringIO(csv_text))
    return table.groupby("region")["sales"].sum().to_dict()
    ### END SOLUTION
