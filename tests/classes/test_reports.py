"""One class, with awkward names and output, in every format."""

import csv
import json
import re
from urllib.parse import unquote

import numpy as np
import pytest
from junitparser import JUnitXml

from classes.forked import grader, run_report
from classes.samples import KEY, NO_BIASES, ONLY, RIGHT, WITH_QUIZ, WRONG, Page, zipped
from grader.reports.insight import ItemInsight
from grader.reports.pages import with_code
from grader.results import CheckResult, ItemResult
from support import write_files

PRINTED = "<script>x</script> ]]> \x00\x1b[2J\n::error::forged ##[error]forged </pre> ```"
MARKUP, FORMULA, ESCAPE = "<img src=x onerror=y>|[a](b)", "=1+1", "\x1b[2Jesc"
FILES = {
    "ada/parameters.py": RIGHT,
    "ada/answers.toml": KEY,
    "ADA/parameters.py": WRONG,
    "ADA/answers.toml": '[feedforward]\nq1 = "a"',
    f"{MARKUP}/parameters.py": f"print({PRINTED!r})\n{WRONG}",
    f"{FORMULA}/parameters.py": f"def count_parameters(sizes): raise ValueError({PRINTED!r})",
    f"{ESCAPE}/<b>.pdf": "",
    "nul/parameters.py": RIGHT,
    f"{'长' * 150}/parameters.py": RIGHT,
}


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    folder = write_files(tmp_path_factory.mktemp("marked"), {"class.zip": zipped(FILES)})
    outputs = ["--csv", "marks.csv", "--html", "pages", "--junit", "junit.xml"]
    github = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(folder / "summary.md")}
    done, report = run_report(folder, "--class", "class.zip", *WITH_QUIZ, *outputs, env=github)
    return folder, done, report


def test_the_csv_has_a_column_for_each_item_and_no_formula(marked):
    with (marked[0] / "marks.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = {row["id"]: row for row in csv.DictReader(file)}
    columns = ["score", "max_score", "percent", "parameters", "feedforward"]
    assert [rows["ada"][name] for name in columns] == ["22", "22", "100", "10", "12"]
    assert [rows[r"\x1b[2Jesc"][name] for name in columns] == ["", "22", "", "", ""]
    assert f"'{FORMULA}" in rows


def test_junit_parses_and_names_each_case_once(marked):
    suites = {suite.name: suite for suite in JUnitXml.fromfile(str(marked[0] / "junit.xml"))}
    names = [(case.classname, case.name) for suite in suites.values() for case in suite]
    assert len(set(names)) == len(names)
    assert all(case.is_passed for case in suites["ada"])
    failure = next(iter(suites["ADA"])).result[0]
    assert NO_BIASES in failure.text
    assert "0/2 points" in failure.text
    assert suites[r"\x1b[2Jesc"].errors == 1


def test_each_learner_has_a_page_that_the_class_report_links_to(marked):
    folder, _, report = marked
    links = {unquote(link) for link in Page(folder / "pages" / "index.html").links}
    pages = {f"learners/{path.name}" for path in (folder / "pages" / "learners").iterdir()}
    assert {link for link in links if not link.startswith("#")} == pages
    assert len({page.casefold() for page in pages}) == len(report["submissions"])
    assert all(re.fullmatch(r"learners/[\w .-]+", page) for page in pages)
    assert "learners/nul.html" not in pages


def test_learners_text_stays_text_in_the_pages(marked):
    pages = [Page(path) for path in (marked[0] / "pages").rglob("*.html")]
    assert not {"script", "img", "link"} & {tag for page in pages for tag in page.tags}
    assert any(MARKUP in page.text and "<script>x</script>" in page.text for page in pages)


def test_the_class_report_names_a_mistake_with_who_made_it(marked):
    text = " ".join(Page(marked[0] / "pages" / "index.html").text.split())
    assert re.search(rf"parameters · {NO_BIASES}[^.]*\. 2 learners For example", text)
    assert f"Made by {MARKUP} ADA" in text
    assert "4 → 5 → 3 has 43 parameters 50% 3 / 6" in text
    assert "1 right · 1 wrong · 0 unreadable · 0 gave no answer · discrimination 1.00" in text
    assert "a(5, 3) 50% 1 / 2" in text


def test_the_json_report_holds_no_right_answer(marked):
    quizzes = {each["id"]: each["items"][1] for each in marked[2]["submissions"] if each["items"]}
    assert {check["answer"] for check in quizzes["ada"]["checks"]} == {None}
    assert quizzes["ADA"]["checks"][0]["answer"] == "a"


def test_the_log_and_the_summary_hold_no_markup_of_a_learners(marked):
    folder, done, _ = marked
    assert "\x1b" not in done.stdout + done.stderr
    summary = (folder / "summary.md").read_text(encoding="utf-8")
    assert "| ada | 22/22 (100%) |" in summary
    assert "<" not in summary
    assert {line.count("|") for line in summary.splitlines() if "|" in line} == {4}


def test_discrimination_is_the_correlation_with_the_other_questions():
    sheets = np.random.default_rng(0).random((30, 5)) < 0.6
    sheets[:, 4] = True
    insight = ItemInsight()
    for sheet in sheets.tolist():
        checks = tuple(CheckResult(f"q{n}", "", right, right, 1) for n, right in enumerate(sheet))
        insight.add(ItemResult("quiz", "", "quiz", "failed", sum(sheet), 5, checks))
    expected = np.corrcoef(sheets[:, 0], sheets[:, 1:].sum(axis=1))[0, 1]
    assert insight.discrimination("q0") == pytest.approx(expected)
    assert insight.discrimination("q4") is None


def test_a_course_of_other_questions_and_no_exercises(tmp_path):
    quiz = """title = "Quiz"
        [[question]]
        id = "count"
        text = "How many?"
        kind = "numeric"
        [[question]]
        id = "pick"
        text = "Which?"
        kind = "multiple"
        options = ["one", "two", "three"]
    """
    files = {
        "c/exercises/course.toml": 'format=1\nid="c"\ntitle="C"\n[[quiz]]\nid="q"\npoints=4',
        "c/quizzes/q.toml": quiz,
        "c/solutions/answers.toml": '[q]\ncount = 987654\npick = ["a", "c"]',
        "class/ada/answers.toml": '[q]\ncount = 987654\npick = ["a", "b"]',
        "class/bo/answers.toml": '[q]\ncount = 7\npick = ["a", "c"]',
    }
    arguments = ["--class", "class", "--course", "c", "--html", "pages", "--seed", "1"]
    done, report = run_report(write_files(tmp_path, files), *arguments, env={"CI": "true"})
    text = " ".join(Page(tmp_path / "pages" / "index.html").text.split())
    assert "The wrong answer 7 50%" in text
    assert "aone 100% 2 / 2 btwo 50% 1 / 2" in text
    assert "987654" not in text + json.dumps(report)
    assert (done.returncode, done.stdout.count("no marks shown")) == (0, 2)


def test_a_page_shows_backticks_as_code_and_all_else_as_text(tmp_path):
    write_files(tmp_path, {"ada.py": "def count_parameters(sizes): print('`<b>`')"})
    grader("run", "ada.py", *ONLY, "--html", "pages", cwd=tmp_path)
    page = (tmp_path / "pages" / "learners" / "ada.html").read_text(encoding="utf-8")
    assert "<code>return</code>" in page
    assert "`&lt;b&gt;`" in page
    assert with_code("`<b>` & c") == "<code>&lt;b&gt;</code> &amp; c"
