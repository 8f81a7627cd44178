"""What the learner's page and the class report say."""

import csv
import html
import re

import pytest

from classes.forked import grader
from classes.samples import KEY, NO_BIASES, RIGHT, WITH_QUIZ, WRONG, Page
from grader.reports.excerpts import excerpt
from grader.reports.insight import Insight
from grader.reports.pages import write_pages
from grader.reports.terminal import submission_lines
from grader.results import CheckResult, ItemResult, Report, SubmissionResult
from grader.sandbox.source import Chunk
from support import COURSE, write_files

RAISES = "def count_parameters(sizes):\n    total = 0\n    total += sizes[99]\n    return total\n"
FILES = {
    "ada/parameters.py": RIGHT,
    "ada/answers.toml": KEY,
    "bo/parameters.py": WRONG,
    "bo/answers.toml": re.sub(r"q7 = .*", 'q7 = "z"', KEY),
    "cy/parameters.py": RAISES,
    "cy/answers.toml": re.sub(r"(?m)^q(2|7) = .*", "", KEY),
    "di.zip": "damaged",
    "fay/answers.toml": re.sub(r"q7 = .*", 'q7 = "maybe"', KEY),
    "ed/parameters.py": WRONG + "\nundefined_name\n",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    write_files(folder / "class", FILES)
    grader("run", "--class", "class", *WITH_QUIZ, "--html", ".", "--csv", "m.csv", cwd=folder)
    return folder


def marked_lines(path):
    found = re.findall(r'(\w+)-line"><span class="gutter">(\d+)</span><code><mark>(.*?)</mark>',
                       path.read_text(encoding="utf-8"))  # fmt: skip
    return {(kind, int(number), html.unescape(text).strip()) for kind, number, text in found}


def test_the_line_that_raised_is_marked_in_the_learners_own_code(folder):
    assert marked_lines(folder / "learners/cy.html") == {("failed", 3, "total += sizes[99]")}


def test_a_wrong_value_is_shown_with_the_line_that_returned_it(folder):
    line = WRONG.splitlines()[2].strip()
    assert marked_lines(folder / "learners/bo.html") == {("returned", 3, line)}


def test_the_class_report_opens_with_what_to_do(folder):
    words = Page(folder / "index.html").words.partition("For staff only")[2]
    parts = ["Who needs a look", "di has no mark", "bo (50%): feedforward", "ed 0%", NO_BIASES]
    parts += ["zip(layer_sizes", "Hardest checks", "75% fail", "Hardest questions", "q7 ·", "q2 ·"]
    parts += ["q1 ·", "Scores", "Learners"]
    places = [words.index(part) for part in parts]
    assert places == sorted(places)


def test_an_unreadable_answer_is_not_counted_as_none(folder):
    assert (
        "1 right · 0 wrong · 2 unreadable · 1 gave no answer" in Page(folder / "index.html").words
    )


def test_the_csv_holds_the_cause_of_no_score_and_the_notes_on_items(folder):
    with (folder / "m.csv").open(encoding="utf-8-sig", newline="") as file:
        notes = {row["id"]: row["notes"] for row in csv.DictReader(file)}
    assert (notes["ada"], notes["cy"]) == ("", "")
    assert (notes["bo"].count("q7"), notes["fay"].count("q7")) == (1, 1)
    assert "di.zip" in notes["di"]
    assert re.match(r"parameters: .*undefined_name", notes["ed"])


def failed(item, *checks, **fields):
    checks = tuple(CheckResult(f"c{n}", "t", False, 0, 1, "m", **c) for n, c in enumerate(checks))
    return ItemResult(item, item, "exercise", "failed", 0, len(checks), checks, **fields)


def test_a_bug_is_counted_once_however_much_it_breaks():
    place = {"file": "lab.py", "line": 3}
    items = (
        failed("a", {"mistake": "Transposed."}, {"mistake": "Transposed."}),
        failed("b", {"mistake": "It is in a.py.", "blames": "a"}),
        failed("c", {"mistake": "A typo.", **place}),
        failed("d", {"mistake": "A typo.", **place}, {"mistake": "Another bug."}),
    )
    insight = Insight()
    insight.add(SubmissionResult("ada", "graded", 0, 6, items))
    found = [(each.item, each.says, len(each.makers)) for each in insight.mistakes()]
    assert found == [("a", "Transposed.", 1), ("c", "A typo.", 1), ("d", "Another bug.", 1)]
    assert [hard.item for hard in insight.hardest_checks("abcd")] == ["a", "c", "d"]


def test_a_plot_is_on_the_page_and_an_exercise_that_ran_inside_says_so(tmp_path):
    drawn = CheckResult("c", "t", True, 1, 1, figures=("cGFzcw==",))
    items = (
        failed("he", {"figures": ("ZmFpbA==",)}, {"figures": ("ZmFpbA==",)}, apart=False),
        ItemResult("xavier", "Xavier", "exercise", "passed", 1, 1, (drawn,)),
    )
    result = SubmissionResult("ada", "graded", 1, 3, items)
    report = Report(1, "c", "hash", 1, True, {}, [result], confinement="landlock")
    write_pages(report, "Course", COURSE.select(["he", "xavier"]), tmp_path)
    page = tmp_path / "learners" / "ada.html"
    assert re.findall(r"base64,([^\"]*)", page.read_text("utf-8")) == ["ZmFpbA==", "cGFzcw=="]
    for words in (Page(page).words, Page(tmp_path / "index.html").words):
        assert (words.count("· tests ran inside"), "confined by landlock" in words) == (1, True)
    assert "he (tests ran inside)" in next(submission_lines(result)).text


def shown(text, **fields):
    check = CheckResult("c", "t", False, 0, 1, **{"message": "f(1)"} | fields)
    lines = excerpt({"m": [Chunk("m.py", text)]}, "m", check).lines
    return " ".join(f"{line.number or '…'}{'*' if line.mark else ''}" for line in lines)


@pytest.mark.parametrize(
    ("text", "fields", "lines"),
    [
        ('x = 1\ndef f(a):\n    """A\n\n    b."""\n    return a\n\ndef g(): pass', {}, "2 … 6*"),
        ("def f(a):\n    if a:\n        return 1\n    return 2\n", {}, "1 2 3 4"),
        ("def f(a):\n    return 1\ndef f(a):\n    return 2\n", {}, "3 4*"),
        ("def g():\n    1 / 0\n\ndef f(a):\n    g()\n", {"file": "m.py", "line": 2}, "1 2*"),
        ("class A:\n  def f(s):\n    1 / 0\n  def g(s): 1", {"file": "m.py", "line": 3}, "2 3*"),
        ("x\n" * 20 + "def f(:\n", {"file": "m.py", "line": 9}, "6 7 8 9* 10 11 12"),
        ("def other(): pass\n", {"file": "m.py", "line": 99}, "1"),
    ],
)
def test_an_excerpt_is_the_function_at_fault(text, fields, lines):
    assert shown(text, **fields) == lines


def test_a_long_function_is_cut_around_its_failing_line():
    lines = shown("def f(a):\n" + "    a += 1\n" * 500, file="m.py", line=300).split()
    assert (lines[:2], "300*" in lines, lines[-1], len(lines) < 30) == (["1", "…"], True, "…", True)
