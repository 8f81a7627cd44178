"""Questions with each learner's own numbers, in real nbgrader and real kernels."""

import base64
import json
import re
import zlib

import nbformat
import pytest
from nbclient import NotebookClient

import grader as api
from bridge.classroom import Work, hand_in, nbgrader
from grader.errors import CourseError
from grader.notebooks.nodes import load_notebook, save_notebook
from grader.notebooks.source import source_notebook
from quiz.asking import QUIZ, edit, quiz_course, worked
from support import grader, write_files

pytestmark = pytest.mark.slow

CELLS = ["choice-shares_percent", "choice-shares_merged"]
NO_GRADER = "import sys\nsys.modules.update(grader=None, jinja2=None)"


def run(work, *, rewrites=True):
    """In a fresh kernel. Jupyter's editors act on the request to rewrite a cell."""
    notebook = nbformat.reads(work.text(), 4)
    notebook.cells.insert(0, nbformat.v4.new_code_cell(NO_GRADER))

    def executed(cell, execute_reply, **_):
        for payload in execute_reply["content"].get("payload", ()) if rewrites else ():
            assert (payload["source"], payload["replace"]) == ("set_next_input", True)
            cell.source = payload["text"]

    NotebookClient(notebook, allow_errors=True, on_cell_executed=executed).execute()
    del notebook.cells[0]
    return Work(json.loads(json.dumps(notebook)))


def printed(work, tag):
    return "".join(o.get("text") or o.get("evalue") for o in work.cell(tag)["outputs"])


def answered(work):
    work = Work(work.notebook)
    for tag in CELLS:
        answer = f'= "{worked(printed(work, tag))}"'
        work.cell(tag)["source"] = work.cell(tag)["source"].replace('= ""', answer)
    return work


def cleared(work):
    work = Work(work.notebook)
    for cell in work.cells:
        cell.get("outputs", []).clear()
    return work


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nbgrader")
    course = quiz_course(folder / "words")
    done = grader("nbgrader", "init", folder / "root", "--course", course.root)
    assert done.returncode == 0, done.stderr
    path = folder / "root/source/words/words.ipynb"
    source = Work(load_notebook(path))  # as the instructor leaves it, having run it
    cell = source.cell(CELLS[0])
    cell["source"] = cell["source"].replace('"")', '"349fe88080df-0e67d9")')
    save_notebook(path, source.notebook)
    nbgrader("generate_assignment", "words", cwd=folder / "root")
    return folder / "root"


@pytest.fixture(scope="module")
def released(root):
    return Work.released_in(root, "words")


@pytest.fixture(scope="module")
def ada(released):
    return answered(run(released))


@pytest.fixture(scope="module")
def unpasted(released):
    return answered(run(released, rewrites=False))


def mark(course, tmp_path, work):
    (result,) = api.mark(write_files(tmp_path / "in", {"w.ipynb": work.text()}), course).submissions
    return result.message or result.score


def test_the_release_holds_only_questions(released):
    assert not re.search(r"times / words|second - both|349fe88080df", released.text())
    packed = released.cell("sets-shares_percent")["source"].split('"')[1]
    texts = json.loads(zlib.decompress(base64.b64decode(packed)))
    assert all(re.fullmatch(r"A text of \d+ words has “the” \d+ times\.\D+", t) for t in texts)


def test_numbers_outlast_a_restart_and_lost_outputs_and_metadata(course, ada, tmp_path):
    again = run(cleared(ada))
    assert all(printed(ada, tag).startswith(printed(again, tag)) for tag in CELLS)
    assert "passes its visible checks" in printed(again, "test-shares")
    assert mark(course, tmp_path, cleared(again).lose_metadata()) == 2


def test_a_second_copy_of_the_cell_does_not_change_the_numbers(course, ada, unpasted, tmp_path):
    line = printed(unpasted, CELLS[0]).splitlines()[-1]
    assert mark(course, tmp_path, Work(ada.notebook).add(f'{line}\nshares_percent = ""')) == 2


def test_where_the_cell_is_not_rewritten_its_output_counts(course, unpasted, tmp_path):
    assert mark(course, tmp_path, unpasted) == 2
    again = run(unpasted)
    assert "missing or damaged" in printed(again, "test-shares")
    assert "A text of" not in printed(again, CELLS[0])
    assert "missing or damaged" in mark(course, tmp_path, again)


def test_nbgrader_marks_as_run_does_after_an_update_and_lists_copies(root, ada, unpasted):
    for name, work in {"ada": ada, "bo": cleared(ada), "cy": unpasted}.items():
        hand_in(root, name, work.text(), "words.ipynb", name="words")
    edit(root.parent / "words" / QUIZ, "integer(200, 999)", "integer(1000, 2000)")
    done = grader("nbgrader", "autograde", "words", "--report", "report", cwd=root)
    assert "lowest 2, highest 2" in done.stdout, done.stdout + done.stderr
    listed = "  ada, bo: shares.percent, shares.merged\n"
    assert listed in done.stdout
    assert "share their numbers" in (root / "report" / "index.html").read_text("utf-8")
    assert listed.strip() in nbgrader("autograde", "words", cwd=root)  # with all up to date


def test_a_question_too_large_for_a_notebook_is_refused(course):
    draws = ", ".join(f'v{n} = "integer(1, 10 ** 12)"' for n in range(20))
    edit(course.root / QUIZ, "{ words =", f"{{ {draws}, words =")
    edit(course.root / QUIZ, "A text", "".join(f"{{{{ v{n} }}}} " for n in range(20)))
    with pytest.raises(CourseError, match="notebook too large"):
        source_notebook(course, course.select())
