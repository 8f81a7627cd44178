"""Code that goes wrong costs only the marks that it touches."""

import pytest

from support import copy_course, run_report, solution, write_files

RIGHT = solution("activations")
TANH_POINTS = 2


def failures(item):
    return [check for check in item.checks if not check.passed]


@pytest.mark.parametrize(
    ("body", "told"),
    [
        ("return input()", "input() has nobody to ask"),
        ("import sys; sys.exit(0)", "calls exit"),
        ("exit()", "calls exit"),
        ("import os; os._exit(0)", "ended the Python process (exit code 0)"),
        ("raise KeyboardInterrupt", "ended the Python process"),
        ("return tanh(z)", "calls itself"),
        ("return np.ones(10**10)", "more memory"),
        ("return [0] * 10**7", "too large"),
        ("return np.zeros(10**7)", "too large"),
        ("x = []; x.append(x); return x", "contains itself"),
        ("return 10**100_000", "an integer of more than 131,072 bits"),
        ("import ctypes; ctypes.string_at(0)", "crashed Python (SIGSEGV)"),
        ("import os; os.abort()", "crashed Python"),
        ("import scipy", "the course allows only numpy"),
        ("import pytest", "the course allows only numpy"),
        ("import importlib; importlib.import_module('pytest')", "No module named 'pytest'"),
        ("return (row for row in z)", "a generator object"),
        ("print(z)", "None came back"),
        ("raise type('Skipped', (BaseException,), {})()", "Skipped"),
    ],
)
def test_a_bad_function_costs_only_its_own_checks(mark, body, told):
    item = mark(activations=f"{RIGHT}\ndef tanh(z):\n    {body}\n")
    assert item.score == 10 - TANH_POINTS
    assert all(told in check.message for check in failures(item))


@pytest.mark.parametrize(
    ("body", "told"),
    [
        ("while id(0): pass", "endless loop"),
        ("while id(0): print('x' * 1000)", "endless loop"),
        ("while True: __import__('time').sleep(1)", "sleeping or waiting"),
        ("sum(range(10**12))", "endless loop"),
    ],
)
def test_a_second_overrun_ends_the_exercise_and_earned_marks_stay(mark_impatiently, body, told):
    item = mark_impatiently(activations=f"{RIGHT}\ndef tanh(z):\n    {body}\n")
    first, second, *rest = failures(item)
    assert told in first.message
    assert told in second.message
    assert [check.message for check in rest] == [
        "Not run: your code had overrun a limit twice."
    ] * 2
    assert item.score == 4.5
    assert len(item.output.encode()) < 65 * 1024


def test_one_overrun_costs_one_check_and_shows_the_loop(mark_impatiently):
    source = (
        f"{RIGHT}\ndef relu(z):\n    n = 0\n    while z.any():\n        n += 1\n        n -= 1\n"
    )
    (failure,) = failures(mark_impatiently(activations=source))
    assert failure.id == "relu"
    assert source.split("\n")[failure.line - 1] == "    while z.any():"


@pytest.mark.parametrize(
    ("statement", "told"),
    [
        ("while id(0): pass", "endless loop"),
        ("name = input('Name? ')", "nobody to ask"),
        ("import sys; sys.exit()", "SystemExit"),
        ("import os; os._exit(0)", "ended the Python process"),
        ("import ctypes; ctypes.string_at(0)", "crashed Python"),
        ("import matplotlib.pyplot as plt, math", "matplotlib is not one of your files"),
        ("big = bytearray(10**10)", "MemoryError"),
        ("for n in range(10**6): globals()[n] = bytes(10**7)", "out of memory"),
        ("assert 1 == 2", "AssertionError"),
    ],
)
def test_a_bad_top_level_statement_is_skipped_and_reported(mark_impatiently, statement, told):
    item = mark_impatiently(he=f"{statement}\n{solution('he')}")
    assert item.score == 10
    (note,) = item.notes
    assert note.startswith("exercises/he.py, line 1 was skipped")
    assert told in note


def test_skipped_statements_do_not_use_up_the_exercises_time(tmp_path):
    course = copy_course(tmp_path / "course", call_cpu_seconds=0.4, exercise_cpu_seconds=1.5)
    write_files(tmp_path, {"he.py": "while id(0): pass\n" * 5 + solution("he")})
    _, report = run_report(tmp_path, "he.py", "--course", course, "--only", "he")
    assert report["submissions"][0]["score"] == 10


def test_an_endless_loop_in_a_module_imported_late_is_skipped_too(mark_impatiently):
    late = "def pre_activation(W, a, b):\n    import helper\n    return helper.f(W, a, b)\n"
    item = mark_impatiently(layer=late, helper="while id(0): pass\nf = lambda W, a, b: W @ a + b\n")
    assert item.score == 10


def test_closing_the_connection_is_not_taken_for_a_kill_from_outside(mark_impatiently):
    source = f"{RIGHT}\ndef relu(z):\n    import os, time; os.closerange(3, 64); time.sleep(99)\n"
    (failure,) = failures(mark_impatiently(activations=source))
    assert "closed the grader's own connection" in failure.message


def test_a_print_flood_costs_nothing_and_is_cut(mark):
    item = mark(he=solution("he").replace("    std =", "    print('\\x1b[2J' * 10**6)\n    std ="))
    assert item.score == 10
    assert item.output.endswith("[only the first 64 KiB are kept]")
    assert "\x1b" not in item.output


def test_a_syntax_error_names_its_line(mark):
    item = mark(he="import numpy as np\n\ndef he_init(n_in, n_out)\n    pass\n")
    assert (item.status, item.score) == ("failed", 0)
    assert (item.checks[0].file, item.checks[0].line) == ("exercises/he.py", 3)
    assert "SyntaxError: expected ':'" in item.checks[0].message


@pytest.mark.parametrize("source", ["x = " + "(" * 5000, "x = 1" + "+1" * 200_000, "a\0b"])
def test_source_that_python_chokes_on_is_the_learners_failure(mark, source):
    assert mark(he=source).status == "failed"


def test_an_empty_file_is_not_started(mark):
    item = mark(he=" \n")
    assert (item.status, item.checks[0].message) == ("not_started", "exercises/he.py is empty.")


def test_a_missing_function_is_named_with_its_likely_misspelling(mark):
    item = mark(activations=RIGHT.replace("def tanh", "def tan_h"))
    assert item.score == 10 - TANH_POINTS
    assert "does not define tanh. It defines tan_h" in failures(item)[0].message


def test_an_exception_shows_the_learners_frames_alone(mark):
    item = mark(layer="import numpy as np\ndef pre_activation(W, a, b):\n    return np.stack([])\n")
    frames = [line for line in item.checks[0].message.split("\n") if ", line " in line]
    assert frames == ["exercises/layer.py, line 3, in pre_activation:  return np.stack([])"]
