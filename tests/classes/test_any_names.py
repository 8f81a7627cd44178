"""Whatever a download's files are called, each learner is read or refused, and nobody is lost."""

import random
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


def canvas_class(rng):
    """Each file's name, and the user whose it is."""
    people = rng.sample(["lovelaceada", "chenbo", "de_la_cruzjosé", "li", "oneilcy", "张伟"], 4)
    first = rng.choice([1, 11, 101, 2024])
    groups = [f"{rng.choice(['team', 'owls'])}_{first + n}" for n in range(4)]
    users = rng.sample(range(base := rng.choice([100, 5000, 300_000]), 3 * base), 4)
    uploads = iter(rng.sample(range(start := base * rng.choice([4, 90]), start + start // 5), 12))
    files = {}
    for name, user in list(zip(rng.choice([people, groups]), users, strict=True))[
        : rng.randint(1, 4)
    ]:
        late, own = rng.choice(["", "", "LATE_"]), rng.choice(["", "", "1_", f"{20230000 + user}_"])
        for file in rng.sample(["he.py", "forward.py", "lab.zip"], rng.randint(1, 3)):
            files[f"{name}_{late}{user}_{next(uploads)}_{own}{file}"] = ("canvas", str(user))
    return files


def own_class(rng):
    """As instructors name files: with the assignment, a week, a date or a student number."""
    shape = rng.choice(["{a}_3_{n}_{who}", "{a}_3_{n}_he", "{who}_2024_10_05", "{a}_{n}_{who}"])
    task, ending = (
        rng.choice(["hw", "Lab", "nets", "cs_101"]),
        rng.choice([".py", ".zip", ".ipynb"]),
    )
    people = enumerate(["ada", "bo", "cy", "di"][: rng.randint(2, 4)], rng.choice([1001, 20231001]))
    stems = [shape.format(a=task, n=n, who=who) for n, who in people]
    return {stem + ending: ("login", stem) for stem in stems}


@pytest.mark.parametrize("make", [canvas_class, own_class])
def test_everyone_gets_one_row_under_their_own_id_or_the_run_stops(zipped, make):
    settled = 0
    for seed in range(400):
        files = make(random.Random(seed))
        roster = {*files.values(), ("canvas", "1"), ("canvas", "11")}
        try:
            with open_download(zipped(files), Clues(COURSE, None, roster.__contains__)) as cohort:
                found = [handin.people[0].keys[0] for handin in cohort.handins]
        except UsageError as error:
            assert "--layout" in str(error)
        else:
            assert sorted(found) == sorted(set(files.values())), list(files)
            settled += 1
    assert settled > (360 if make is canvas_class else 40)
