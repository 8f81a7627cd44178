"""Scripts, variables, files, frames, plots, and rules on the source."""

import base64

import pytest

from grader.marking.runs import open_marker
from grader.sandbox.settings import Confinement
from grader.submissions import Submission
from support import failed, small_course

SCRIPT = """
import csv, sys
if len(sys.argv) != 2:
    sys.exit("Usage: work.py OUT")
while not (least := input("Least? ")).isdigit():
    pass
rows = [row for row in csv.DictReader(open("data/people.csv")) if int(row["age"]) >= int(least)]
open(sys.argv[1], "w").write("".join(row["name"] + "\\n" for row in rows))
print(len(rows), "found")
"""
SCRIPT_SUITE = """
import io, runpy, subprocess, sys
from pathlib import Path
import pytest

def test_fixture(script):
    done = script("out.txt", stdin="x\\n30\\n")
    assert done.stdout == "Least? Least? 1 found\\n"
    assert Path("out.txt").read_text() == "Ada\\n"

def test_usage(script):
    done = script()
    assert done.exit_code == 1
    assert "Usage" in done.stderr

def test_subprocess(tmp_path):
    command = [sys.executable, "work.py", str(tmp_path / "all.txt")]
    printed = subprocess.check_output(command, input="0\\n", text=True)
    assert printed.endswith("2 found\\n") and (tmp_path / "all.txt").exists()

def test_runpy(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["work.py", "x.txt"])
    monkeypatch.setattr(sys, "stdin", io.StringIO("99\\n"))
    assert runpy.run_path("work.py", run_name="__main__")["rows"] == []
    assert capsys.readouterr().out.endswith("0 found\\n")
"""
PEOPLE = {"exercises/data/people.csv": "name,age\nAda,36\nBo,7\n"}


@pytest.fixture(scope="module")
def script(course_of):
    return course_of(SCRIPT, SCRIPT_SUITE, PEOPLE)


def test_a_script_is_marked_on_its_input_arguments_output_files_and_exit_code(script):
    assert failed(script()) == {}
    assert failed(script('sys.exit("Usage: work.py OUT")', "sys.exit()")) == {
        "usage": "python work.py\nthe exit code differs:  expected 1, got 0"
    }
    told = failed(script('"found"', '"people"'))["fixture"]
    assert told.startswith(
        'python work.py out.txt   with the input "x\\n30\\n"\nthe output differs'
    )
    assert list(failed(script('row["name"] +', 'row["age"] +'))) == ["fixture"]


def test_a_script_that_crashes_shows_its_line(script):
    told = failed(script("int(least)", "least"))["fixture"]
    assert "exercises/work.py, line 7" in told
    assert "TypeError" in told


UNITS = """
from dataclasses import dataclass
INCH = 2.54
@dataclass
class Plank:
    inches: float
"""
FILES = """
import os
from units import INCH, Plank
with open("data/people.csv") as file:
    people = len(file.readlines()) - 1
def longer(plank):
    plank.inches += 1
    return Plank(plank.inches * INCH)
def shout(path):
    text = open(path).read()
    open("shouted.txt", "w").write(text.upper())
    return len(text)
"""
FILES_SUITE = """
import os
from pathlib import Path
from grader.suite import compare
from units import Plank
import work

def test_variable():
    assert work.people == len(Path("data/people.csv").read_text().split()) - 1

def test_provided_class():
    plank = Plank(1)
    result = work.longer(plank)
    assert isinstance(result, Plank) and plank.inches == 2
    assert result == Plank(5.08)

def test_nothing_is_left_from_before():
    assert not work.os.path.exists("shouted.txt")

def test_written(tmp_path):
    (tmp_path / "a.txt").write_text("abc")
    compare(work.shout, tmp_path / "a.txt")
    assert Path("shouted.txt").read_text() == "ABC"
"""


@pytest.fixture(scope="module")
def files(course_of):
    return course_of(FILES, FILES_SUITE, PEOPLE | {"exercises/units.py": UNITS})


def test_provided_files_are_there_and_nothing_is_left_for_the_next(files):
    assert failed(files()) == failed(files()) == {}
    assert failed(files("- 1", ""))["variable"] == "people\npeople differs:  expected 2, got 3"


def test_the_courses_copy_of_a_provided_module_wins(files):
    course = files.marker.course
    own = course.modules_with("units", "INCH = 1") | course.solution_modules
    assert files.marker.mark_exercise(Submission("ada", own), "work", 0).score == 10


