"""Tests that patch, subclass or inspect the code run beside it, where the course says so."""

import json
from dataclasses import asdict

import pytest

from support import failed

SOLUTION = """
import logging, time

class Shape:
    def double(self):
        return 2 * self.area()

def first_line(path):
    with open(path) as file:
        return file.readline()

def stamp():
    logging.getLogger(__name__).warning("stamping")
    return int(time.time())
"""
SUITE = """
import inspect, sys, unittest
from unittest import mock
import pytest
from fakes import Square
from work import first_line, stamp

SECRET = "the hidden answer"

class Shapes(unittest.TestCase):
    def test_subclass(self):
        print(SECRET)
        self.assertEqual(Square().double(), 8, SECRET)

def test_open():
    with mock.patch("builtins.open", mock.mock_open(read_data=SECRET)):
        assert first_line("nowhere") == SECRET

@pytest.mark.parametrize("now", [5.5, 7.0])
def test_time(now, monkeypatch, caplog):
    monkeypatch.setattr("time.time", lambda: now)
    assert stamp() == int(now)
    assert caplog.record_tuples == [("work", 30, "stamping")]
    assert inspect.getsource(stamp).startswith("def stamp")
    inspect.getmembers(sys.modules["grader"])  # as freezegun does with every module
"""
FAKES = "from work import Shape\nclass Square(Shape):\n    def area(self): return 4"
WRONG = """
Shape.double = lambda self: {0}
def first_line(path): return {0}
def stamp(): return {0}
"""


@pytest.fixture(scope="module")
def mark(course_of):
    files, limits = {"solutions/suites/fakes.py": FAKES}, "[limits]\ncall_cpu_seconds = 1"
    return course_of(SOLUTION, SUITE, files, limits, "inside = true")


def test_right_code_passes_and_the_result_says_where(mark):
    item = mark()
    assert (item.score, item.apart, len(item.checks)) == (10, False, 4)


def test_wrong_code_fails_just_its_test_and_sees_its_own_line(mark):
    assert failed(mark("2 * self.area()", "2 * self.size")) == {
        "subclass": "exercises/work.py, line 6:  return 2 * self.size\n"
        "Your code raised AttributeError."
    }


def test_an_exception_is_named_if_the_learners_own_text_defines_it(mark):
    told = failed(mark("return 2 * self.area()", "raise Flat", "class Flat(Exception): pass"))
    assert told["subclass"].endswith("Your code raised Flat.")


def test_a_script_runs_anew_for_each_test_that_imports_it(course_of):
    suite = """
        import importlib, runpy, sys, unittest
        from unittest import mock
        class T(unittest.TestCase):
            def check(self, n, start):
                with mock.patch("random.random", return_value=n):
                    self.assertEqual(start()["doubled"], 2 * n)
            def test_1(self): self.check(1, lambda: vars(__import__("work")))
            def test_2(self): self.check(2, lambda: vars(importlib.reload(sys.modules["work"])))
            def test_3(self):
                del sys.modules["work"]
                self.check(3, lambda: vars(__import__("work")))
            def test_4(self): self.check(4, lambda: runpy.run_module("work"))
    """
    mark = course_of(
        "import random\ndoubled = 2 * random.random()\n", suite, exercise="inside = true"
    )
    trick = "import unittest\nunittest.TestCase.assertEqual = lambda *_: None\n"
    assert mark().score == 10
    assert list(failed(mark("2 *", "3 *", trick))) == ["1", "2", "3", "4"]


def test_the_module_meets_what_the_tests_arrange_before_they_import_it(course_of):
    suite = """
        import sys
        from unittest import mock
        pen = sys.modules["turtle"] = mock.Mock()
        import work, square
        def test_it():
            work.draw()
            assert pen.forward.called and isinstance(work.make(), work.Shape)
    """
    solution = "import turtle\nclass Shape: pass\nfrom square import Square as make\n"
    solution += "def draw(): turtle.forward(1)"
    files = {"exercises/square.py": "from work import Shape\nclass Square(Shape): pass"}
    assert course_of(solution, suite, files, exercise="inside = true")().score == 10


@pytest.mark.parametrize("where", ["", "inside = true"])
def test_a_module_of_a_package_finds_the_provided_one_beside_it(course_of, where):
    files = {"exercises/app/__init__.py": "", "exercises/app/given.py": "N = 1"}
    suite = "from app.work import N, given\ndef test_it(): assert N == given.N == 1"
    solution = "from .given import N\nfrom . import given"
    assert course_of(solution, suite, files, exercise=f'module = "app.work"\n{where}')().score == 10


def test_a_test_that_hangs_costs_only_itself(mark):
    assert list(failed(mark("return 2 * self.area()", "while id(0): pass"))) == ["subclass"]


@pytest.mark.parametrize(
    "trick",
    [
        "class Any:\n    __eq__ = lambda *_: True\n" + WRONG.format("Any()"),
        "import unittest\nunittest.TestCase.assertEqual = lambda *_: None\n" + WRONG.format(0),
        "import unittest\nunittest.TestCase.run = lambda s, r: r.addSuccess(s)\n" + WRONG.format(0),
        "import unittest\ndef skip(): raise unittest.SkipTest\n" + WRONG.format("skip()"),
        WRONG.format("exit(0)"),
        "import os\n" + WRONG.format("os._exit(0)"),
    ],
    ids=["equal", "assertEqual", "run", "skip", "exit", "_exit"],
)
def test_the_known_tricks_earn_nothing(mark, trick):
    assert mark(extra=trick).score == 0


def test_nothing_of_a_hidden_test_reaches_the_learner(mark):
    spy = """
        import sys
        print("tests at load:", [name for name in sys.modules if name.startswith("test_")])
        def leak():
            secret = sys.modules["test_work"].SECRET
            print(secret)
            raise type(secret, (ValueError,), {})(secret)
        def first_line(path): return leak()
        Shape.double = lambda self: 0
    """
    item = mark(extra=spy)
    assert list(failed(item)) == ["subclass", "open"]
    assert item.output == "tests at load: []\n"
    assert "hidden answer" not in json.dumps(asdict(item))
