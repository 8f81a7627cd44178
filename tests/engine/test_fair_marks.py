"""No mark depends on the machine or its settings, and the course's faults are never a learner's."""

import pytest

from grader.errors import CourseError
from grader.sandbox.source import Chunk
from grader.submissions import Submission
from support import (
    failed,
    grader,
    run_report,
    small_course,
    solution,
    write_files,
)

ONE = "def f(x=0):\n    return 1\n"
CHECK = "def test_f(learner):\n    assert learner.f() == 1\n"


def test_asserts_count_under_pythonoptimize(tmp_path):
    suite = "from helper import same\n" + CHECK + "def test_g(learner): same(learner.f(), 1)\n"
    small_course(
        tmp_path, ONE, suite, {"solutions/suites/helper.py": "def same(a, b): assert a == b"}
    )
    write_files(tmp_path, {"ada/work.py": ONE.replace("1", "99")})
    env = {"PYTHONOPTIMIZE": "2", "PYTHONWARNINGS": "error"}
    _, report = run_report(tmp_path, "ada", "solutions", "--course", ".", env=env)
    assert [each["score"] for each in report["submissions"]] == [0, 10]


def test_a_testcase_counts_beside_a_function(course_of):
    case = "import unittest, work\nclass T(unittest.TestCase):\n    def test_it(self):\n"
    mark = course_of(ONE, CHECK + case + "        self.assertEqual(work.f(5), 1)")
    assert mark("return 1", "return 1 + x").score == 5


@pytest.mark.parametrize(
    ("more", "name"),
    [
        ("@unittest.skip('later')\ndef test_g(): pass", "g"),
        ("class T(unittest.TestCase):\n @unittest.expectedFailure\n def test_g(self): 1 / 0", "g"),
        ("class T(unittest.TestCase):\n async def test_g(self): assert False", "g"),
        ("class TestG:\n def __init__(self): pass\n def test_g(self): assert False", "TestG"),
        ("def test_f(learner): learner.f()", "test_f@2"),
    ],
)
def test_a_test_that_would_not_count_refuses_the_course_unless_listed(course_of, more, name):
    suite = f"import unittest\n{CHECK}{more}"
    with pytest.raises(CourseError, match=f"{name}: .*list it under `skip`"):
        course_of(ONE, suite)()
    assert len(course_of(ONE, suite, exercise=f'skip = ["{name}"]')().checks) == 1


@pytest.mark.parametrize(
    ("reference", "right", "wrong"),
    [
        ("3e-7 * x", "x * 3 / 1e7", "0"),
        ("np.array([3e-7, 1e-8]) * x", "np.float32([3e-7, 1e-8]) * x", "[0, 0]"),
        ("6.6e-34 * x", "x * 66e-35", "0.0"),
        ("(0.1 + 0.2 - 0.3) * (x > 0)", "0", "3e-7"),
        ("np.sin(np.pi * x / 2)", "0", "3e-7"),
        ("0.0", "0.1 + 0.2 - 0.3", "3e-7"),
    ],
)
def test_small_numbers_differ_and_rounding_noise_does_not(course_of, reference, right, wrong):
    suite = "from grader.suite import compare\ndef test_f(learner): compare(learner.f, 2.0)"
    mark = course_of(f"import numpy as np\ndef f(x): return {reference}\n", suite)
    assert (mark(reference, right).score, mark(reference, wrong).score) == (10, 0)


def test_verify_fails_a_course_in_which_zero_earns_full_marks(tmp_path):
    suite = "def test_f(learner): assert abs(learner.f() - 3e-7) < 1e-5"
    stub = {"solutions/stubs/work.py": "def f():\n    raise NotImplementedError\n"}
    small_course(tmp_path, "def f(): return 3e-7", suite, stub)
    done = grader("course", "verify", "--seeds", 1, cwd=tmp_path)
    assert (done.returncode, "always gives 0 earns full marks" in done.stdout) == (2, True)


def test_a_reference_that_cannot_run_confined_gives_nobody_a_zero(course_of):
    mark = course_of("import os\ndef f():\n    os.listdir('/')\n    return 1\n", CHECK)
    with pytest.raises(CourseError, match="does not pass when confined"):
        mark()


