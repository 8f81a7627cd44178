"""`grader course new` and `verify`, on a course with one thing wrong at a time."""

import shutil
import subprocess

import pytest

from classes.forked import grader
from grader.authoring.mutants import mutants
from support import BIN, ENVIRONMENT, write_files

SUITE = "solutions/suites/test_average.py"
SOLUTION = "solutions/average.py"
MANIFEST = "exercises/course.toml"
MISTAKES = "solutions/mistakes/average.toml"
KEY = "solutions/answers.toml"


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    folder = tmp_path_factory.mktemp("new") / "Statistics 101"
    assert grader("course", "new", folder).returncode == 0
    return folder


@pytest.fixture
def course(template, tmp_path):
    return shutil.copytree(template, tmp_path / "course")


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


def verify(course, *options):
    done = grader("course", "verify", "--seeds", 1, *options, cwd=course)
    assert "Traceback" not in done.stderr
    return done.returncode, done.stdout + done.stderr


def test_a_new_course_passes_with_no_surviving_mutant(course):
    code, told = verify(course)
    assert code == 0
    assert "No problems in the course statistics-101" in told
    assert "survives" not in told


def test_every_failing_check_is_listed(course):
    edit(course / SUITE, "def test_empty", "def test_a(learner): assert 0\ndef test_empty")
    edit(course / SUITE, "ValueError):", "KeyError):")
    told = verify(course, "--no-mutants")[1]
    assert "test_a: the reference" in told
    assert "test_empty: the reference" in told


def test_new_overwrites_nothing(course):
    edit(course / SOLUTION, "mean", "MINE")
    assert grader("course", "new", course).returncode == 2
    assert "MINE" in (course / SOLUTION).read_text(encoding="utf-8")


def test_a_suite_runs_under_plain_pytest(course):
    def plain(*options):
        command = [BIN / "pytest", "-q", *options]
        return subprocess.run(command, cwd=course, env=ENVIRONMENT, capture_output=True, text=True)

    assert "2 passed" in plain().stdout
    assert "2 failed" in plain("--grader-submission", "exercises").stdout


@pytest.mark.parametrize(
    ("file", "old", "new", "told"),
    [
        (
            MANIFEST,
            "points = 10",
            'points = "ten"',
            "course.toml: exercise average, points: must be a",
        ),
        (MANIFEST, "points = 10", "points\u00a0= 10", "non-breaking space"),
        (MANIFEST, "points = 10", "pionts = 10", "pionts: is not a known field"),
        (MANIFEST, 'id = "average"', 'id = "random"', "already has a module called random"),
        (MANIFEST, 'id = "average"', 'id = "mean"', "solutions/mean.py is missing"),
        (MANIFEST, 'title = "My course"', "title = My course", "not valid TOML"),
        (MANIFEST, "format = 1", 'format = 1\npackages = ["nosuch"]', "packages: nosuch can't be"),
        (SOLUTION, "### END SOLUTION", "### END SOLUTION\n# Begin solution", "a mark is exactly"),
        (KEY, 'q1 = "b"', 'q1 = "e"', 'answers.toml: [basics], q1: "e" is not among the letters'),
        (KEY, "q3 = 1.33", "", "[basics], q3: is missing"),
        ("quizzes/basics.toml", '"average"', '"mode"', "question q1, lesson: name one"),
        ("exercises/lessons/average.md", "3.0", "4.0", "average.md: the solution fails"),
        ("exercises/lessons/average.md", "3.0", "Decimal(3)", "is no Python literal"),
        (SOLUTION, "    ### END SOLUTION\n", "", "line 3: this solution never ends"),
        (SOLUTION, "sum(numbers)", "sum(numbers", "average.py, line 6: SyntaxError"),
        (SOLUTION, "def average", "import pytest\ndef average", "the course allows only"),
        (SOLUTION, "the mean", "a mean", "average.py is not what its solution leaves"),
        (SUITE, "import pytest", "import nosuch", "test_average.py, line 1: the suite can't be"),
        (SUITE, "def test_empty(learner):", "def test_empty(learner)", "test_average.py, line"),
        (SUITE, "def test_empty(learner)", "def test_empty(learner, db)", "db"),
        (SUITE, "ValueError):", "KeyError):", "test_empty: the reference solution does not pass"),
        (SUITE, "@points(1)", "@points(-1)", "test_empty: points: give a number above 0"),
        (SUITE, "@points(1)", "@pytest.mark.skip", "can't be marked skip"),
        (SUITE, "@points(1)", "def test_free(): pass\n@points(1)", "the stub earns"),
        (MISTAKES, '" / "', '" % "', "mistake floor-division, replace: ' % ' is not in"),
        (MISTAKES, '" // "', '" * 1 / "', "mistake floor-division: it earns full marks"),
        (MISTAKES, '" // "', '" /// "', "its replacement is broken"),
    ],
)
def test_a_mistake_in_a_course_file_is_named(course, file, old, new, told):
    edit(course / file, old, new)
    code, output = verify(course, "--no-mutants")
    assert code == 2
    assert told in output


