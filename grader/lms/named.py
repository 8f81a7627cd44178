"""Submissions that are named one by one, as the arguments of `grader run` are."""

import os
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from grader.course import Course
from grader.errors import UsageError
from grader.lms.handins import Cohort, HandIn, known_by
from grader.submissions import Submission, distinct_ids, read_submission
from grader.text import one_line


def named_cohort(paths: Sequence[Path], course: Course) -> Cohort:
    paths = distinct(paths)
    for path in paths:
        require(path)
    return Cohort(
        [
            HandIn(name, partial(_read, path, course, name), known_by(name))
            for path, name in zip(paths, distinct_ids(paths), strict=True)
        ]
    )


def distinct(paths: Sequence[Path]) -> list[Path]:
    return list({os.path.abspath(path): path for path in paths}.values())  # noqa: PTH100


def require(path: Path) -> None:
    if not os.path.exists(path):  # noqa: PTH110
        raise UsageError(one_line(f"{path} does not exist."))


def _read(path: Path, course: Course, name: str) -> Submission:
    submission = read_submission(path, course, name)
    files = (chunk.file for chunks in submission.modules.values() for chunk in chunks)
    if not any(re.search(r"\d(_| - )", file) for file in files):  # as every service's names have
        return submission
    from grader.lms.downloads import unless_a_download

    return unless_a_download(submission, course)
