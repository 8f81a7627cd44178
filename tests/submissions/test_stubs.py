"""What is still the stub, in courses of every kind."""

import json

import pytest

from bridge.classroom import Work
from grader.course import load_course
from grader.notebooks.source import source_notebook
from grader.submissions import is_stub, is_untouched, read_submission
from submissions.samples import EXERCISES, FULL, HE, finished, untouched
from support import COURSE, write_files

STUB = COURSE.stub("he")
RAISE = "raise NotImplementedError"
PLACEHOLDERS = ["pass", "...", "return None", f'{RAISE}("he")', 'raise Exception("TODO")']


def hidden(code, indent="    "):
    return "".join(f"{indent}{line}\n" for line in ("### BEGIN SOLUTION", code, "### END SOLUTION"))


def course_of(folder, solutions, **files):
    manifest = "".join(f'[[exercise]]\nid = "{n}"\ntitle = "T"\npoints = 1\n' for n in solutions)
    files |= {f"solutions/{name}.py": source for name, source in solutions.items()}
    files["exercises/course.toml"] = f'format = 1\nid = "own"\ntitle = "Own"\n{manifest}'
    return load_course(write_files(folder / "course", files))


@pytest.mark.parametrize(
    "source",
    ["", "# later", f"import math  # Ada\n{STUB}", *(STUB.replace(RAISE, p) for p in PLACEHOLDERS)],
)
def test_a_stub_is_one_whatever_its_comments_and_placeholder(source):
    assert is_stub(source, "he", COURSE)


@pytest.mark.parametrize(
    "source",
    [
        HE,
        STUB.replace(RAISE, "return n_in"),
        STUB.replace(RAISE, "raise ValueError"),
        STUB.replace(RAISE, f"n_in = 2\n    {RAISE}"),
        f"{STUB}from mine import he_init",
        "from mine import *",
        STUB.replace("):", ")"),
    ],
)
def test_work_is_never_one(source):
    assert not is_stub(source, "he", COURSE)


def test_pass_is_work_where_it_is_the_answer(tmp_path):
    course = course_of(tmp_path, {"errors": f"class Odd(Exception):\n{hidden('pass')}"})
    assert not is_stub("class Odd(Exception):\n    pass", "errors", course)
    assert is_stub(f"# Ada\n{course.stub('errors')}", "errors", course)


def test_an_added_return_is_work(tmp_path):
    solution = f"def show(x):\n    if not x:\n{hidden('return x', ' ' * 8)}    print(x)"
    course = course_of(tmp_path, {"show": solution})
    assert not is_stub(course.stub("show").replace(RAISE, "return"), "show", course)


def test_a_file_may_be_named_after_the_module_that_the_tests_import(tmp_path):
    manifest = course_of(tmp_path, {"hello": hidden("print(1)", "")}).root / "exercises/course.toml"
    manifest.write_text(manifest.read_text("utf-8") + 'module = "week1.Solution"', "utf-8")
    files = write_files(tmp_path / "ada", {"week1/Solution.py": "print(2)", "notes.py": "x = 1"})
    found = read_submission(files, load_course(tmp_path / "course"), "ada")
    assert (found.modules["hello"][0].text, found.doubts) == ("print(2)", {})


def test_only_a_notebooks_untouched_cells_are_untouched(tmp_path):
    work = untouched().add(HE, after="lesson-he")
    found = read_submission(write_files(tmp_path, {"a.ipynb": work.text()}), COURSE, "ada")
    assert [is_untouched(found.modules[n], n, COURSE) for n in EXERCISES] == [True, True, False]


@pytest.mark.parametrize("placeholder", PLACEHOLDERS)
def test_no_code_stub_hides_an_answer_above_it_or_in_a_copy(mark, placeholder):
    stub = STUB.replace(RAISE, placeholder)
    assert mark(finished().answer(he=stub).add(HE, after="lesson-he")).score == FULL
    assert mark(untouched().answer(he=stub), **{"x-Copy1.ipynb": finished().text()}).score == FULL


def test_a_code_stub_that_looks_like_work_gives_no_zero(mark):
    work = finished().answer(he=STUB.replace(RAISE, "print('fill me')")).add(HE, after="lesson-he")
    assert "defines he_init again" in mark(work).message


def test_an_exercise_with_no_names_is_found_by_its_file_or_its_cell(tmp_path):
    scripts = {"hello": hidden("print('hello')", ""), "total": hidden("total = 3", "")}
    course = course_of(tmp_path, scripts, **{"exercises/units.py": "M = 1"})

    def read(folder, files):
        return read_submission(write_files(tmp_path / folder, files), course, "ada")

    found = read("a", {"Hello (1).py": "print(1)", "units.py": "M = 2", "x/units-1.py": "\0"})
    assert (list(found.modules), found.doubts, found.notes) == (["hello"], {}, ())
    assert list(read("b", {"hello.py": "print(1)", "mine.py": "total = 3"}).doubts) == ["total"]
    found = read("c", {"a.ipynb": json.dumps(source_notebook(course, course.select()))})
    assert ["print(" in chunk.text for chunk in found.modules["total"]] == [False]
    assert "total = 3" in found.modules["total"][0].text


def test_a_script_or_variable_gets_the_cells_that_it_needs_and_no_others(tmp_path):
    first = "x = input()\nfor n in x:\n    y = n\nrate = 2\nprint(y)"
    solutions = {"one": first, "two": first, "three": "total = 3", "four": "rate = rate + 1"}
    course = course_of(tmp_path, {name: hidden(code, "") for name, code in solutions.items()})
    work = Work(source_notebook(course, course.select())).answer(**solutions)
    work.answer(three=course.stub("three")).add("total = 3", after="lesson-three")
    write_files(tmp_path, {"ada.ipynb": work.add("input()", after="lesson-one").text()})
    modules = read_submission(tmp_path / "ada.ipynb", course, "ada").modules
    assert {name: [chunk.text for chunk in chunks] for name, chunks in modules.items()} == {
        **{name: [code] for name, code in solutions.items()},
        "four": [first, "rate = rate + 1"],
    }


@pytest.mark.parametrize("function", ["task{}", "solve"])
def test_a_long_course_sends_each_exercise_only_what_it_needs(tmp_path, function):
    body = hidden("return sqrt(x)")
    sources = {
        f"task{n}": f"from math import sqrt\ndef {function.format(n)}(x):\n{body}print(sqrt(4))"
        for n in range(300)
    }
    course = course_of(tmp_path, sources)
    write_files(tmp_path, {"ada.ipynb": json.dumps(source_notebook(course, course.select()))})
    modules = read_submission(tmp_path / "ada.ipynb", course, "ada").modules
    assert [len(modules[name]) for name in sources] == [1] * 300
