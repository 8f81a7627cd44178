"""`grader nbgrader init`, for other courses and in folders that are in use."""

import shutil
import subprocess
import sys
from pathlib import Path

import nbgrader
import pytest

from bridge.classroom import FILE, NAME, Work, hand_in, right
from grader.errors import CourseError, UsageError
from grader.notebooks.creation import create_assignment
from grader.notebooks.maths import with_typeset_maths
from grader.notebooks.nodes import load_notebook
from support import write_files

WORDS = {
    "exercises/course.toml": 'format = 1\nid = "words"\ntitle = "Words"\n'
    '[[exercise]]\nid = "shout"\ntitle = "Shouting"\npoints = 4\n'
    '[[quiz]]\nid = "week-1"\npoints = 2\n',
    "exercises/lessons/shout.md": "# Shouting\n\n```pycon\n>>> shout('a')\n'A'\n>>> shout(1)\n"
    "Traceback (most recent call last):\nAttributeError: no\n```\n",
    "quizzes/week-1.toml": 'title = "Week 1"\n'
    '[[question]]\nid = "vowels"\nkind = "multiple"\ntext = "Is a<b or 2*3*4 `a<b`?"\n'
    'options = ["a", "b", "e"]\n'
    '[[question]]\nid = "share"\nkind = "numeric"\ntext = "One eighth?"\ntolerance = 0.001\n',
    "solutions/answers.toml": '[week-1]\nvowels = ["a", "c"]\nshare = 0.125\n',
    "solutions/shout.py": "def shout(text):\n    ### BEGIN SOLUTION\n    return text.upper()\n"
    "    ### END SOLUTION\n",
    "solutions/suites/test_shout.py": "def test_upper(learner):\n"
    "    assert learner.shout('ab') == 'AB'\n",
}


def init(root, course=None, only=(), name=None):
    return create_assignment(root, course, only, name, unconfined=False)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*.*") if path.suffix != ".pyc"}


def test_a_course_of_ones_own_with_every_kind_of_question(tmp_path, api):
    root = tmp_path / "class"
    init(root, write_files(tmp_path / "words", WORDS))
    assert api(root).generate_assignment("words")["success"]
    work = Work.released_in(root, "words").answer(shout="def shout(t):\n    return t.upper()")
    assert "a&#60;b or 2&#42;3&#42;4 `a<b`?" in work.cell("question-week_1_vowels")["source"]
    attempts = {
        "quoted": ('"c, a"', '"0,125"', 6),
        "python": ('[\n  "a",  # sure\n  "c",\n]', "1 / 8", 6),
        "wrong": ('"a"', "0.13", 4),
    }
    for student, (vowels, share, score) in attempts.items():
        work.choose("week_1", vowels=vowels, share=share)
        hand_in(root, student, work.text(), file="words.ipynb", name="words")
        assert api(root).autograde("words", student)["success"]
        assert api(root).get_submission("words", student)["score"] == score

    namespace = {}
    for tag in ("grader-setup", "grader-tools", "answer-shout", "test-shout"):
        exec(work.cell(tag)["source"].partition("# Lets one")[0], namespace)
    namespace["shout"] = lambda text: str(text).upper()
    with pytest.raises(AssertionError, match="should raise AttributeError"):
        exec(work.cell("test-shout")["source"], namespace)


def test_provided_files_and_written_stubs_are_released(tmp_path, api):
    root, stub = tmp_path / "class", "def shout(text):\n    return text  # too quiet"
    files = {"exercises/data/words.txt": "hi", "solutions/stubs/shout.py": stub}
    files["solutions/shout.py"] = "def shout(text):\n    return text.upper()\n"
    init(root, write_files(tmp_path / "words", WORDS | files))
    assert api(root).generate_assignment("words")["success"]
    assert (root / "release" / "words" / "data" / "words.txt").read_text() == "hi"
    assert Work.released_in(root, "words").cell("answer-shout")["source"].endswith(stub)


def test_a_reference_that_fails_when_confined_is_refused(tmp_path):
    outside = write_files(tmp_path, {"outside.txt": ""}) / "outside.txt"
    solution = WORDS["solutions/shout.py"].replace("return", f"open({str(outside)!r}); return")
    course = write_files(tmp_path / "words", WORDS | {"solutions/shout.py": solution})
    with pytest.raises(CourseError, match="shout"):
        init(tmp_path / "class", course)
    assert not (tmp_path / "class").exists()


