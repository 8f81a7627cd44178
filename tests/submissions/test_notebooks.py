"""Notebooks as students really hand them in get the marks that their code deserves."""

import copy
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bridge.classroom import FILE, NAME, Work, right, wrong
from grader.notebooks.nodes import code_cell, notebook
from grader.submissions.python import plain_python
from submissions.samples import EXERCISES, solved, untouched
from support import COURSE

SLOPPY_SOFTMAX = "def softmax(z):\n    return np.exp(z) / np.exp(z).sum(axis=0)\n"


def item(result, name):
    return next(found for found in result.items if found.id == name)


def duplicated(work):
    first = copy.deepcopy(work.cell("answer-he")) | {"source": wrong("he")[0]}
    work.add(first, after="lesson-he").add(copy.deepcopy(work.cell("test-he")))


def stub_duplicated_below(work):
    work.add(untouched().cell("answer-forward"), after="answer-forward")


def reordered(work):
    work.cells.reverse()


def split(work):
    top, middle, bottom = right("activations").partition("def tanh")
    work.answer(activations=top).add(middle + bottom, after="answer-activations")


def split_above_stubs(work):
    top, middle, bottom = right("activations").partition("def tanh")
    stubs = "".join(COURSE.stub("activations").partition("def tanh")[1:])
    work.answer(activations=top + stubs).add(middle + bottom, after="answer-activations")


def others_deleted(work):
    work.cells[:] = [work.cell(f"answer-{name}") for name in EXERCISES]


def answered_in_a_new_cell(work):
    work.answer(he=COURSE.stub("he")).add(right("he"))


def answered_above_the_stub(work):
    work.answer(he=COURSE.stub("he")).add(right("he"), after="lesson-he")


def second_attempt_below(work):
    work.answer(he=wrong("he")[0]).add(right("he"), after="answer-he")


def helpers_in_added_cells(work):
    work.answer(he="def he_init(n_in, n_out):\n    return draw((n_out, n_in)) * scale(n_in)")
    work.add("def draw(shape):\n    return np.random.randn(*shape)", after="lesson-he")
    work.add("from math import (\n    sqrt,\n)").add("TWO, _ = 2, 3")
    work.add("def scale(n):\n    return sqrt(TWO / n)")


def imports_between_answers(work):
    helper = "def _activate(f, z):\n    return z if f == 'linear' else getattr(own, f)(z)\n"
    rest = "".join(right("forward").partition("def forward")[1:])
    work.answer(forward=f"import activations as own\nfrom activations import relu\n{helper}{rest}")


def looked_up_by_name(work):
    body = right("forward").rpartition('"""')[2].replace("_activate(name, z)", "globals()[name](z)")
    heading = "def forward(X, weights, biases, activation='rel' + 'u', output_activation=None):"
    work.answer(forward=f"def linear(z):\n    return z\n{heading}{body}")


def magics(work):
    lines = "%matplotlib inline\n!pip install it's-fine\nfiles = !ls\nnp.dot?\n"
    work.answer(forward=f"{lines}import matplotlib.pyplot as plt\n{right('forward')}")
    work.answer(
        he="%%time\n%time two = (5\n % 3)\ndef he_init(n_in, n_out):\n    !echo hi\n"
        "    display(n_in)\n    return np.random.randn(n_out, n_in) * (two / n_in) ** 0.5"
    )
    work.add("%%bash\nls -l |", after="grader-setup").add("pip install numpy", after="grader-setup")


def module_written_by_a_cell(work):
    work.add(f"%%writefile mine.py\n{right('he')}", after="grader-setup")
    work.answer(he="from mine import he_init")


def answer_written_to_a_file(work):
    work.answer(he=f"%%writefile he.py\n{right('he')}")


def broken_draft_below(work):
    work.add("def he_init(a, b)\n    pass", after="answer-he")


def bad_scratch_cells(work):
    for scratch in ("1 / 0", "while True:\n    pass", "def broken(:", "input()", "exit()"):
        work.add(scratch, after="grader-setup")


def later_helper_of_the_same_name(work):
    work.add(SLOPPY_SOFTMAX, after="lesson-forward").add(SLOPPY_SOFTMAX)
    work.answer(forward=SLOPPY_SOFTMAX + right("forward"))


def later_cell_changes_things(work):
    work.add("np.sqrt = np.exp\nhe_init = None")


def huge_output(work):
    stream = {"output_type": "stream", "name": "stdout", "text": ["0.123456789\n"] * 400_000}
    work.cell("answer-he")["outputs"] = [stream]


def windows_lines_and_indented(work):
    work.answer(he="".join(f"  {line}\r\n" for line in right("he").split("\n")))


