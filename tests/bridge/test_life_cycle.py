"""The real `nbgrader` commands, from a new course to the exported marks."""

import copy
import csv
import html
import io
import subprocess
import tomllib

import nbformat
import pytest
from nbclient import NotebookClient
from nbgrader.validator import Validator

from bridge.classroom import FILE, NAME, Work, hand_in, nbgrader, right, wrong
from classes.forked import grader, run_report
from grader import mark
from grader.notebooks.creation import create_assignment
from grader.notebooks.nodes import markdown_cell, role
from support import BIN, COURSE, ENVIRONMENT, write_files

ONLY = ["--only", "activations", "--only", "forward", "--only", NAME]
SCRIPT = "<script>alert(1)</script>"


def test_from_init_to_export(tmp_path):
    root, home = tmp_path / "course", tmp_path / "ada"
    assert grader("nbgrader", "init", root, *ONLY).returncode == 0
    nbgrader("generate_assignment", NAME, cwd=root)
    nbgrader("release_assignment", NAME, cwd=root)
    config = f"c.Exchange.root = {str(root / 'exchange')!r}\nc.CourseDirectory.course_id = 'course'"
    write_files(home, {"nbgrader_config.py": config})
    nbgrader("fetch_assignment", NAME, cwd=home)

    assert [path.name for path in (home / NAME).iterdir()] == [FILE]
    work = Work.released_in(root)
    assert work.cell("answer-forward")["source"].count("raise NotImplementedError") == 1
    source, says = wrong("forward")
    work.answer(activations=right("activations"), forward=f"{source}\nprint({SCRIPT!r})")
    work.choose(q1='"c"', q2=repr(SCRIPT)).add(markdown_cell(SCRIPT))
    work.add(copy.deepcopy(work.cell("answer-activations")), after="answer-activations")
    (home / NAME / FILE).unlink()
    write_files(home / NAME, {"mine.ipynb": work.text()})
    nbgrader("submit", NAME, cwd=home)
    nbgrader("collect", NAME, cwd=root)
    (ada,) = (root / "submitted").iterdir()
    hand_in(root, "cut", work.text()[:500])
    hand_in(root, "plain", work.lose_metadata().text())

    command = [BIN / "nbgrader", "autograde", NAME]  # once from cold, with none of us imported
    done = subprocess.run(command, cwd=root, env=ENVIRONMENT, capture_output=True, text=True)
    assert done.returncode == 1 and "cut  feedforward.ipynb is not valid JSON" in done.stderr
    nbgrader("generate_feedback", NAME, cwd=root)
    nbgrader("release_feedback", NAME, cwd=root)
    nbgrader("fetch_feedback", NAME, cwd=home)
    nbgrader("export", cwd=root)

    seed = tomllib.loads((root / "grader.toml").read_text())["assignments"][NAME]["seed"]
    _, report = run_report(tmp_path, ada / NAME / "mine.ipynb", "--seed", seed, *ONLY)
    (result,) = report["submissions"]
    with (root / "grades.csv").open() as stream:
        exported = {row["student_id"]: row["score"] for row in csv.DictReader(stream)}
    assert 11 < result["score"] == float(exported[ada.name]) == float(exported["plain"]) < 21
    assert exported["cut"] == ""

    (page,) = (path.read_text() for path in (home / NAME / "feedback").glob("*/mine.html"))
    assert says in html.unescape(page)
    assert all(check["title"] in html.unescape(page) for check in result["items"][1]["checks"])
    assert SCRIPT not in page
    assert page.count(html.escape(SCRIPT)) >= 3  # as a cell, as a print and as a quiz answer


def test_release_and_feedback_hold_no_secret(root, api):
    hand_in(root, "ada", Work.released_in(root).choose(q1='"a"').text())
    assert api(root).autograde(NAME, "ada")["success"]
    assert api(root).generate_feedback(NAME, "ada")["success"]
    files = [path for step in ("release", "feedback") for path in (root / step).rglob("*.*")]
    shown = html.unescape("".join(path.read_text() for path in files))
    assert "Your answer, " in shown and ", is not right" in shown
    seed = tomllib.loads((root / "grader.toml").read_text())["assignments"][NAME]["seed"]
    why = COURSE.explanations(COURSE.quizzes[NAME])["q1"].values()
    for secret in ["(0, std,", "expect_variance", 'q1 = "c"', "HIDDEN", str(seed), *why]:
        assert secret not in shown


@pytest.mark.slow
def test_the_whole_course_validates_and_its_release_runs_in_a_kernel(tmp_path, api):
    root = tmp_path / "course"
    create_assignment(root, None, (), None, unconfined=False)
    assert "Success!" in nbgrader("validate", root / "source" / NAME / FILE, cwd=root)
    assert api(root).generate_assignment(NAME)["success"]
    work = Work.released_in(root).answer(activations=right("activations"), he=wrong("he")[0])
    work.add("from activations import relu\nassert relu(np.array([[-1]])) == 0")
    work.cells[-1]["id"] = "mine"
    ran = nbformat.reads(work.text(), 4)
    nbformat.validate(ran)
    NotebookClient(ran, allow_errors=True).execute()
    errors = {
        role(cell).get("grade_id"): output.ename
        for cell in ran.cells
        for output in cell.get("outputs", ())
        if output.output_type == "error"
    }
    unwritten = COURSE.exercises.keys() - {"activations", "he"}
    expected = {f"test-{name}": "NotImplementedError" for name in unwritten}
    failed = dict.fromkeys(("test-he", f"test-{NAME}", "grader-report"), "AssertionError")
    assert errors == expected | failed
    assert Work(ran).cell("test-activations").outputs[0].text.startswith("✓ activations passes")


def test_validate_fits_a_screen_gives_values_and_agrees_with_the_marker(root, api):
    written = {"q1": '"option c"', "q2": "b", "q3": "my_choice", "q4": '"a or b"'}
    work = Work.released_in(root).choose(**written)
    work.answer(he="def he_init(n_in, n_out, rng=None):\n    return np.ones((n_out, n_in))")
    folder = hand_in(root, "ada", work.text())
    validator = Validator()
    validator.stream = io.StringIO()
    validator.validate_and_print(str(folder / FILE))
    said = validator.stream.getvalue()
    assert len(said.splitlines()) <= 24
    said = " ".join(said.split())
    assert "✗ he: np.array_equal(A, B) should be False, but is True" in said
    (result,) = mark(folder / FILE, root / "courses" / NAME, only=NAME).submissions
    read = {check.id for check in result.items[0].checks if check.passed or check.answer == "b"}
    refused = {name for name in written if f"{NAME}_{name}: " in said}
    assert (read, refused) == ({"q1", "q2"}, {"q3", "q4"})


@pytest.mark.slow
def test_without_our_config_autograde_awards_nothing_and_says_why(root, api):
    hand_in(root, "ada", Work.released_in(root).answer(he=right("he")).text())
    (root / "nbgrader_config.py").write_text("c.CourseDirectory.course_id = 'course'")
    assert "grader's lines in nbgrader_config.py were not loaded" in nbgrader(
        "autograde", NAME, cwd=root
    )
    assert api(root).get_submission(NAME, "ada")["score"] == 0

    create_assignment(root, None, (), None, unconfined=False)
    assert api(root).autograde(NAME, "ada", force=False)["success"]
    assert api(root).get_submission(NAME, "ada")["score"] == 10
