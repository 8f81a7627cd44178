import json
import subprocess
import sys
from pathlib import Path

import pytest

import support
from classes.forked import grader, refusal, run_report
from classes.samples import ONLY, RIGHT, WRONG, scores
from support import ENVIRONMENT, write_files

CLASS = {"class/ada/parameters.py": RIGHT, "class/bo/parameters.py": WRONG}


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["class/ada"], 0),
        (["class/ada", "class/bo"], 1),
        (["--class", "class", "--min-score", "50"], 1),
    ],
)
def test_the_exit_code_follows_the_least_score(tmp_path, arguments, code):
    assert grader("run", *arguments, *ONLY, cwd=write_files(tmp_path, CLASS)).returncode == code


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("nowhere", "nowhere does not exist"),
        ("class/ada --class class", "not both"),
        ("--class file.txt", "not a readable zip"),
        ("--class class --gradescope r.json", "one submission"),
        ("--class class --roster file.txt", "--grades"),
        ("--class class --json class", "it is a folder"),
        ("--class class --html file.txt", "not a folder"),
        ("--class class --csv file.txt/marks.csv", "file.txt is not a folder"),
        ("--class class --json x --csv x", "also where --json writes"),
        ("--class class --roster file.txt --grades file.txt", "an input of this run"),
        ("--class class --regrade file.txt", "not a report"),
        ("class/ada --layout canvas", "give it with --class"),
        ("--class class --layout moodle", "no submissions that fit --layout moodle"),
        ("--class class --out-of 10", "Give both --roster"),
    ],
)
def test_wrong_usage_is_refused_before_anything_is_marked(tmp_path, arguments, cause):
    write_files(tmp_path, CLASS | {"file.txt": "mine"})
    assert cause in refusal("run", *arguments.split(), cwd=tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["class", "file.txt"]


def test_a_plain_run_loads_nothing_heavy_and_leaves_nothing(tmp_path):
    write_files(tmp_path, {"parameters.py": RIGHT})
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "grader", "run", *ONLY],
        cwd=tmp_path,
        env=ENVIRONMENT | {"XDG_STATE_HOME": str(tmp_path / "state")},
        capture_output=True,
        encoding="utf-8",
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0
    assert "numpy" in loaded
    heavy = {"textual", "nbgrader", "distributed", "jinja2", "rich.console", "yaml", "sqlite3"}
    assert not loaded & heavy
    assert [path.name for path in tmp_path.iterdir()] == ["parameters.py"]


def test_the_marked_folder_is_not_imported_and_its_reports_are_not_marked(tmp_path):
    trap = "open('imported', 'w')"
    names = ["numpy", "sqlite3", "jinja2", "conftest", "sitecustomize"]
    write_files(tmp_path, {f"{name}.py": trap for name in names} | {"pages/index.html": ""})
    _, report = support.run_report(tmp_path, "--class", ".", "--html", "pages", *ONLY)
    assert scores(report).keys() == set(names)
    assert not (tmp_path / "imported").exists()


def test_code_that_hangs_crashes_or_floods_costs_only_its_own_marks(tmp_path, quick_course):
    start = "def count_parameters(sizes):\n    "
    files = {
        "class/hangs.py": start + "while id(0): pass",
        "class/crashes.py": start + "import ctypes; ctypes.string_at(0)",
        "class/floods.py": start + "while id(0): print('x' * 1000)",
    }
    write_files(tmp_path, CLASS | files)
    done, report = run_report(tmp_path, "--class", "class", "--course", quick_course, *ONLY)
    assert scores(report) == {"ada": 10, "bo": 0, "crashes": 0, "floods": 0, "hangs": 0}
    assert done.returncode == 0


def test_a_regrade_reuses_the_seed_and_lists_whose_marks_changed(tmp_path):
    write_files(tmp_path, CLASS | {"class/cy.py": RIGHT})
    _, first = run_report(tmp_path, "--class", "class", *ONLY)
    (tmp_path / "indented.json").write_text(json.dumps(first, indent=2), encoding="utf-8-sig")
    write_files(tmp_path, {"class/bo/parameters.py": RIGHT})
    (tmp_path / "class" / "cy.py").rename(tmp_path / "class" / "di.py")
    (tmp_path / "report.json").rename(tmp_path / "first.json")
    for earlier in ("first.json", "indented.json"):
        done, second = run_report(tmp_path, "--class", "class", "--regrade", earlier, *ONLY)
        assert second["seed"] == first["seed"]
        assert (
            "Marks changed for 3 submissions\n  bo: parameters 0 → 10\n"
            "  di: total no mark → 10\n  cy: total 10 → no mark\n"
        ) in done.stdout
    change = {"submission": "bo", "item": "parameters", "before": 0, "after": 10}
    assert second["changes"][0] == change
    refused = grader("run", "--regrade", "report.json", "--seed", "1", cwd=tmp_path)
    assert (refused.returncode, "leave out --seed" in refused.stderr) == (2, True)


def test_a_report_that_version_0_1_wrote_is_regraded(tmp_path):
    earlier = Path(__file__).with_name("report-0.1.json")
    write_files(tmp_path, CLASS | {"class/bo/parameters.py": RIGHT, "class/cy.py": WRONG})
    _, report = run_report(tmp_path, "--class", "class", "--regrade", earlier, *ONLY)
    assert report["seed"] == 12345
    assert [tuple(change.values()) for change in report["changes"]] == [
        ("bo", "parameters", 0, 10),
        ("cy", "total", None, 0),
    ]
