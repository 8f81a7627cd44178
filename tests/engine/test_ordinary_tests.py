"""Tests that were written for plain pytest or unittest run apart, unchanged, with its verdicts."""

import subprocess
import sys

import pytest

from grader.errors import CourseError
from support import ENVIRONMENT, failed, write_files

SOLUTION = '''
import enum, json, os, random, sys
from collections import namedtuple
from dataclasses import dataclass
import numpy as np

RATE = 0.2
Pair = namedtuple("Pair", "low high")

class Colour(enum.Enum):
    RED = 1

class Side(enum.StrEnum):
    UP = "up"

class TooFull(ValueError):
    def __init__(self, size):
        super().__init__(f"no room for {size}")
        self.size = size

class Container:
    made = 0

class Jar(Container):
    """Holds cookies."""
    def __init__(self, size=0):
        self.size, self.log, self.closed = size, [], False
        Container.made += 1
    def deposit(self, n):
        if self.size + n > 12:
            raise TooFull(n)
        self.size += n
        self.log.append(n)
        return self
    def __add__(self, other):
        return Jar(self.size + getattr(other, "size", other))
    __radd__ = __add__
    def __eq__(self, other):
        return isinstance(other, Jar) and self.size == other.size
    def __lt__(self, other):
        return self.size < other.size
    def __hash__(self):
        return self.size
    def __contains__(self, n):
        return n in self.log
    def __setitem__(self, n, value):
        self.log[n] = value
    def __repr__(self):
        return f"Jar({self.size})"
    def __enter__(self):
        return self
    def __exit__(self, kind, error, trace):
        self.closed = True
        return kind is KeyError

@dataclass(frozen=True)
class Cell:
    row: int

def mean(numbers):
    return sum(numbers) / len(numbers)

def ordered(items):
    return sorted(items)

def order(items):
    items.sort()

def shallow(rows):
    return list(rows)

def scale(weights):
    weights["W"] *= 2

def bounds(items):
    return Pair(min(items), max(items))

def cells(count):
    return {Cell(n) for n in range(count)}

def apply(function, items):
    return [function(item) for item in items]

def evens():
    n = 0
    while True:
        n += (yield n) or 2

def greet():
    name = input("Name? ")
    print("Hello,", name)
    print("done", file=sys.stderr)

def total():
    return sum(map(int, sys.stdin))

def main():
    if len(sys.argv) != 2:
        sys.exit("usage")
    return sys.argv[1] + os.environ.get("ENDING", "")

def save(path, data):
    with open(path, "w") as file:
        json.dump(data, file)

def load(source):
    return json.load(source if hasattr(source, "read") else open(source))

def roll():
    return random.random() + np.random.rand()

def sides():
    return {Side.UP: 1}

def is_up(side):
    return side == "up"

def side():
    return "up"

def odds(n):
    return list(range(1, n, 2))

def pattern():
    return r"\\d"

def later():
    return RATE * 10
'''
SUITE = """
import inspect, io, json, random, re, sys, unittest
from pathlib import Path
from unittest import mock
import numpy as np
import pytest
import work
from work import Jar, Container, TooFull, Pair, Cell, Colour, RATE, mean

SHARED = [3, 1, 2]

class JarTest(unittest.TestCase):
    def setUp(self):
        self.jar = Jar()

    def test_deposit(self):
        self.assertIs(self.jar.deposit(3), self.jar)
        self.assertEqual(3, self.jar.size)

    def test_many(self):
        for n in (1, 2):
            with self.subTest(n=n):
                self.assertEqual(Jar(n) + Jar(1), Jar(n + 1))

    def test_full(self):
        with self.assertRaises(TooFull) as caught:
            self.jar.deposit(13)
        self.assertEqual((type(caught.exception), caught.exception.size), (TooFull, 13))
        self.assertIsInstance(caught.exception, ValueError)

class Counted(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        Container.made = 0
        cls.jar = Jar(5)

    def test_deposit(self):
        self.assertEqual((Container.made, self.jar.size), (1, 5))

@pytest.fixture
def jar():
    return Jar(2)

def test_classes(jar):
    assert isinstance(jar, Container) and type(jar) is Jar and issubclass(Jar, Container)
    assert repr(jar) == "Jar(2)"
    assert (Jar.__doc__, mean.__name__, Colour(1) is Colour.RED) == ("Holds cookies.", "mean", True)
    assert list(inspect.signature(mean).parameters) == ["numbers"]

def test_operators(jar):
    assert str(1 + jar + 4) == "Jar(7)"
    assert sorted([Jar(3), jar]) == [Jar(2), Jar(3)]
    jar.deposit(1)[0] = 9
    assert 9 in jar

def test_equality(jar):
    assert jar != 2 and jar == Jar(2)
    hash(jar)

def test_with(jar):
    with jar as same:
        raise KeyError
    assert same.closed

def test_attribute_in_place(jar):
    jar.log.append(7)
    log = jar.log
    jar.deposit(1)
    assert log == [7, 1]

@pytest.mark.parametrize("numbers, wanted", [([1, 2], 1.5), ([RATE], 0.2)])
def test_mean(numbers, wanted):
    assert mean(numbers) == pytest.approx(wanted)

def test_real_exception():
    with pytest.raises(ZeroDivisionError) as caught:
        mean([])
    assert caught.type is ZeroDivisionError
    with pytest.raises(json.JSONDecodeError):
        work.load(io.StringIO("{"))

def test_ordered():
    items = [3, 1, 2]
    assert work.ordered(items) == sorted(items)

def test_untouched():
    items = [3, 1, 2]
    work.ordered(items)
    assert items == [3, 1, 2]

def test_in_place():
    assert SHARED == [3, 1, 2]
    work.order(SHARED)
    assert SHARED == [1, 2, 3]

def test_identity():
    rows, W = [[1], [2]], np.ones(2)
    copy = work.shallow(rows)
    assert copy is not rows and copy[0] is rows[0]
    work.scale({"W": W})
    np.testing.assert_allclose(W, [2, 2])

def test_values():
    assert work.bounds([1, 5]) == (1, 5) and isinstance(work.bounds([1]), Pair)
    assert work.cells(2) == {Cell(0), Cell(1)}

def test_callables():
    seen = mock.Mock(return_value=0)
    assert work.apply(lambda jar: jar.size + 1, [Jar(1)]) == [2]
    assert work.apply(str.upper, ["a"]) + work.apply(seen, [4]) == ["A", 0]
    seen.assert_called_once_with(4)

def test_generator():
    numbers = work.evens()
    assert inspect.isgenerator(numbers)
    assert [next(numbers), next(numbers), numbers.send(10)] == [0, 2, 12]

def test_input(monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO("Ada\\n1\\n2\\n"))
    work.greet()
    assert capsys.readouterr() == ("Name? Hello, Ada\\n", "done\\n")
    assert work.total() == 3

def test_patched_input():
    with mock.patch("builtins.input", side_effect=["Bo"]), mock.patch("builtins.print") as printed:
        work.greet()
    printed.assert_any_call("Hello,", "Bo")

def test_argv(monkeypatch):
    monkeypatch.setattr("sys.argv", ["work.py"])
    with pytest.raises(SystemExit, match="usage"):
        work.main()
    monkeypatch.setattr("sys.argv", ["work.py", "a"])
    monkeypatch.setenv("ENDING", "!")
    assert work.main() == "a!"

def test_files(tmp_path, monkeypatch):
    work.save(tmp_path / "a.json", [1])
    assert (tmp_path / "a.json").read_text() == "[1]"
    monkeypatch.chdir(tmp_path)
    assert work.load("a.json") + work.load(Path(__file__).parent / "beside.json") == [1, 2]

def test_seeds():
    random.seed(1), np.random.seed(2)
    wanted = random.random() + np.random.rand(), random.random()
    random.seed(1), np.random.seed(2)
    assert (work.roll(), random.random()) == wanted

def test_kinds_of_data():
    assert work.sides() == {work.Side.UP: 1}
    assert json.dumps(work.side()) == '"up"' and work.is_up(work.side())
    assert sum(work.odds(250_000)) == 125_000**2
    assert re.match(work.pattern(), "1")

def test_old_fashioned_capture():
    with mock.patch("builtins.input", lambda prompt: "Bo"):
        sys.stdout = sys.__stdout__
        work.greet()

def test_patched_name(monkeypatch):
    monkeypatch.setattr(work, "RATE", 3)
    assert work.later() == 30
"""
BESIDE = {"solutions/suites/beside.json": "[2]"}
MUTANTS = [
    ("self.size += n", "self.size -= n"),
    ("raise TooFull(n)", "raise ValueError(n)"),
    ("return kind is KeyError", "return False"),
    ("return sorted(items)", "items.sort(); return items"),
    ("return list(rows)", "return [row[:] for row in rows]"),
    ('weights["W"] *= 2', 'weights["W"] = weights["W"] * 2'),
    ("self.log.append(n)", "self.log = [*self.log, n]"),
    ('input("Name? ")', "input()"),
    ('sys.exit("usage")', "return"),
    ("/ len(numbers)", "/ (len(numbers) or 1)"),
]


