"""`grader course import`, on the layouts that instructors have."""

import json
import textwrap

import pytest

from classes.forked import grader, run_report
from grader.course import load_course
from grader.marking.runs import open_marker
from grader.sandbox.settings import Confinement
from grader.submissions import Submission
from support import write_files

BANK = '''
"""Accounts.

>>> fee(200)
2.0
"""
from collections import Counter
from units import CENT

RATE = 0.01  # the trick is a percent
TABLE = {n: n * n for n in range(9)}

class Account:
    """Holds money."""
    def __init__(self, start=0):
        self._money = start + 0 * CENT
    @property
    def money(self):
        return self._money
    def _audit(self):
        return Counter()

def fee(amount):
    """RATE of the amount."""
    return amount * RATE
'''
BANK_TESTS = """\r
import pytest\r
from bank import Account, fee\r
def test_fee(amount): assert fee(amount) == 3\r
def test_money(): assert Account(2).money == 2\r
@pytest.mark.skip(reason="next year")\r
def test_later(): assert False\r
def test_elsewhere(): pytest.skip("not here")\r
"""
BY_PLACE = """
from pathlib import Path
from helpers import CASES
from main import total
def test_total():
    wanted = int((Path(__file__).parent / "data" / "expected.txt").read_text())
    assert total(CASES / "numbers.txt") == wanted
"""
SOURCE = {
    "flat/bank.py": BANK,
    "flat/units.py": "CENT = 0.01\n",
    "flat/bank_test.py": BANK_TESTS,
    "flat/conftest.py": "import pytest\n@pytest.fixture\ndef amount(): return 300\n",
    # Two assignments with modules, helpers and data of the same names.
    **{
        f"hw{n}/{name}": text
        for n in (1, 2)
        for name, text in {
            "src/main.py": "from scale import times\ndef total(path):\n"
            "    return times(sum(map(int, open(path))))\n",
            "src/scale.py": f"def times(x):\n    ### BEGIN SOLUTION\n    return {n} * x\n"
            "    ### END SOLUTION\n",
            "tests/test_main.py": BY_PLACE,
            "tests/test_scale.py": f"import scale\ndef test_it(): assert scale.times(1) == {n}\n",
            "tests/helpers.py": "import pathlib\nCASES = pathlib.Path(__file__).parent / 'data'\n",
            "tests/data/numbers.txt": f"{n}\n4000\n",
            "tests/data/expected.txt": str(n * (n + 4000)),
        }.items()
    },
    "package/shapes/__init__.py": "from .square import area\n",
    "package/shapes/square.py": "def area(side):\n    return side * side\n",
    "package/tests/__init__.py": "",
    "package/tests/sides.py": "SIDE = 3\n",
    "package/tests/test_all.py": "from shapes import area\nfrom .sides import SIDE\n"
    "def test_area(): assert area(SIDE) == 9\n",
    "package/README.md": "# Squares\n\n```pycon\n>>> area(2)\n4\n```\n\n```pycon\n>>> area(1)\n7\n"
    "```\n\n## Hints\n\nMultiply.\n\n## Solution\n\nIt is side * side.\n",
    "script/shout.py": "text = open('words.txt').read().upper()\n"
    "import sys\nopen(sys.argv[1], 'w').write(text + input())\n",
    "script/words.txt": "quiet",
    "script/wanted.txt": "QUIET!",
    "script/loud.txt": "QUIET!",  # left from a run
    "script/test_shout.py": """
        import subprocess, sys
        def test_file():
            subprocess.run([sys.executable, "shout.py", "loud.txt"], input=b"!")
            assert open("loud.txt").read() == open("wanted.txt").read()
    """,
    "mocks/patient.py": "def double(x):\n    return 2 * x\n",
    "mocks/cases.json": "[2, 4]",
    "mocks/test_patient.py": """
        import json, pathlib
        from unittest import mock
        from patient import double
        def test_no_sleep():
            given, wanted = json.loads((pathlib.Path(__file__).parent / "cases.json").read_text())
            with mock.patch("time.sleep") as sleep:
                assert double(given) == wanted
            sleep.assert_not_called()
    """,
    "mocks/spied.py": "def one():\n    return 1\n",
    "mocks/test_spied.py": "import io, spied\nfrom unittest import mock\n"
    "@mock.patch('io.StringIO', wraps=io.StringIO)\ndef test_it(spy): assert spied.one()\n",
    "mocks/asking.py": "import time\ndef ask():\n    return input()\n",
    "mocks/test_asking.py": """
        from unittest import mock
        import asking
        def test_ask(monkeypatch):
            monkeypatch.setattr("builtins.input", lambda *_: "x")
            with mock.patch("asking.time.sleep") as sleep:
                assert asking.ask() == "x"
            sleep.assert_not_called()
    """,
    "mocks/base.py": "class Base:\n    def twice(self):\n        return 2 * self.n\n",
    "mocks/test_base.py": "from base import Base\ndef test_sub():\n"
    "    class Own(Base): n = 2\n    assert Own().twice() == 4\n",
    "given/starter/half.py": "def half(x):\n    pass  # mind odd numbers\n",
    "given/solutions/half.py": "def half(x):\n    return x // 2\n",
    "given/tests/test_half.py": "from half import half\ndef test_odd(): assert half(3) == 1\n",
    "values/facts.py": "ANSWER = 4217\nnames = sorted('ba')\n",
    "values/tests.py": "import facts\ndef test_answer(): assert facts.ANSWER == 4217\n"
    "def test_names(): assert facts.names == ['a', 'b']\n",
    # A folder that is named like its module, whose test loads it by its path.
    "calc/calc.py": "def add(a, b):\n    return a + b\n",
    "calc/code/test_calc.py": """
        import importlib.util, pathlib
        path = pathlib.Path(__file__).parents[1] / "calc.py"
        spec = importlib.util.spec_from_file_location("work", path)
        spec.loader.exec_module(work := importlib.util.module_from_spec(spec))
        def test_add(): assert work.add(1, 2) == 3
    """,
    "chain/links/__init__.py": "from .chain import start\nfrom .link import Link\n",
    "chain/links/link.py": "class Link:\n    def size(self):\n        return 1\n",
    "chain/links/chain.py": "from .link import Link\ndef start():\n    return Link()\n",
    "chain/test_link.py": "from links.link import Link\ndef test_it(): assert Link().size() == 1\n",
    "chain/test_chain.py": "from links import start, Link\n"
    "def test_it(): assert type(start()) is Link\n",
    "cases/node.py": "class Node:\n    pass\n",
    "cases/leaf.py": "from node import Node\ndef leaf():\n    return Node()\n",
    "cases/test_leaf.py": "from leaf import leaf\nfrom node import Node\n"
    "def test_it(): assert isinstance(leaf(), Node)\ntest_it.__weight__ = 3\n",
    "cases/add-up.py": "print(sum(map(int, input().split())))\n",
    "cases/sums/a.in": "1 2",
    "cases/sums/a.out": "3\n",
    "cases/test_add-up.py": """
        import filecmp, glob, os, pytest
        @pytest.mark.parametrize("case", glob.glob("sums/*.in"))
        def test_it(case):
            os.system(f"python add-up.py < {case} > got")
            assert filecmp.cmp("got", case[:-2] + "out", shallow=False)
    """,
    "mocks/shown.py": "class Shown:\n    def __str__(self):\n        return 'it'\n",
    "mocks/test_shown.py": "from shown import *\n"
    "def test_own(): assert Shown.__str__ is not object.__str__\n",
    "mocks/area.py": "def area(f, xs):\n    return f(xs).sum()\n",
    "mocks/test_area.py": "import numpy\nfrom area import area\n"
    "def test_it(): assert area(lambda x: x, numpy.ones(10**5)) == 10**5\n",
    "mocks/soon.py": "async def soon():\n    return 1\n",
    "mocks/test_soon.py": "import asyncio, soon\ndef test_it(): assert asyncio.run(soon.soon())\n",
    "values/faults.py": "class Fault(ValueError):\n    pass\n",
    "values/test_faults.py": "import faults\n"
    "def test_it(): assert issubclass(faults.Fault, ValueError)\n",
    "broken/wrong.py": "def one():\n    return 2\n",
    "broken/test_wrong.py": "from wrong import one\ndef test_one(): assert one() == 1\n",
    "broken/idle.py": "def one():\n    return 1\n",
    "broken/test_idle.py": "import idle\ndef test_nothing(): pass\n",
    "broken/test_typo.py": "def test_it(:\n",
}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    root = tmp_path_factory.mktemp("import")
    files = {k: v if "\r" in v else textwrap.dedent(v) for k, v in SOURCE.items()}
    before = contents(write_files(root / "source", files))
    done = grader("course", "import", "source", "course", cwd=root)
    assert done.returncode == 1, done.stderr
    assert contents(root / "source") == before
    print(done.stdout)  # shown if a test fails
    return load_course(root / "course"), done.stdout


