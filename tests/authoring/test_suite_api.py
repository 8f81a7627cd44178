"""Each thing that the authoring guide says a suite can do, against right and wrong code."""

import pytest

from classes.forked import grader
from grader.course import load_course
from grader.marking.runs import open_marker
from grader.sandbox.settings import Confinement
from grader.submissions import Submission
from support import write_files

SOLUTION = """
import warnings

LIMIT = 3

class Full(OverflowError):
    pass

class Stack:
    ### BEGIN SOLUTION
    def __init__(self):
        self.items = []

    def push(self, item):
        if len(self.items) == LIMIT:
            raise Full("no room")
        self.items.append(item)

    def __len__(self):
        return len(self.items)

    def __str__(self):
        return f"stack of {len(self)}"

    def __lt__(self, other):
        return len(self) < len(other)
    ### END SOLUTION

def order(items):
    items.sort()

def shout(word):
    print(word.upper())
    warnings.warn("loud", DeprecationWarning)

def evens(count):
    yield from range(0, 2 * count, 2)

def half(number):
    return {"half": number / 2}
"""
SUITE = """
"PYTEST_DONT_REWRITE: the pytest that runs this test would otherwise rewrite the asserts."
import pytest
from grader.suite import observe, special

@pytest.fixture(scope="module")
def word():
    return "hey"

@pytest.fixture
def stack(learner):
    return learner.Stack()

def test_object(stack):
    stack.items = [1]
    stack.push(2)
    stack.push(3)
    assert (stack.items, len(stack)) == ([1, 2, 3], 3)

def test_special_methods(learner, stack):
    fuller = learner.Stack()
    fuller.items = [1]
    assert str(stack) == "stack of 0", stack
    assert [special(stack, "__lt__", fuller), special(fuller, "__lt__", stack)] == [True, False]

def test_own_exception(learner, stack):
    stack.items = [0] * learner.LIMIT
    with pytest.raises(learner.Full, match="no room"):
        stack.push(1)
    with pytest.raises(ArithmeticError):
        stack.push(1)

def test_in_place(learner):
    assert observe(learner.order, [2, 1]).args[0] == [1, 2], "The list should end up sorted."

def test_prints(learner, word):
    with pytest.warns(DeprecationWarning):
        assert observe(learner.shout, word).printed == "HEY\\n"

def test_generator(learner):
    assert list(learner.evens(3)) == [0, 2, 4]

class TestHalf:
    @pytest.mark.parametrize("number", [1, 3])
    def test_half(self, learner, number):
        secret_name = learner.half(number)["half"]
        assert secret_name == pytest.approx(number / 2)
"""
MANIFEST = (
    'format = 1\nid = "c"\ntitle = "C"\n[[exercise]]\nid = "things"\ntitle = "T"\npoints = 7\n'
)


@pytest.fixture(scope="module")
def failures(tmp_path_factory):
    files = {
        "exercises/course.toml": MANIFEST,
        "solutions/things.py": SOLUTION,
        "solutions/suites/test_things.py": SUITE,
    }
    course = load_course(write_files(tmp_path_factory.mktemp("course"), files))
    with open_marker(course, (), Confinement.REQUIRED) as marker:

        def with_change(old, new):
            changed = Submission("ada", course.modules_with("things", SOLUTION.replace(old, new)))
            item = marker.mark_exercise(changed, "things", 0)
            return {check.id: check.message for check in item.checks if not check.passed}

        yield with_change


def test_right_code_passes_every_check(failures):
    assert failures("", "") == {}


@pytest.mark.parametrize(
    ("old", "new", "check", "told"),
    [
        ("self.items.append(item)", "pass", "object", "after push(2) on the same object"),
        ('raise Full("no room")', "pass", "own_exception", "should have raised Full"),
        ('Full("no room")', 'Full("oops")', "own_exception", "the wrong message"),
        ('Full("no room")', 'KeyError("no room")', "own_exception", "KeyError"),
        ('Full("no room")', 'Full("oops")', "own_exception", '"oops"'),
        ("Full(OverflowError)", "Full", "own_exception", "should be an exception class"),
        ('f"stack of {len(self)}"', 'str(vars(self).pop("items"))', "special_methods", "Stack()"),
        ("stack of", "pile of", "special_methods", 'expected "stack of 0", got "pile of 0"'),
        ("len(self) < len(other)", "True", "special_methods", "Stack() < Stack()"),
        ("items.sort()", "sorted(items)", "in_place", "The list should end up sorted."),
        (".upper()", "", "prints", 'shout("hey")'),
        (
            "range(0, 2 * count, 2)",
            "range(count)",
            "generator",
            "expected [0, 2, 4], got [0, 1, 2]",
        ),
        ("range(0, 2 * count, 2)", "iter(lambda: 'x' * 10**6, 0)", "generator", "far more than"),
    ],
)
def test_wrong_code_fails_just_its_check(failures, old, new, check, told):
    failed = failures(old, new)
    assert list(failed) == [check]
    assert told in failed[check]


def test_an_operator_on_an_object_tells_the_author_the_way_round(tmp_path):
    files = {
        "exercises/course.toml": MANIFEST,
        "solutions/things.py": SOLUTION,
        "solutions/suites/test_things.py": "def test_it(learner): learner.Stack() < 1",
    }
    done = grader("run", "solutions", "--course", ".", cwd=write_files(tmp_path, files))
    assert (done.returncode, "special(obj" in done.stderr) == (2, True)


def test_a_plain_assert_shows_the_result_beside_the_references(failures):
    told = failures("number / 2", "number // 2")["half[3]"]
    assert told.endswith('half(3)\nresult["half"] differs:  expected 1.5, got 1')


def test_a_suite_that_trips_over_a_result_fails_the_learner_and_is_not_quoted(failures):
    failed = failures('return {"half": number / 2}', "pass")
    assert list(failed) == ["half[1]", "half[3]"]
    assert failed["half[1]"].startswith("None came back")
    assert "secret_name" not in failed["half[1]"]