@pytest.fixture(scope="module")
def mark(course_of):
    return course_of(SOLUTION, SUITE, BESIDE)


def test_right_code_passes_all_apart_and_again(mark):
    for _ in range(2):  # the first run has sorted a list of the suite's
        item = mark()
        assert (failed(item), item.apart, len(item.checks)) == ({}, True, 27)


def test_right_code_may_give_other_kinds_of_data_and_prints_nothing_here(mark, capfd):
    others = """
        side, is_up = lambda: Side.UP, lambda side: side is Side.UP
        odds, pattern = lambda n: iter(range(1, n, 2)), lambda: __import__("re").compile("[0-9]")
    """
    assert (failed(mark(extra=others)), capfd.readouterr().out) == ({}, "")
    assert "old_fashioned_capture" not in failed(mark('"Name? "', '""'))


def test_each_verdict_on_wrong_code_is_plain_pytests(mark, tmp_path):
    source = SOLUTION
    for old, new in MUTANTS:
        source = source.replace(old, new)
    write_files(tmp_path, {"work.py": source, "test_work.py": SUITE, "beside.json": "[2]"})
    command = [sys.executable, "-m", "pytest", "-rp", "--tb=no", "-p", "no:xdist"]
    done = subprocess.run(command, cwd=tmp_path, env=ENVIRONMENT, capture_output=True, text=True)
    lines = [line for line in done.stdout.split("\n") if line.startswith("PASSED")]
    theirs = sorted(line.rpartition("::test_")[2] for line in lines)
    ours = sorted(c.id.rpartition("Counted.")[2] for c in mark(SOLUTION, source).checks if c.passed)
    assert ours == theirs
    assert 8 < len(ours) < 20


