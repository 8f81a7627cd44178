"""Whatever a download's files are called, each learner is read or refused, and nobody is lost."""

import re
import zipfile
from contextlib import suppress

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from grader.errors import UsageError
from grader.lms.downloads import open_download
from grader.lms.service import Clues
from grader.submissions import read_submission
from support import COURSE

PIECES = [
    "/",
    "/",
    "\\",
    "_",
    ".",
    "..",
    " ",
    "\n",
    "\x1b",
    "é",
    "名",
    "1",
    "22",
    "-1",
    " (1)",
    "C:",
]
PIECES += ["he", "He", "exercises", "answers", ".py", ".toml", ".zip", ".ipynb", ".txt", "__MACOSX"]
PIECES += ["ada_1_2_", "_LATE_", "_7_assignsubmission_file", "_attempt_2025-01-10-08-00-00_"]
PIECES += ["submission_1", "submission_metadata.yml", "1-22 - Ada - Sep 4, 2024 926 PM", " - "]
names = st.lists(
    st.lists(st.sampled_from(PIECES), min_size=1, max_size=7).map("".join), unique=True
)
# Canvas puts no folders in its download.
flat_names = names.map(lambda files: {re.sub(r"[/\\]", "_", name) for name in files}).map(sorted)
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=300)


@pytest.fixture(scope="module")
def zipped(tmp_path_factory):
    def write(files):
        path = tmp_path_factory.getbasetemp() / "names.zip"
        with zipfile.ZipFile(path, "w") as archive:
            for name in files:
                archive.writestr(name, "def he_init(): pass")
        return path

    return write


def assert_read_or_refused(submission):
    assert bool(submission.unreadable) != bool(submission.modules or submission.answers)
    said = [submission.id, submission.unreadable or "", *submission.notes]
    assert all(text.isprintable() for text in said)


@seeded
@given(names)
def test_one_submission(zipped, files):
    assert_read_or_refused(read_submission(zipped(files), COURSE, "ada"))


@seeded
@given(names)
def test_a_class(zipped, files):
    with suppress(UsageError), open_download(zipped(files), Clues(COURSE)) as cohort:
        assert len({entry.id for entry in cohort.handins}) == len(cohort.handins)
        for entry in cohort.handins:
            assert_read_or_refused(entry.read())


@seeded
@given(flat_names)
@example(["/../../he.py"])
@example(["_7_assignsubmission_file", "a_assignsubmission_file_b", "\n_assignsubmission_file"])
def test_no_name_that_one_learner_picks_keeps_another_from_being_marked(zipped, files):
    download = zipped(
        [*(f"eve_900_4_{name}" for name in files), "yan_902_6_he.py", "zoe_901_5_he.py"]
    )
    with open_download(download, Clues(COURSE)) as cohort:
        (zoe,) = (entry for entry in cohort.handins if entry.id == "zoe_901")
        assert "he" in zoe.read().modules