@pytest.mark.parametrize(
    ("old", "new", "check"),
    [
        ('    open("shouted.txt", "w").write(text.upper())\n', "", "written"),
        ("return len(text)", 'open(path, "w").close(); return 0', "written"),
        (
            "def longer",
            'os.rename("data", "old"); os.mkdir("data"); people = 0\n'
            'with open("data/people.csv", "w") as file: file.write("name")\ndef longer',
            "variable",
        ),
    ],
)
def test_files_give_no_free_mark(files, old, new, check):
    assert check in failed(files(old, new))


FRAMES = """
import matplotlib.pyplot as plt
def means(table):
    return table.groupby("team", as_index=False)["score"].mean()
def fill(table):
    table["score"] = table["score"].fillna(0)
def chart(xs):
    figure, axes = plt.subplots()
    axes.plot(xs, [x * x for x in xs], label="squares")
    axes.set_title("Squares")
    return axes
"""
FRAMES_SUITE = """
import matplotlib.axes
import pandas as pd
from grader.suite import compare, drawn, expect
from work import *

def table():
    return pd.DataFrame({"team": ["a", "b", "a"], "score": [1.0, None, 2.0]})

def test_compare():
    compare(means, table())

def test_pandas_own():
    wanted = pd.DataFrame({"team": ["a", "b"], "score": [1.5, None]})
    pd.testing.assert_frame_equal(means(table()), wanted)

def test_in_place():
    fill(given := table())
    assert given["score"].tolist() == [1, 0, 2]

def test_drawn():
    (axes,) = drawn(chart, [1, 2, 3])
    expect(axes.lines[0][:, 1], [1, 4, 9], "the line's heights")
    assert axes.title == "Squares"

def test_axes():
    axes = chart([2])
    assert isinstance(axes, matplotlib.axes.Axes)
    assert list(axes.get_lines()[0].get_ydata()) == [4]
"""


@pytest.fixture(scope="module")
def frames(course_of):
    return course_of(FRAMES, FRAMES_SUITE, settings='packages = ["pandas", "matplotlib"]')


def test_frames_cross_and_feedback_names_the_column(frames):
    assert failed(frames()) == {}
    failures = failed(frames(".mean()", ".max()"))
    assert list(failures) == ["compare", "pandas_own"]
    for told in failures.values():
        assert "column 'score' differs in 1 of 2 entries, first at [0]:  expected 1.5" in told


def test_a_plot_is_checked_by_its_data_and_kept_as_a_picture(frames):
    item = frames("x * x", "x + x")
    assert list(failed(item)) == ["drawn"]
    (picture,) = [figure for check in item.checks for figure in check.figures]
    assert base64.b64decode(picture).startswith(b"\x89PNG")


RULES = """
import numpy as np
def solve(A, b):
    return np.linalg.solve(A, b)
for scratch in range(2):
    np.linalg.inv(np.eye(2))
"""
RULES_SUITE = """
from grader.suite import forbid
def test_rules(learner):
    forbid(learner.solve, "loops", "recursion", "np.linalg.inv", "sorted", ".sort")
"""


@pytest.fixture(scope="module")
def rules(course_of):
    return course_of(RULES, RULES_SUITE)


@pytest.mark.parametrize(
    ("body", "broken"),
    [
        ('"for x in np.linalg.inv"; return b  # while', None),
        ("inv = 1; return inv", None),
        ("return np.linalg.inv(A) @ b", "`np.linalg.inv`"),
        ("from numpy.linalg import inv as undo; return undo(A) @ b", "`np.linalg.inv`"),
        ("la = np.linalg; return getattr(la, 'inv')(A) @ b", "`np.linalg.inv`"),
        ("return helper(A)\ndef helper(A):\n    while A: pass", "a loop"),
        ("return [x for x in b]", "a loop"),
        ("return other(A)\ndef other(A): return solve(A, A)", "recursion"),
        ("b.sort()", "`.sort`"),
        ("return sorted(b)", "`sorted`"),
        ("return eval('np.linalg.inv(A)')", "`eval`"),
    ],
)
def test_rules_on_the_source_hold_for_all_that_the_function_uses(rules, body, broken):
    told = failed(rules("return np.linalg.solve(A, b)", body)).get("rules")
    assert (told is None) if broken is None else f"doesn't allow {broken}" in told


def test_in_a_kit_a_refactoring_may_remove_what_the_stub_had_written(tmp_path):
    stub = "def helper():\n    return 1\ndef f():\n    raise NotImplementedError\n"
    course = small_course(tmp_path, "def f(): return 1", "", {"solutions/stubs/work.py": stub})
    with open_marker(course, (), Confinement.REQUIRED) as marker:
        right, misnamed = (
            marker.mark_examples(Submission("ada", course.modules_with("work", text)), "work", 0)
            for text in ("def f(): return 1", "def g(): return 1")
        )
    assert (right.status, misnamed.status) == ("passed", "failed")
