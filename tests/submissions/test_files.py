import json
import os
import re
import stat
import zipfile

import pytest

from grader.submissions import distinct_ids, read_submission
from submissions.samples import KEY, zipped
from support import COURSE, solution, write_files

RIGHT = solution("parameters")
WRONG = "def count_parameters(layer_sizes):\n    return 0\n"


def read(folder, files):
    return read_submission(write_files(folder, files), COURSE, "ada")


def source(submission, exercise="parameters"):
    assert not submission.unreadable
    return submission.modules[exercise][0].text


def nested(files, times):
    for _ in range(times):
        files = {"inner.zip": zipped(files)}
    return files


@pytest.mark.parametrize(
    "name",
    [
        "parameters.py",
        "exercises/parameters.py",
        "hw1/final/exercises/parameters.py",
        "Parameters.PY",
        "parameters (1).py",
        "parameters(2).py",
        "parameters-2.py",
        "parameters 2.py",
        "parameters - Copy.py",
        "parameters-0f8fad5b-d9cb-469f-a165-70867728950e.py",
        "parameters.py.txt",
        "parameters.py.py",
        "my homework.py",
    ],
)
def test_a_module_is_found_under_the_names_that_people_give_it(tmp_path, name):
    files = {name: RIGHT, f"__MACOSX/{name}": b"\0\5", "._parameters.py": b"\0\5"}
    assert source(read(tmp_path / "folder", files)) == RIGHT
    (tmp_path / "ada.zip").write_bytes(zipped(files))
    assert source(read_submission(tmp_path / "ada.zip", COURSE, "ada")) == RIGHT


def test_a_bom_and_crlf_give_the_clean_source(tmp_path):
    saved = RIGHT.replace("\n", "\r\n").encode("utf-8-sig")
    assert source(read(tmp_path, {"parameters.py": saved})) == RIGHT


@pytest.mark.parametrize("name", ["all.py", "he.py"])
def test_one_file_may_hold_every_function(tmp_path, name):
    write_files(tmp_path, {name: RIGHT + solution("he")})
    assert {"parameters", "he"} <= read_submission(tmp_path / name, COURSE, "ada").modules.keys()


def test_zips_within_zips_are_opened_and_answers_beside_them_count(tmp_path):
    found = read(tmp_path, nested({"work/parameters.py": RIGHT}, 3) | {"answers.toml": KEY})
    assert (source(found), found.answers) == (RIGHT, KEY.encode())


def test_a_notebook_wins_over_the_script_that_was_exported_from_it(tmp_path):
    cell = {"cell_type": "code", "metadata": {}, "source": RIGHT}
    notebook = json.dumps({"nbformat": 4, "cells": [cell]})
    found = read(tmp_path, {"lab.ipynb": notebook, "lab.py": WRONG})
    assert WRONG not in [chunk.text for chunk in found.modules["parameters"]]
    assert found.notes[-1] == "lab.ipynb was marked, not lab.py."
    assert source(read(tmp_path, {"lab.ipynb": notebook[:20]})) == WRONG


def test_equal_copies_are_one_and_the_workspaces_own_file_wins(tmp_path):
    assert source(read(tmp_path / "a", {"parameters.py": RIGHT, "parameters-1.py": RIGHT})) == RIGHT
    found = read(tmp_path / "b", {"exercises/parameters.py": RIGHT, "parameters.py": WRONG})
    assert source(found) == RIGHT
    assert found.notes == ("exercises/parameters.py was marked, not parameters.py.",)


@pytest.mark.parametrize("stub", [COURSE.stub("he"), "# Ada\n" + COURSE.stub("he"), "\n"])
@pytest.mark.parametrize(
    ("blank", "worked"), [("he.py", "he (1).py"), ("exercises/he.py", "he.py"), ("he.py", "all.py")]
)
def test_a_stub_hides_no_work(tmp_path, stub, blank, worked):
    found = read(tmp_path, {blank: stub, worked: solution("he")})
    assert source(found, "he") == solution("he")
    assert found.notes == (f"{worked} was marked, not {blank}.",)


