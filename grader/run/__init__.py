"""`grader run`. `command` goes from the `request` to its `cohort`, and on to the `report`.

Marking one submission must start quickly, so what only a class needs is imported on use.
"""