@pytest.fixture(scope="module")
def score(imported):
    course = imported[0]
    with open_marker(course, (), Confinement.REQUIRED) as marker:

        def mark(name, old, new):
            assert old in course.solution(name)
            modules = course.modules_with(name, course.solution(name).replace(old, new))
            return marker.mark_exercise(Submission("ada", modules), name, 0).score

        yield mark


def test_each_layout_gives_its_exercises_and_few_run_inside(imported):
    course, told = imported
    assert {name: each.inside for name, each in course.exercises.items()} == {
        **dict.fromkeys(["bank", "half", "square", "shout", "facts", "asking", "calc"], False),
        **dict.fromkeys(["spied", "hw1_main", "hw1_scale", "hw2_main", "hw2_scale"], False),
        **dict.fromkeys(["chain", "link", "leaf", "add_up", "faults"], False),
        **dict.fromkeys(["patient", "base", "shown", "area", "soon"], True),
    }
    assert "patches time.sleep" in told
    assert "subclass" in told


def test_what_is_skipped_or_left_out_is_told_with_the_reason(imported):
    course, told = imported
    assert sorted(course.exercises["bank"].skip) == ["elsewhere", "later"]
    assert "skips later: it is marked skip" in told
    assert "broken/wrong.py is left out: its solution fails 1 test (one)" in told
    assert "broken/idle.py is left out: its tests pass with no code" in told
    assert "broken/test_typo.py, line 1" in told


