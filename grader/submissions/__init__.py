"""Turns a folder, zip or file into a `Submission`. Nothing here runs its code."""

from grader.submissions.naming import distinct_ids
from grader.submissions.reading import read_submission
from grader.submissions.submission import Submission, Unreadable

__all__ = ["Submission", "Unreadable", "distinct_ids", "read_submission"]