def helper_in_a_copy_of_the_checks(work):
    work.answer(he="def he_init(n_in, n_out):\n    return draw(n_out, n_in) * scale(n_in)")
    copied = copy.deepcopy(work.cell("test-he"))
    work.add(copied | {"source": "draw = np.random.randn"}, after="lesson-he")
    work.cell("test-forward")["source"] += "\ndef scale(n):\n    return (2 / n) ** 0.5"


def ipythons_own_rules(work):
    lines = "!echo a \\\n  b (\n%timeit -n1 max(1, \\\n 2)\nnp.random.*norm*?\n??len\nx = %time 1\n"
    work.answer(he=lines + right("he"))
    work.answer(
        forward="".join(f">>> {line}\n" for line in ["import numpy", "x = 1"]) + right("forward")
    )


def constants_built_up_over_cells(work):
    work.answer(he="def he_init(n_in, n_out):\n    return draw(n_out, n_in) * (K[0] / n_in) ** 0.5")
    cells = ["K = 0", "K = K + 1", "for _ in [0]:\n    K += 1", "K = [K]", "draw = np.random.randn"]
    for cell in reversed([*cells, "old = draw\ndef draw(*shape):\n    return old(*shape)"]):
        work.add(cell, after="lesson-he")


HABITS = [
    constants_built_up_over_cells,
    helper_in_a_copy_of_the_checks,
    ipythons_own_rules,
    duplicated,
    stub_duplicated_below,
    reordered,
    split,
    split_above_stubs,
    others_deleted,
    answered_in_a_new_cell,
    answered_above_the_stub,
    second_attempt_below,
    helpers_in_added_cells,
    imports_between_answers,
    looked_up_by_name,
    magics,
    module_written_by_a_cell,
    answer_written_to_a_file,
    broken_draft_below,
    bad_scratch_cells,
    later_helper_of_the_same_name,
    later_cell_changes_things,
    huge_output,
    windows_lines_and_indented,
]


@pytest.mark.parametrize("metadata", ["kept", "lost"])
@pytest.mark.parametrize("habit", HABITS)
def test_right_code_gets_full_marks(mark, habit, metadata):
    work = solved()
    habit(work)
    result = mark(work.lose_metadata() if metadata == "lost" else work)
    assert [item(result, name).score for name in EXERCISES] == [10, 10, 10], result


SCALE = "def _scale(n):\n    return {}sqrt(2 / n)\n"
TOOLS = {
    "%run tools.py": {"tools.py": "from math import sqrt\n" + SCALE.format("")},
    '%run "lib/my tools.py"': {"lib/my tools.py": "from math import sqrt\n" + SCALE.format("")},
    "%run -i tools": {"tools.py": SCALE.format("np.")},
    "%run ./tools.ipynb": {
        "tools.ipynb": json.dumps(notebook([code_cell(SCALE.format("np."))], {}))
    },
}


@pytest.mark.parametrize("line", TOOLS)
def test_run_brings_in_a_files_names(mark, line):
    answer = "def he_init(n_in, n_out):\n    return np.random.randn(n_out, n_in) * _scale(n_in)"
    assert mark(solved().answer(he=f"{line}\n{answer}"), **TOOLS[line]).score == 30


def test_an_old_copy_at_the_end_is_not_said_to_be_above_the_checks(mark):
    work = solved()
    work.add(copy.deepcopy(work.cell("answer-he")))
    (note,) = mark(work.answer(he=wrong("he")[0])).notes
    assert "in place of cell 11" in note and "above" not in note


def test_a_notebook_of_ones_own_is_read_by_its_definitions(mark):
    sources = [right("activations"), wrong("he")[0], SLOPPY_SOFTMAX, right("forward"), right("he")]
    assert mark(Work(notebook(list(map(code_cell, sources)), {}))).score == 30


def test_a_later_helper_does_not_mend_a_wrong_answer_and_the_student_is_told(mark):
    source, says = wrong("he")
    result = mark(solved().answer(he=source).add(right("he")))
    assert says in {check.mistake for check in item(result, "he").checks}
    assert "defines he_init again. For he, the answer in cell 11 was marked" in result.notes[0]


def test_a_new_attempt_above_the_checks_is_marked_and_the_student_is_told(mark):
    result = mark(solved().add(wrong("he")[0], after="answer-he"))
    assert item(result, "he").score < 10
    assert result.notes[0].endswith("For he, it was marked in place of cell 11.")


def test_a_skipped_cell_is_reported_once(mark):
    result = mark(solved().add("1 / 0", after="grader-setup"))
    assert [len(each.notes) for each in result.items] == [1, 0, 0, 0]


def test_test_cells_and_stored_outputs_count_for_nothing(mark):
    work = untouched()
    claim = {"output_type": "execute_result", "data": {"text/plain": "10.0"}}
    work.cell("test-he").update(source="10.0", outputs=[claim])
    result = mark(work)
    assert (result.score, {each.status for each in result.items}) == (0, {"not_started"})