def test_the_tests_are_kept_byte_for_byte(imported):
    suites = imported[0].suites
    assert (suites / "test_bank.py").read_bytes() == BANK_TESTS.encode()
    assert (suites / "hw2_main/hw2/tests/test_main.py").read_bytes() == BY_PLACE.encode()


def test_learners_get_what_they_need_and_nothing_of_an_answer(imported):
    course = imported[0]
    assert sorted(course.provided) == [
        *("links/__init__.py", "node.py", "shapes/__init__.py"),
        *("sums/a.in", "units.py", "words.txt"),
    ]
    public = b"\n".join(contents(course.root / "exercises").values()).decode()
    secrets = ["Counter", "TABLE", "trick", "_audit", "* RATE", "side * side", "4217", "QUIET"]
    assert [secret for secret in [*secrets, "// 2", "sorted", "upper"] if secret in public] == []
    for kept in ("from units import CENT", "RATE = 0.01", "@property", "(self, start=0):"):
        assert kept in course.stub("bank")
    assert "ANSWER = None" in course.stub("facts")
    assert "mind odd numbers" in course.stub("half")


def test_lessons_have_hints_and_only_examples_that_pass(imported):
    course = imported[0]
    squares = course.lesson("square")
    assert (course.exercises["square"].title, squares.hints) == ("Squares", ("Multiply.",))
    assert [steps[0].source for steps in squares.examples()] == ["area(2)"]
    assert [steps[0].source for steps in course.lesson("bank").examples()] == ["fee(200)"]


@pytest.mark.parametrize(
    ("name", "old", "new", "wanted"),
    [
        ("bank", "amount * RATE", "amount", 5),
        ("faults", "ValueError", "KeyError", 0),
        ("add_up", "sum", "max", 0),
        ("shown", "__str__", "text", 0),
        ("calc", "a + b", "a * b", 0),
        ("hw1_main", "sum(", "max(", 0),
        ("square", "side * side", "side + side", 0),
        ("shout", ".upper()", "", 0),
        ("shout", "+ input())", "[:0]); open('wanted.txt', 'w')", 0),
        ("patient", "return", "import time; time.sleep(0); return", 0),
        ("asking", "return", "time.sleep(0); return", 0),
    ],
)
def test_wrong_code_loses_what_it_would_under_plain_pytest(score, name, old, new, wanted):
    assert (score(name, old, old), score(name, old, new)) == (10, wanted)


def test_the_course_is_proved_released_started_checked_and_marked(imported, tmp_path):
    course = imported[0]
    proved = grader("course", "verify", course.root)
    assert proved.returncode == 0, proved.stdout + proved.stderr
    released = grader("course", "release", tmp_path / "kit", "--course", course.root)
    assert released.returncode == 0, released.stderr
    for name in ("ada", "bo"):
        assert grader("start", tmp_path / name, "--course", tmp_path / "kit").returncode == 0
    work = {f"exercises/{name}.py": course.solution(name) for name in course.exercises}
    checked = grader("check", cwd=write_files(tmp_path / "ada", work))
    assert checked.returncode == 0, checked.stdout
    in_a_package = {f"links/{name}.py": course.solution(name) for name in ("chain", "link")}
    in_a_package["links/chain.py"] = course.solution("chain").replace(".link", "links.link")
    write_files(tmp_path / "cy", in_a_package)
    _, report = run_report(tmp_path, "ada", "bo", "cy", "--course", course.root)
    most = 10 * (len(course.exercises) - 1) + 3  # one has the points of its weights
    assert [each["score"] for each in report["submissions"]] == [most, 0, 20]


