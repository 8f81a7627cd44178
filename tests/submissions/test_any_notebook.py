"""Notebooks, and the files beside them, that are damaged at random."""

import copy
import json
import random
from pathlib import PurePosixPath

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bridge.classroom import NAME, Work, right
from grader.notebooks.source import source_notebook
from grader.submissions import from_files, read_submission
from grader.submissions.files import File
from support import COURSE

EXERCISES = ["activations", "forward", "he"]
SOLVED = Work(source_notebook(COURSE, COURSE.select([*EXERCISES, NAME])))
SOLVED.answer(**{name: right(name) for name in EXERCISES}).choose(q1='"c"')
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)
junk = st.recursive(
    st.none() | st.booleans() | st.floats() | st.text(max_size=4) | st.just("code"),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["nbgrader", "grade_id", "source"]), inner, max_size=2)
    ),
    max_leaves=4,
)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("fuzz") / "ada.ipynb"

    def from_json(notebook):
        path.write_text(json.dumps(notebook), encoding="utf-8")
        return read_submission(path, COURSE, "ada")

    return from_json


@seeded
@given(st.data())
def test_cells_in_any_order_with_copies_and_lost_labels_keep_every_answer(read, data):
    work = Work(SOLVED.notebook)
    copies = data.draw(st.lists(st.sampled_from(work.cells), max_size=4))
    work.cells[:] = data.draw(st.permutations(work.cells + copy.deepcopy(copies)))
    for cell in data.draw(st.lists(st.sampled_from(work.cells), max_size=30)):
        cell["metadata"] = {}
        cell.pop("id", None)
    submission = read(work.notebook)
    for name in EXERCISES:
        answer = [chunk for chunk in submission.modules[name] if not chunk.fills_gaps][-1]
        assert answer.text.split() == right(name).split()
    assert b'"c"' in submission.answers


@seeded
@given(st.data())
def test_any_field_may_hold_anything(read, data):
    notebook = copy.deepcopy(SOLVED.notebook)
    for holder in data.draw(st.lists(st.sampled_from([notebook, *notebook["cells"]]), max_size=9)):
        holder[data.draw(st.sampled_from(sorted(holder)))] = data.draw(junk)
    submission = read(notebook)
    assert bool(submission.unreadable) != bool(submission.modules or submission.answers)


PIECES = [*"\n\n\n\n \t\"'\\#%!?()[]{}=:;,./*x\xa0\f", "    ", "'''", "..", ".py", "-i ", "he"]
PIECES += ["%%time", "%time ", "%run ", "%%writefile ", "# In[1]:", "# %%", ">>> ", "In [1]: "]
PIECES += ["def he_init():", "def relu(", "pass", "from ", "import ", "get_ipython()", ".system("]
PIECES += ["get_ipython().run_cell_magic(", "'time', '', ", "feedforward_q1", "q1", "c", "1"]
NAMES = ["he.py", "a/he.py", "x.py", "x/__init__.py", "answers.toml", "a.txt", "a.html", "a.docx"]


def test_no_text_in_any_file_or_cell_crashes_the_reader():
    rng = random.Random(0)

    def text():
        return "".join(rng.choices(PIECES, k=rng.randrange(14)))

    for _ in range(400):
        cells = [{"cell_type": "code", "source": text()} for _ in range(5)]
        texts = {name: text() for name in rng.sample(NAMES, 3)}
        texts["a.ipynb"] = json.dumps({"cells": cells})
        files = [File(PurePosixPath(n), lambda _, t=t: t.encode()) for n, t in texts.items()]
        found = from_files(files, COURSE, "ada")
        assert bool(found.unreadable) != bool(found.modules or found.answers is not None)