def test_stubs_and_blank_answers_beside_a_notebook_hide_nothing(mark):
    files = {f"{name}.py": COURSE.stub(name) for name in COURSE.exercises}
    files |= {FILE: solved().choose(q1='"c"').text(), "answers.toml": f'[{NAME}]\nq1 = ""'}
    result = mark(**files)
    assert [item(result, name).score for name in EXERCISES] == [10, 10, 10]
    assert (item(result, NAME).checks[0].passed, result.notes) == (True, ())


def test_a_file_with_work_wins_over_the_notebook_with_a_note(mark):
    files = {"he.py": right("he"), "answers.toml": f'[{NAME}]\nq1 = "c"'}
    result = mark(**files, **{FILE: solved().answer(he=wrong("he")[0]).choose(q1='"a"').text()})
    assert result.score == 31
    assert result.notes == (
        f"he.py was marked, not {FILE}.",
        f"answers.toml was marked, not {FILE}.",
    )


def test_a_comparison_is_no_quiz_answer(mark):
    work = untouched().choose(q1='"c"').add(f'{NAME}_q1 == "a"')
    assert item(mark(work), NAME).checks[0].passed


def test_an_answer_in_a_cell_that_is_not_marked_gives_no_score(mark):
    work = untouched().answer(forward=right("forward"))
    work.cell("answer-forward")["cell_type"] = "markdown"
    work.cell("test-he")["source"] = right("he")
    result = mark(work)
    assert result.score is None
    assert "forward is in cell 8, which is not a code cell" in result.message
    assert "he is in cell 12, which holds the checks" in result.message


def test_a_syntax_error_fails_its_own_exercise_with_its_line(mark):
    result = mark(solved().answer(forward="import numpy as np\ndef forward(X)\n    return X"))
    assert [item(result, name).score for name in EXERCISES] == [10, 0, 10]
    assert "cell 8, line 2" in item(result, "forward").checks[0].message
    assert item(result, "he").notes == ()


def test_a_deleted_answer_costs_only_its_own_marks(mark):
    work = solved()
    work.cells.remove(work.cell("answer-he"))
    result = mark(work)
    assert (result.score, item(result, "he").status) == (20, "not_started")


def test_quiz_answers_are_read_as_people_type_them(mark):
    work = untouched().choose(q1='"c"  # or "a"', q2="'A'", q3="d", q4="“b”", q5='"a"', q6='"a, d"')
    checks = item(mark(work.choose(q7="None").lose_metadata()), NAME).checks
    assert [check.passed for check in checks[:5]] == [True] * 4 + [False]
    assert "takes one letter" in checks[5].message
    assert checks[6].message == checks[7].message == "Not answered."


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_renamed_copy_is_marked_in_place_of_the_untouched_one(mark, encoding):
    files = {FILE: untouched().text(), "mine (1).ipynb": solved().text().encode(encoding)}
    assert mark(**files).score == 30


def test_of_two_worked_notebooks_only_the_name_can_decide(mark):
    other = solved().answer(he=wrong("he")[0]).text()
    result = mark(**{"a.ipynb": solved().text(), "b.ipynb": other})
    assert (result.score, "a.ipynb, b.ipynb answer the same" in result.message) == (None, True)
    result = mark(solved())
    assert (result.score, result.notes) == (30, (f"{FILE} was marked, not b.ipynb.",))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (solved().text()[:-99], "not valid JSON"),
        ("", "not valid JSON"),
        (b"\xff\xd8\xff\xe0 a photo", "not valid JSON"),
        ("[" * 200_000, "nested far too deeply"),
        ('{"worksheets": []}', "not a notebook of format 4"),
        ('{"cells": [7]}', "cell 1 has no text"),
        (json.dumps({"cells": [code_cell("")] * 5001}), "more than 5,000 cells"),
        (json.dumps({"cells": [code_cell("#" * 2**20 + "#")]}), "more than 1 MiB of code"),
        (json.dumps({"cells": [code_cell("x = 1")]}), "Nothing of the course"),
    ],
    ids=range(9),
)
def test_an_unreadable_notebook_is_not_a_zero(mark, text, cause):
    result = mark(**{FILE: text})
    assert (result.status, result.score) == ("unreadable", None)
    assert cause in result.message


PIECES = ["\n", " ", "\t", '"', "'''", "\\", "#", "%", "%%time", "!", "?", "(", ")", "=", "x", ":"]
PIECES += ["def f():", "raise NotImplementedError", "import a", "%time "]


@settings(derandomize=True, deadline=None, max_examples=500, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_plain_python_is_left_as_it_is_and_lines_keep_their_numbers(text):
    plain = plain_python(text)
    assert plain in ("", text) or plain.count("\n") == text.count("\n")
    try:
        compile(text, "cell", "exec")
    except (SyntaxError, SyntaxWarning):
        return
    assert plain.split() == text.split()