def test_an_exercism_exercise_brings_its_stub_text_and_hints(tmp_path):
    files = {"solution": ["leap.py"], "test": ["leap_test.py"], "example": [".meta/example.py"]}
    exercise = {
        ".meta/config.json": json.dumps({"files": files}),
        ".meta/example.py": "def leap(year):\n    return year % 4 == 0\n",
        ".docs/instructions.md": "# Instructions\n\n~~~~exercism/note\nYears.\n~~~~\n\n"
        "```pycon\n>>> object()\n<object>\n```\n",
        ".docs/hints.md": "# Hints\n\n## General\n\nSee [mod].\n\n## Last\n\nGo.\n\n[mod]: a.md\n",
        "leap.py": "def leap(year):\n    pass\n",
        "years.py": "ODD = 2001\n",
        "leap_test.py": "from leap import leap\nfrom years import ODD\n"
        "def test_odd(): assert not leap(ODD)\ndef test_leap(): assert leap(4)\n",
    }
    write_files(tmp_path / "leap-year", exercise)
    assert grader("course", "import", "leap-year", "course", cwd=tmp_path).returncode == 0
    course = load_course(tmp_path / "course")
    lesson = course.lesson("leap")
    assert (course.stub("leap"), course.provided) == (exercise["leap.py"], {})
    assert lesson.text.startswith("# Leap year\n\n## Instructions\n\n> **Note**")
    assert lesson.hints == ("**General**\n\nSee [mod].\n\n[mod]: a.md", "**Last**\n\nGo.")
    assert lesson.examples() == []
    _, report = run_report(tmp_path, "leap-year/leap.py", "--course", "course")
    assert report["submissions"][0]["score"] == 0


def test_packages_are_found_and_a_second_provided_file_of_one_name_is_refused(tmp_path):
    files = {"requirements.txt": "PyYAML>=6  # for us\npytest\nno-such-thing\n"}
    for n in (1, 2):
        files |= {
            f"hw{n}/rate.txt": str(n),
            f"hw{n}/pay{n}.py": "import tomlkit\ndef pay():\n    return open('rate.txt').read()\n",
            f"hw{n}/test_pay{n}.py": f"from pay{n} import *\ndef test_it(): assert pay() == '{n}'",
        }
    write_files(tmp_path / "source", files)
    told = grader("course", "import", "source", "course", cwd=tmp_path).stdout
    course = load_course(tmp_path / "course")
    assert (course.manifest.packages, list(course.exercises)) == (["tomlkit", "yaml"], ["pay1"])
    assert "hw2/pay2.py is left out: it needs another exercises/rate.txt" in told
    assert "not installed: no_such_thing" in told


def test_a_slow_solution_gets_limits_that_fit(tmp_path, monkeypatch):
    monkeypatch.setattr("grader.authoring.importing.trying._HEADROOM", 30)  # 0.5 s, then 2 s
    slow = "import time\ndef wait():\n    time.sleep(0.8)\n    return 1\n"
    tests = "from slow import wait\ndef test_it(): assert wait()\n"
    write_files(tmp_path / "source", {"slow.py": slow, "test_slow.py": tests})
    done = grader("course", "import", "source", "course", cwd=tmp_path)
    course = load_course(tmp_path / "course")
    assert (course.limits.call_clock_seconds, course.exercises["slow"].inside) == (60, False)
    assert "more than the usual limits" in done.stdout


@pytest.mark.parametrize(
    ("files", "told"),
    [
        ({"source/notes.txt": ""}, "has no tests"),
        ({"source": ""}, "is not a folder"),
        ({"source/test_a.py": "def test_a(): pass"}, "nothing was written"),
        ({"source/.meta/config.json": "{"}, "not as Exercism writes it"),
        ({"source/a.py": "", "course/solutions/mine.py": "1"}, "files in it already"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(tmp_path, files, told):
    before = contents(write_files(tmp_path, files)), set(tmp_path.iterdir())
    done = grader("course", "import", "source", "course", cwd=tmp_path)
    assert (done.returncode, told in done.stderr) == (2, True), done.stderr
    assert (contents(tmp_path), set(tmp_path.iterdir())) == before