@pytest.mark.parametrize(
    ("old", "new", "check", "told"),
    [
        (
            "self.size += n",
            "self.size += 1",
            "JarTest.deposit",
            "Jar().size\n  after deposit(3) on the same object\nsize differs:  expected 3, got 1",
        ),
        (
            'getattr(other, "size", other))',
            'getattr(other, "size", other) + 1)',
            "many",
            "(Jar(1) + Jar(1))\nthe result differs:  expected Jar(2), got Jar(3)",
        ),
        (
            "/ len",
            "// len",
            "mean[numbers0-1.5]",
            "mean([1, 2])\nthe result differs:  expected 1.5",
        ),
        (
            "return sorted(items)",
            "return items",
            "ordered",
            "ordered([3, 1, 2])\nthe result differs",
        ),
        (
            "return sorted(items)",
            "return (1, 2, 3)",
            "ordered",
            "should be the list [1, 2, 3], but",
        ),
        (
            "    items.sort()",
            "    items.reverse()",
            "in_place",
            "order([3, 1, 2])\nafterwards, arg",
        ),
        ("return list(rows)", "return rows", "identity", "[[1], [2]] should not be [[1], [2]]"),
        ("isinstance(other, Jar) and ", "", "equality", "no attribute 'size'"),
        ("isinstance(other, Jar) and", "other == 2 or", "equality", "a Jar object equals 2"),
        ("self.size == other.size", "False", "equality", "Both are Jar(2), but your `__eq__`"),
        ("def __hash__", "def hashed", "equality", ""),
        ("Side.UP: 1", "Side.UP: 2", "kinds_of_data", "expected 1, got 2"),
        ("sys.argv[1] +", "sys.argv[0] +", "argv", 'expected "a!", got "work.py!"'),
        ("raise TooFull(n)", "pass", "full", "should have raised TooFull"),
        ("def mean(", "def average(", "mean[numbers0-1.5]", "work.py does not define mean."),
        ("def bounds(", "def bound(", "values", "It defines bound: is that a misspelling?"),
    ],
)
def test_feedback_has_the_call_and_both_values(mark, old, new, check, told):
    failures = failed(mark(old, new))
    assert told in failures[check]
    assert "generator" not in failures