def test_blank_answers_hide_none(tmp_path):
    files = {"answers.toml": '[feedforward]\nq1 = ""  # a letter', "answers (1).toml": KEY}
    assert read(tmp_path, files).answers == KEY.encode()


def test_an_oversized_module_costs_only_itself(tmp_path):
    found = read(tmp_path, {"he.py": "#" * 2**21, "parameters.py": RIGHT})
    assert source(found) == RIGHT
    assert "he.py is too large" in found.modules["he"][0].problem


REFUSED = {
    "nothing": ({"essay.pdf": "x"}, "course feedforward was recognised.*found essay.pdf"),
    "copies": ({"parameters.py": RIGHT, "parameters (1).py": WRONG}, "same exercise and differ"),
    "attempts": ({"a/parameters.py": RIGHT, "b/parameters.py": WRONG}, r"use --class"),
    "answers": ({"answers.toml": KEY, "answers-1.toml": 'q1 = "a"'}, "hold different answers"),
    "damaged": ({"a.zip": zipped({"he.py": RIGHT})[:-30]}, "a.zip is not a readable zip"),
    "garbled": ({"a.zip": zipped({"he.py": RIGHT}).replace(b"PK\3\4", b"PKxx")}, "be unzipped"),
    "climbing": ({"a.zip": zipped({"../parameters.py": RIGHT})}, "outside its folder"),
    "backslash": ({"a.zip": zipped({"..\\parameters.py": RIGHT})}, "outside its folder"),
    "absolute": ({"a.zip": zipped({"/tmp/parameters.py": RIGHT})}, "outside its folder"),
    "large": ({"parameters.py": "#" * 600_000, "he.py": "#" * 600_000}, "too large"),
    "foreign": ({"answers.toml": '[other]\nq1 = "a"'}, "was recognised.*--course DIR"),
    "many": ({"a.zip": zipped({f"{n}": "" for n in range(10_001)})}, "more than 10,000 files"),
    "index": ({"a.zip": zipped({f".{n:060000}": "" for n in range(150)})}, "too many files"),
    "deep zip": ({"a.zip": zipped({"a/" * 40 + "he.py": ""})}, "more than 32 deep"),
    "deep folder": ({"a/" * 40 + "he.py": ""}, "more than 32 deep"),
    "nested": (nested({"parameters.py": RIGHT}, 6), "more than 5 archives deep"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_what_cannot_be_marked_is_unreadable_and_says_why(tmp_path, case):
    files, cause = REFUSED[case]
    found = read(tmp_path, files)
    assert re.search(cause, found.unreadable or " ".join(found.doubts.values()))


def test_a_link_is_followed_only_within_the_submission(tmp_path):
    write_files(tmp_path, {"secret/parameters.py": RIGHT, "ada/mine.txt": WRONG})
    (tmp_path / "ada" / "parameters.py").symlink_to("../secret/parameters.py")
    (tmp_path / "ada" / "exercises").symlink_to("../secret")
    (tmp_path / "ada" / "he.py").symlink_to("mine.txt")
    (tmp_path / "ada" / "loop").symlink_to(".")
    found = read_submission(tmp_path / "ada", COURSE, "ada")
    assert (source(found), source(found, "he")) == ("", WRONG)
    assert "link that leaves the submission" in found.notes[0]


def test_a_link_in_a_zip_is_not_followed(tmp_path):
    link = zipfile.ZipInfo("parameters.py")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    found = read(tmp_path, {"a.zip": zipped({link: "../parameters.py"})})
    assert found.notes == ("a.zip/parameters.py is a link, which is not followed.",)


def test_a_pipe_is_refused_rather_than_waited_for(tmp_path):
    os.mkfifo(tmp_path / "parameters.py")
    assert "not a regular file" in read(tmp_path, {}).doubts["parameters"]


def test_ids_that_collide_get_enough_of_their_path(tmp_path):
    write_files(tmp_path, {"a/work/x": "", "b/work/x": "", "c/ada.py": "", "c/ada.zip": ""})
    paths = [tmp_path / name for name in ("a/work", "b/work", "c/ada.py", "c/ada.zip", "c")]
    assert distinct_ids(paths) == ["a/work", "b/work", "c/ada.py", "c/ada.zip", "c"]
