"""Notebook recovery, on notebooks that are damaged at random."""

import copy
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bridge.classroom import NAME, Work, right
from grader.notebooks.source import source_notebook
from grader.submissions import read_submission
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