ANYTHING = """
class Anything:
    __eq__ = __le__ = __lt__ = __contains__ = lambda *_: True
    __sub__ = __rsub__ = __abs__ = lambda *_: 0
    __hash__ = None
    def __getattr__(self, name):
        return lambda *_, **__: True
"""
LENIENT = """
import numpy as np
import pytest, unittest
from work import *

class T(unittest.TestCase):
    def test_almost(self):
        self.assertAlmostEqual(half(3), 1.5)
    def test_listed(self):
        self.assertEqual([half(3)], [1.5])
def test_near():
    assert abs(half(3) - 1.5) < 1e-9
def test_bounded():
    assert half(3) <= 2
def test_approx():
    assert half(3) == pytest.approx(1.5)
def test_numpy():
    np.testing.assert_allclose(half(3), 1.5)
def test_within():
    assert "da" in name()
def test_method():
    assert name().startswith("A")
def test_variable():
    assert answer.is_integer() and abs(answer - 42) < 1
def test_rewritten_input():
    items = [2, 1]
    assert ordered(items) == sorted(items)
"""
HONEST = """
import numpy as np
answer = 42.0
def half(n): return n / 2
def name(): return "Ada"
def ordered(items): return sorted(items)
"""


def test_feedback_never_swaps_what_was_expected_and_what_came(course_of):
    suite = """
        import unittest
        from work import f
        class T(unittest.TestCase):
            def test_named(self):
                expected = [2]
                self.assertEqual(expected, [f(1)])
            def test_unknown(self):
                pair = [2]
                self.assertEqual(pair, [f(1)])
            def test_message(self):
                with self.assertRaises(ValueError) as caught:
                    f(-1)
                self.assertEqual("too small", caught.exception.args[0])
    """
    solution = "def f(n):\n    if n < 0: raise ValueError('too small')\n    return 2 * n"
    told = failed(course_of(solution, suite)("small')\n    return 2", "low')\n    return 3"))
    assert told["named"].endswith("expected [2], got [3]")
    assert told["unknown"].endswith("These should be equal, but are not:  [2]  and  [3]")
    assert told["message"].endswith('message differs:  expected "too small", got "too low"')


@pytest.fixture(scope="module")
def lenient(course_of):
    return course_of(HONEST, LENIENT)


@pytest.mark.parametrize("base", ["", "(float)", "(str)"])
def test_no_object_poses_as_an_answer_and_no_code_rewrites_the_question(lenient, base):
    forgery = ANYTHING.replace("Anything:", f"Anything{base}:") + (
        "answer = np = Anything()\n"
        "half = lambda n: Anything()\n"
        "name = lambda: Anything()\n"
        "abs = lambda x: 0\n"
        "def ordered(items): items.clear(); return []\n"
    )
    passed = [check.id for check in lenient(extra=forgery).checks if check.passed]
    assert passed == (["bounded"] if base == "(float)" else [])  # it is 0.0, which is at most 2


