"""A script: `python best_month.py data/sales.csv` asks for a region, and prints its best month.

It asks with "Region? ". If the file has no such region, it exits with code 1.
"""

import csv
import sys
from pathlib import Path

### BEGIN SOLUTION
region = input("Region? ")
with Path(sys.argv[1]).open() as file:
    rows = [row for row in csv.DictReader(file) if row["region"] == region]
if not rows:
    sys.exit(f"There is no region {region}.")
print(max(rows, key=lambda row: int(row["sales"]))["month"])
### END SOLUTION
