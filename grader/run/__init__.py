"""`grader run`, from a folder or an LMS download to marks, reports and an exit code."""