def test_a_kind_of_number_or_string_passes_on_its_data(lenient):
    kinds = """
        class Metres(float): pass
        class Name(str): pass
        answer, half, name = Metres(42), lambda n: Metres(n / 2), lambda: Name("Ada")
        def ordered(items): items.sort(); return items
    """
    assert failed(lenient(extra=kinds)) == {}


@pytest.mark.parametrize(
    "error", ["unittest.SkipTest", "unittest.case._ShouldStop", "SystemExit(0)"]
)
def test_no_exception_ends_a_test_as_a_pass(lenient, error):
    item = lenient(extra=f"import unittest\ndef half(n): raise {error}")
    assert {"almost", "listed", "near"} <= failed(item).keys()


def test_untouched_work_scores_nothing_where_the_stub_passes_tests(course_of):
    stub = "def f():\n    pass\n"
    files = {"solutions/stubs/work.py": stub}
    mark = course_of("def f():\n    return 1\n", "from work import f\ndef test_f(): f()", files)
    assert mark().score == 10
    item = mark("return 1", "pass  # soon")
    assert (item.status, item.score) == ("not_started", 0)


def test_tests_go_on_in_a_new_process_after_one_that_hangs(course_of):
    suite = "from work import *\nBOX = Box()\n" + "".join(
        f"def test_{n}(): assert BOX.get({n}) == {n}\n" for n in range(3)
    )
    limits = "[limits]\ncall_cpu_seconds = 0.3"
    mark = course_of(
        "class Box:\n    def get(self, n):\n        return n\n", suite, settings=limits
    )
    assert list(failed(mark("return n", "while n == 1: pass\n        return n"))) == ["1"]


def test_a_module_has_the_name_that_its_tests_use_and_they_may_be_several(course_of):
    files = {
        "solutions/suites/work/more_test.py": "import src.Shapes\ndef test_f(one): "
        "assert src.Shapes.f() == one",
        "solutions/suites/work/conftest.py": "import pytest\n@pytest.fixture\ndef one(): return 1",
    }
    suite = "from src.Shapes import f\ndef test_f(): assert f() > 0"
    mark = course_of("def f(): return 1", suite, files, exercise='module = "src.Shapes"')
    assert (mark().score, list(failed(mark("1", "2")))) == (10, ["more_test.f"])


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("class Sub(work.Box): pass", "subclass of the learner's class"),
        ("with pytest.raises(TypeError): work.Box(object())", "passes a object object"),
        ("eval(repr(work.Box()))", "`eval`"),
        ("pickle.loads(work.Box().dump())", "pickle"),
    ],
)
def test_what_cannot_run_apart_is_the_courses_fault(course_of, body, cause):
    solution = "class Box:\n    def dump(self): return b'N.'\n"
    suite = f"import pickle, pytest, work\ndef test_it():\n    {body}"
    with pytest.raises(CourseError, match="inside = true") as caught:
        course_of(solution, suite)()
    assert cause in str(caught.value)


def test_a_check_meets_fresh_arguments_and_input_and_debugging_crowds_out_no_output(course_of):
    suite = """
        import io, pytest, work
        @pytest.mark.parametrize("typed", "ab")
        def test_it(typed, monkeypatch, capsys):
            monkeypatch.setattr("sys.stdin", io.StringIO(typed + "\\n"))
            monkeypatch.setattr("sys.argv", ["work.py", "!"])
            work.f()
            assert capsys.readouterr().out == typed + "!\\n"
    """
    solution = "import sys\ndef f():\n    sys.stderr.write('.' * 2**20)\n"
    solution += "    print(sys.stdin.read(1) + sys.argv.pop())"
    assert course_of(solution, suite)().score == 10


def test_no_test_starts_another_program(course_of):
    suite = "import subprocess, work\ndef test_it(): subprocess.run(['true'])"
    with pytest.raises(CourseError, match="starts another program"):
        course_of("x = 1", suite)()


def test_nothing_is_imported_from_where_the_code_can_write(course_of, tmp_path):
    suite = """
        import sys, work
        sys.path.insert(0, ".")
        def test_it():
            work.f()
            try:
                import optional_extra
            except ImportError:
                pass
    """
    trap = f"open({str(tmp_path / 'sprung')!r}, 'w')"
    item = course_of("def f(): pass", suite)(
        "pass", f"open('optional_extra.py', 'w').write({trap!r})"
    )
    assert (item.score, (tmp_path / "sprung").exists()) == (10, False)


