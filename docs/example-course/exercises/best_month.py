"""A script: `python best_month.py data/sales.csv` asks for a region, and prints its best month.

It asks with "Region? ". If the file has no such region, it exits with code 1.
"""

import csv
import sys
from pathlib import Path

# YOUR CODE HERE