def test_a_stub_that_earns_marks_is_refused_before_anything_is_written(tmp_path):
    free = {"solutions/suites/test_shout.py": "def test_exists(learner):\n    learner.shout\n"}
    with pytest.raises(CourseError, match="the stub earns 4 points"):
        init(tmp_path / "class", write_files(tmp_path / "words", WORDS | free))
    assert not (tmp_path / "class").exists()


def test_a_second_init_changes_nothing(root):
    for edited in (root / "source" / NAME / FILE, root / "courses" / NAME / "solutions" / "he.py"):
        edited.write_text(edited.read_text().replace("He init", "Kaiming init"))
    before = contents(root)
    init(root)
    with pytest.raises(UsageError, match="holds he, feedforward, and may hold your edits"):
        init(root, only=["xavier"])
    assert contents(root) == before


def test_one_course_gives_several_assignments(root, api, tmp_path):
    init(root, only=["xavier"], name="week2")
    assert api(root).generate_assignment("week2")["success"]
    work = Work(load_notebook(root / "release" / "week2" / FILE)).answer(xavier=right("xavier"))
    hand_in(root, "ada", work.text(), name="week2")
    assert api(root).autograde("week2", "ada")["success"]
    marked = api(root).get_submission("week2", "ada")
    assert (marked["score"], marked["max_score"]) == (10, 10)
    with pytest.raises(UsageError, match="week2 is an assignment of"):
        init(root, write_files(tmp_path / "words", WORDS), name="week2")
    with pytest.raises(UsageError, match="can't be called"):
        init(root, name="../week3")


def test_it_neither_takes_over_an_assignment_nor_lets_secrets_be_released(tmp_path):
    write_files(tmp_path, {f"source/{NAME}/mine.ipynb": "{}"})
    with pytest.raises(UsageError, match="already holds an assignment"):
        init(tmp_path, only=["he"])
    with pytest.raises(UsageError, match="which nbgrader releases to students"):
        init(tmp_path, write_files(tmp_path / "source" / "words", WORDS))


@pytest.mark.slow
def test_other_assignments_grade_as_before(tmp_path, api):
    # What `nbgrader quickstart` makes, without its six processes.
    root, example = tmp_path / "course", Path(nbgrader.__file__).parent / "docs/source/user_guide"
    shutil.copytree(example / "source", root / "source")
    write_files(
        root, {"nbgrader_config.py": 'c.IncludeHeaderFooter.header = "source/header.ipynb"'}
    )
    (root / "source" / "ps1" / "problem2.ipynb").unlink()
    assert api(root).generate_assignment("ps1")["success"]
    shutil.copytree(root / "source" / "ps1", root / "submitted" / "hacker" / "ps1")

    def marks():
        assert api(root).autograde("ps1", "hacker")["success"]
        with api(root).gradebook as gradebook:
            (notebook,) = gradebook.find_submission("ps1", "hacker").notebooks
            return {grade.name: grade.auto_score for grade in notebook.grades}

    before, config = marks(), (root / "nbgrader_config.py").read_text()
    init(root, only=["he"])
    assert (root / "nbgrader_config.py").read_text().startswith(config.rstrip())
    assert any(before.values())
    assert marks() == before

    assert api(root).generate_assignment(NAME)["success"]  # with the course's own header
    hand_in(root, "hacker", Work.released_in(root).text())
    assert api(root).autograde(NAME, "hacker")["success"]


def test_without_the_extra_it_says_how_to_install_it(tmp_path):
    code = "import sys; sys.modules['nbgrader'] = None; from grader.cli import main; main()"
    command = [sys.executable, "-c", code, "nbgrader", "init", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, 'pip install ".[nbgrader]"' in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("formula", "latex"),
    [
        ("a⁽ˡ⁻¹⁾ = f(zᵢ)", "a^{(l-1)} = f(z_{i})"),
        ("√(6 / (n_in + 1)) %", r"\sqrt{6 / (n_{\mathrm{in}} + 1)} \%"),
        ("Σⱼ exp(x²)", r"\sum _{j} \operatorname{exp}(x^{2})"),
    ],
)
def test_formulas_are_typeset(formula, latex):
    assert with_typeset_maths(f"So:\n\n```formula\n{formula}\n```\n") == f"So:\n\n$${latex}$$\n"