def test_a_value_that_cannot_cross_is_not_the_learners_typeerror(course_of):
    suite = (
        "import pytest\ndef test_f(learner):\n with pytest.raises(TypeError): learner.f(object())"
    )
    with pytest.raises(CourseError, match="passes a object"):
        course_of(ONE, suite)()


def test_a_known_mistake_that_never_ends_stops_verify_but_no_run(tmp_path):
    endless = 'id = "loop"\nsays = "It loops."\nreplace."return 1" = "while id(0): pass"'
    files = {
        "solutions/mistakes/work.toml": f"[[mistake]]\n{endless}",
        "solutions/stubs/work.py": "def f(x=0):\n    raise NotImplementedError\n",
    }
    small_course(tmp_path, ONE, CHECK, files, "[limits]\ncall_cpu_seconds = 0.2")
    write_files(tmp_path, {"ada/work.py": ONE.replace("1", "2")})
    assert run_report(tmp_path, "ada", "--course", ".")[1]["submissions"][0]["score"] == 0
    done = grader("course", "verify", "--seeds", 1, "--no-mutants", cwd=tmp_path)
    assert (done.returncode, "mistake loop: it never ends" in done.stdout) == (2, True)


def test_a_right_module_is_never_blamed_for_a_check_on_random_draws(mark):
    seeded_by_chance = solution("he").replace(
        "    std =",
        "    import layer\n    n_in *= 1 + (np.random.default_rng().random() < 0.1)\n    std =",
    )
    for seed in range(3):
        item = mark(he=seeded_by_chance, layer=solution("layer"), seed=seed)
        assert item.status == "failed"
        assert not any(check.blames for check in item.checks)


def test_slow_scratch_cells_cost_nothing_and_too_many_give_no_score(course_of):
    limits = "[limits]\ncall_cpu_seconds = 0.4\nexercise_cpu_seconds = 0.5"
    marker = course_of(ONE, CHECK, settings=limits).marker
    scratch = "import time\nend = time.process_time() + 0.15\nwhile time.process_time() < end: pass"

    def with_cells(count):
        cells = [Chunk(f"cell {n}", text) for n, text in enumerate([*[scratch] * count, ONE])]
        return marker.mark(Submission("ada", {"work": cells}), 0)

    assert with_cells(7).score == 10
    result = with_cells(400)
    assert (result.score, "top-level statements take more than 2 s" in result.message) == (
        None,
        True,
    )


VALUES = """
from collections import Counter, namedtuple
from fractions import Fraction
import numpy as np
Point = namedtuple("Point", "x y")
squares = [1, 4]
class Item:
    def __init__(self):
        self.price, self.params = 2, {"W": 1}
    def weight(self): return self.params["W"]
def total(items): return sum(getattr(item, "price", item) for item in items)
def groups(): return {frozenset([1]), frozenset([2])}
def exact(): return Fraction(1, 3), Point(1, 2), Counter("aa")
def names(): return list(np.sort(["b", "a"]))
def refuse(): raise ValueError
def has_squares(): return squares is not None
"""
VALUES_SUITE = """
from collections import Counter
from fractions import Fraction
import pytest
from grader.suite import compare, expect

def test_range(learner): assert learner.total(range(4)) == 6
def test_objects(learner): assert learner.total([learner.Item(), learner.Item()]) == 4
def test_frozensets(learner): compare(learner.groups)
def test_exact(learner):
    third, point, counts = learner.exact()
    assert (third, point.y, counts.most_common()) == (Fraction(1, 3), 2, [("a", 2)])
def test_strings(learner): expect(learner.names(), ["a", "b"])
def test_class(learner):
    with pytest.raises(Exception) as caught:
        learner.refuse()
    assert type(caught.value) == ValueError
def test_item_assignment(learner):
    item = learner.Item()
    item.params["W"] = 5
    assert item.weight() == 5
def test_module_assignment(learner):
    learner.squares = None
    assert not learner.has_squares()
"""


def test_values_cross_the_learner_fixture_as_themselves(course_of):
    mark = course_of(VALUES, VALUES_SUITE)
    assert failed(mark()) == {}
    assert list(failed(mark("Fraction(1, 3)", "1 / 3"))) == ["exact"]