def test_a_mistake_whose_score_depends_on_the_seed_is_found(course):
    coin = "def test_coin(learner, rng):\n    compare(learner.average, [1, 2 + rng.integers(2)])\n"
    edit(course / SUITE, "@points(1)", coin + "@points(1)")
    code, told = verify(course, "--no-mutants", "--seeds", 6)
    assert code == 2
    assert "give each check cases that always catch it" in told


def test_a_hole_in_a_suite_shows_as_a_surviving_mutant(course):
    edit(course / SUITE, "pytest.raises(ValueError)", "pytest.raises(Exception)")
    assert "survives: solutions/average.py, line 5:  pass" in verify(course)[1]
    edit(course / MISTAKES, "[[mistake]]", 'equivalent = ["pass"]\n[[mistake]]')
    assert "survives" not in verify(course)[1]


def test_mutants_change_one_thing_between_the_marks():
    solution = "LIMIT = 1 + 2\n### BEGIN SOLUTION\né = (a + b) * c  # why\n### END SOLUTION\n"
    found = {mutant.text.removesuffix("  # why") for mutant in mutants(solution)}
    assert {"é = (a - b) * c", "é = (a + b) / c", "é = c", "pass"} <= found
    assert all(mutant.source.startswith("LIMIT = 1 + 2\n") for mutant in mutants(solution))


@pytest.mark.parametrize(
    ("keys", "told"), [("abca", "the longest option gets 4 of 4"), ("bbbc", "option b gets 3 of 4")]
)
def test_a_guessable_quiz_is_refused(course, keys, told):
    quiz, key = 'title = "Guess"\n', "[basics]\n"
    for number, right in enumerate(keys):
        options = [letter * (2 if letter == right else 1) for letter in "abc"]
        quiz += f'[[question]]\nid = "q{number}"\ntext = "Which?"\noptions = {options}\n'
        key += f'q{number} = "{right}"\n'
    write_files(course, {"quizzes/basics.toml": quiz, KEY: key})
    code, output = verify(course, "--only", "basics")
    assert code == 2
    assert told in output


def test_recutting_overwrites_an_edit_only_when_told_to(course):
    stub = course / "exercises/average.py"
    edit(stub, "# YOUR CODE HERE", "# my own hint")
    code, told = verify(course, "--recut", "--no-mutants")
    assert (code, "-    # my own hint" in told) == (2, True)
    assert "my own hint" in stub.read_text(encoding="utf-8")
    assert verify(course, "--recut", "--yes", "--no-mutants")[0] == 0
    assert "my own hint" not in stub.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "line",
    ["1 / 0", "pytest.skip('later')", "pytest.exit('bye')", "assert learner.average([1]) == 2"],
)
def test_a_broken_suite_is_never_a_learners_zero(course, line):
    edit(course / SUITE, "    compare(learner.average, [1, 2])", f"    {line}")
    done = grader("run", "solutions", "--course", ".", cwd=course)
    assert done.returncode == 2
    assert "test_average.py, line 9: test_lists" in done.stderr
