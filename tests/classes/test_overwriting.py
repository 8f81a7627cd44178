"""No output replaces an input or the course, however its path is spelt."""

import os

import pytest

from classes.forked import grader, refusal
from classes.samples import ONLY, RIGHT
from support import copy_course, write_files

FILES = {
    "class/ada/parameters.py": RIGHT,
    "class/ada/data.csv": "x,y\n",
    "class/ada/index.html": "mine",
    "class/bo.tar.gz": "archive",
    "class/submission.json": "{}",
    "a.json": "{}",
    "in.csv": "Student,ID,Lab (1)\nAda,ada,\n",
    "elsewhere/notes.txt": "mine",
}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = write_files(tmp_path_factory.mktemp("inputs"), FILES)
    key = copy_course(folder / "course") / "solutions" / "answers.toml"
    (folder / "soft").symlink_to(key)
    (folder / "shortcut").symlink_to("course/solutions")
    (folder / "work").symlink_to("class/ada")
    (folder / "pages").mkdir()
    (folder / "pages" / "learners").symlink_to("../course/exercises")
    os.link(key, folder / "hard")
    os.link(folder / "a.json", folder / "twin.json")
    (folder / "course" / "quizzes" / "feedforward.toml").rename(folder / "quiz.toml")
    (folder / "course" / "quizzes" / "feedforward.toml").symlink_to("../../quiz.toml")
    return folder


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--json course/solutions/answers.toml", "part of the course"),
        ("--json class/../course/exercises/course.toml", "part of the course"),
        ("--csv course/exercises/marks.csv", "part of the course"),
        ("--csv soft", "part of the course"),
        ("--csv hard", "part of the course"),
        ("--junit shortcut/he.py", "part of the course"),
        ("--json quiz.toml", "part of the course"),
        ("--html course/quizzes", "part of the course"),
        ("--html pages", "part of the course"),
        ("--code course/solutions/code", "part of the course"),
        ("--json new/../a.json --regrade a.json", "a folder that does not exist"),
        ("--regrade a.json --csv a.json", "an input of this run"),
        ("--regrade a.json --json ./a.json", "an input of this run"),
        ("--regrade a.json --json twin.json", "an input of this run"),
        ("--roster in.csv --grades out.csv --csv in.csv", "an input of this run"),
        ("--json class/ada/parameters.py", "part of the work"),
        ("--csv work/data.csv", "part of the work"),
        ("--json class/bo.tar.gz", "part of the work"),
        ("--json class/submission.json", "part of the work"),
        ("--html class/ada", "part of the work"),
        ("--code class/code", "among the work"),
        ("--code elsewhere", "holds other files"),
        ("--html out --json out/index.html", "also where --json writes"),
        ("--json Out --csv out", "also where --json writes"),
        ("--code out --csv out/marks.csv", "also where --csv writes"),
    ],
)
def test_it_is_refused_and_nothing_changes(folder, arguments, cause):
    before = contents(folder)
    given = ["--class", "class", "--course", "course", *arguments.split()]
    assert cause in refusal("run", *given, cwd=folder)
    assert contents(folder) == before


def test_the_autograder_is_not_put_where_learners_would_be_given_it(folder):
    done = grader("gradescope", "course/exercises/a.zip", "--course", "course", *ONLY, cwd=folder)
    assert (done.returncode, "part of the course" in done.stderr) == (2, True)


def test_earlier_reports_among_the_work_are_replaced(tmp_path):
    files = {"parameters.py": RIGHT, "in.csv": "Username,Lab (Real)\nada,\n"}
    folder = write_files(tmp_path / "ada", files)
    outputs = "--json r --csv c --junit out/j --gradescope g --html . --roster in.csv --grades o"
    for _ in range(2):
        done = grader("run", *ONLY, *outputs.split(), cwd=folder)
        assert done.returncode == 0, done.stderr
