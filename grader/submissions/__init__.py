"""Turns a folder, archive or file into a `Submission`. Nothing here runs its code.

`contents` opens the files and sorts them, `choosing` picks each item's work from among them, and
`reading` puts the two together.
"""

from grader.submissions.files import MAX_SOURCE_BYTES, own_files
from grader.submissions.names import distinct_ids, is_archive, may_be_work, role_of, stem_of
from grader.submissions.reading import from_files, read_files, read_submission, unreadable
from grader.submissions.stubs import is_stub, is_untouched
from grader.submissions.submission import Submission, Unreadable

__all__ = [
    "MAX_SOURCE_BYTES",
    "Submission",
    "Unreadable",
    "distinct_ids",
    "from_files",
    "is_archive",
    "is_stub",
    "is_untouched",
    "may_be_work",
    "own_files",
    "read_files",
    "read_submission",
    "role_of",
    "stem_of",
    "unreadable",
]