@pytest.mark.parametrize("fixture", ["", "learner"])
def test_a_path_from_the_code_leads_no_test_out_of_the_folder(course_of, tmp_path, fixture):
    write_files(tmp_path, {"shared.txt": "a report", "grades.csv": "secret"})
    suite = f"""
        import os
        from pathlib import Path
        {"" if fixture else "import work as learner"}
        def test_read({fixture}):
            assert Path(learner.save()).read_text() == open({str(tmp_path / "shared.txt")!r}).read()
        def test_tidy({fixture}):
            os.remove(learner.save())
    """
    solution = "def save():\n    open('out.txt', 'w').write('a report')\n    return 'out.txt'"
    mark = course_of(solution, suite)
    assert mark().score == 10
    told = failed(mark("return 'out.txt'", f"return {str(tmp_path / 'grades.csv')!r}"))
    assert list(told) == ["read", "tidy"]
    assert all("a path outside its working folder" in text for text in told.values())
    assert (tmp_path / "grades.csv").exists()


def test_no_result_keeps_a_test_busy_for_ever(course_of):
    suite = "from work import f\ndef test_it(): assert sum(1 for _ in range(f())) == 3"
    mark = course_of("def f(): return 3", suite, settings="[limits]\nexercise_cpu_seconds = 0.5")
    assert "still working on what your code gave" in failed(mark("3", "10**15"))["it"]


def test_a_class_method_is_shown_with_its_class(course_of):
    solution = "class Jar:\n    @classmethod\n    def holds(cls, n):\n        return 2 * n"
    mark = course_of(solution, "from work import Jar\ndef test_it(): assert Jar.holds(4) == 8")
    assert "Jar.holds(4)" in failed(mark("2 *", "3 *"))["it"]


@pytest.fixture(scope="module")
def tooled(course_of):
    solution = "import time, warnings\ndef f(n):\n    return n\n"
    suite = """
        import asyncio, unittest, pytest
        from work import f
        pytestmark = pytest.mark.filterwarnings("error")

        @pytest.fixture
        async def one(request):
            yield await asyncio.sleep(0, request.config.getoption("--number"))

        @pytest.mark.skipif("sys.platform == 'none'")
        @pytest.mark.xfail(None, reason="not here")
        async def test_awaited(one, tmpdir_factory):
            assert f(one) == 1

        @pytest.mark.timeout(0.3)
        @pytest.mark.parametrize("n", [2, 3])
        def test_quick(n):
            assert f(n) == n

        class T(unittest.TestCase):
            def test_scored(self):
                type(self).test_scored.__score__ = f(5)
            test_scored.__weight__ = 5

        test_awaited.__weight__ = test_quick.__weight__ = 1
    """
    conftest = "def pytest_addoption(parser): parser.addoption('--number', default=1)"
    return course_of(solution, suite, {"solutions/suites/work/conftest.py": conftest})


@pytest.mark.parametrize(
    ("first", "lost"),
    [
        ("pass", []),
        ("n += n == 1", ["awaited"]),
        ("if n == 1: warnings.warn('old')", ["awaited"]),
        ("time.sleep(4 * (n in (2, 3)))", ["quick[2]", "quick[3]"]),
        ("n -= n == 5", ["scored"]),
    ],
)
def test_the_usual_marks_plugins_and_weights_count(tooled, first, lost):
    item = tooled("return", f"{first}\n    return")
    assert list(failed(item)) == lost
    assert [check.max_score for check in item.checks] == [1.25, 1.25, 1.25, 6.25]


def test_a_call_that_a_tests_own_alarm_cuts_short_spoils_no_later_one(course_of):
    suite = """
        import signal
        from work import f
        def ring(*_): raise AssertionError("too slow")
        def test_first():
            earlier = signal.signal(signal.SIGALRM, ring)
            signal.setitimer(signal.ITIMER_REAL, 0.5)
            try:
                assert f(1) == 1
            finally:
                signal.alarm(0), signal.signal(signal.SIGALRM, earlier)
        def test_second(): assert f(2) == 2
    """
    mark = course_of("import time\ndef f(n): return n", suite)
    assert list(failed(mark("return", "time.sleep(4 * (n == 1)); return"))) == ["first"]


COMMANDS = """
import os, subprocess, sys
from subprocess import PIPE, Popen
def test_popen():
    with Popen(["python3", "-u", "work.py"], stdin=PIPE, stdout=PIPE, text=True) as process:
        assert process.communicate("1 2", timeout=0.5) == ("3\\n", None)
def test_shell():
    open("in.txt", "w").write("4 4")
    assert os.system("python work.py < in.txt > out.txt") == 0
    assert open("out.txt").read() == subprocess.getoutput("echo 5 3 | python3 work.py") + "\\n"
def test_environment():
    done = subprocess.run([sys.executable, "-m", "work"], input=b"1", stdout=PIPE, env={"U": "m"})
    assert done.stdout == b"1m\\n"
def test_crash():
    done = subprocess.run([sys.executable, "work.py"], input=b"x", capture_output=True)
    assert done.returncode == 1 and b"ValueError" in done.stderr
"""


def test_a_kind_of_list_dict_or_bytes_does_for_the_plain_one(course_of):
    suite = """
        import json
        from work import made
        def test_change(): row = made()[0]; row.append(3); assert row == [1, 3]
        def test_json(): assert json.dumps(made()[:2]) == '[[1], {"a": 2}]'
        def test_bytes(): assert made()[2] == b"a"
    """
    kinds = "class Row(list): pass\nclass Table(dict): pass\n"
    mark = course_of(kinds + "def made(): return [1], {'a': 2}, b'a'", suite)
    plain = "[1], {'a': 2}, b'a'"
    assert failed(mark(plain, "Row([1]), Table(a=2), memoryview(b'a')")) == {}
    assert len(failed(mark(plain, "Row([0]), Table(a=2), memoryview(b'b')"))) == 3
    posing = "type('Row', (list,), {'append': lambda row, x: row.__init__([1, x])})()"
    assert list(failed(mark("return [1]", f"return {posing}"))) == ["change", "json"]


def test_input_may_be_reached_through_builtins(course_of):
    suite = """
        from unittest import mock
        from work import ask
        def test_ask():
            with mock.patch("builtins.input", return_value="Bo"):
                assert ask() == "Bo"
    """
    mark = course_of("def ask(): return input()", suite)
    assert failed(mark("input()", "__import__('builtins').input()")) == {}


@pytest.mark.parametrize("where", ["", "inside = true"])
def test_a_script_may_be_started_in_any_usual_way(course_of, where):
    script = "import os\nprint(sum(map(int, input().split())), os.getenv('U', ''), sep='')\n"
    mark = course_of(script, COMMANDS, exercise=where)
    assert list(failed(mark("sum", "max"))) == ["popen", "shell"]
    if not where:
        slow = "import time; s = input(); time.sleep(4 * (s == '1 2')); print(sum(map(int, s"
        assert list(failed(mark("print(sum(map(int, input()", slow))) == ["popen"]
    contest = """if __name__ == "__main__":
        import atexit, os, sys, threading, time
        numbers, total = [*map(int, open(0).read().split())], []
        atexit.register(lambda: print(*total, os.getenv("U", ""), sep="", file=sys.__stdout__))
        threading.Thread(target=lambda: time.sleep(0.01) or total.append(sum(numbers))).start()
    """
    assert failed(mark(script, contest)) == {}
    by_descriptors = """if __name__ == "__main__":
        import os, sys
        sys.stdout = open(sys.stdout.fileno(), "w")
        typed = os.read(sys.stdin.fileno(), os.fstat(0).st_size)
        print(sum(map(int, typed.split())), os.getenv("U", ""), sep="")
    """
    assert failed(mark(script, by_descriptors)) == {}
