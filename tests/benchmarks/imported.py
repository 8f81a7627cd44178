"""A class on imported exercises, beside a pytest process for each submission on all cores.

For a course of your own, in tests/: `python -m benchmarks.imported COURSE [ID…]`. Without ids it
takes ten exercises, evenly spaced, from those that run apart. They are marked together, and then
each by itself, as an Exercism submission is.
"""

import json
import random
import sys
import tempfile
from itertools import islice
from pathlib import Path
from statistics import geometric_mean

from benchmarks.timing import Timing, median, report, timed, timed_on_all_cores
from grader.authoring.importing import import_course
from grader.authoring.mutants import mutants
from grader.course import load_course
from grader.marking.runs import open_marker
from grader.sandbox.settings import Confinement
from grader.submissions import Submission
from support import BIN, write_files

CLASS, WRONG_SHARE = 200, 0.25
# Each function's body, and the arguments of its twelve tests.
FUNCTIONS = {
    "leap": ("x % 4 == 0 and (x % 100 != 0 or x % 400 == 0)", "1896 + n"),
    "digit_sum": ("sum(int(digit) for digit in str(x))", "7**n"),
    "divisors": ("[d for d in range(1, x + 1) if x % d == 0]", "5 * n + 1"),
    "acronym": ("''.join(word[0] for word in x.split()).upper()", "'ab cd ' * n"),
    "running": ("[sum(x[: i + 1]) for i in range(len(x))]", "list(range(n))"),
    "tally": ("{c: x.count(c) for c in x.lower()}", "'abracadabra!'[:n]"),
    "palindrome": ("x == x[::-1]", "'abaaba'[: n % 7]"),
    "transpose": ("[list(row) for row in zip(*x)]", "[[n, 1], [2, n]]"),
    "spread": ("max(x) - min(x)", "[n, 3, 2 * n]"),
    "pairs": ("[(x[i], x[i + 1]) for i in range(len(x) - 1)]", "list(range(n))"),
}
TABLES = """
import pandas as pd

def means(table):
    return table[table["score"] > 0].groupby("team", as_index=False)["score"].mean()

def best(table):
    return table.loc[table["score"].idxmax(), "team"]
"""
TABLE_TESTS = """
import pandas as pd
import pytest
from tables import best, means

@pytest.fixture
def table():
    return pd.DataFrame({"team": list("abab") * 50, "score": [1.0, 0.0, 2.0, 5.0] * 50})

def test_means(table):
    wanted = pd.DataFrame({"team": ["a", "b"], "score": [1.5, 5.0]})
    pd.testing.assert_frame_equal(means(table), wanted)

def test_unchanged(table):
    means(table)
    assert table.shape == (200, 2)

def test_best(table):
    assert best(table) == "b"
"""


def cases(name):
    """Each test's argument and result."""
    body, argument = FUNCTIONS[name]
    return [(x := eval(argument, {"n": n}), eval(body, {"x": x})) for n in range(12)]


def small_exercises():
    files = {}
    for name, (body, _) in FUNCTIONS.items():
        tests = f"import unittest\nfrom {name} import {name}\nclass Test(unittest.TestCase):\n"
        for n, (x, wanted) in enumerate(cases(name)):
            tests += f"    def test_{n}(self): self.assertEqual({name}({x!r}), {wanted!r})\n"
        files |= {f"{name}.py": f"def {name}(x):\n    return {body}\n", f"{name}_test.py": tests}
    return files


def imported(folder, files):
    import_course(write_files(folder / "source", files), folder / "course")
    return load_course(folder / "course")


def wrong_versions(marker, name):
    """Mutants that fail a test, and don't hang: the peer has no time limit."""
    for mutant in mutants(marker.course.solution(name)):
        submission = Submission("wrong", marker.course.modules_with(name, mutant.source))
        failures = marker.attempt(submission, name, 0).failures.values()
        if failures and not any(why.stopped or "ndless" in str(why) for why in failures):
            yield mutant.source


def write_class(scratch, course, names):
    """Each folder, and the exercises that it has wrong. A learner who is wrong is so in each."""
    with open_marker(course, names, Confinement.REQUIRED) as marker:
        wrong = {name: list(islice(wrong_versions(marker, name), 5)) for name in names}
    rng, folders = random.Random(0), {}
    for number in range(CLASS):
        lost = {name for name in names if wrong[name] and number % (1 / WRONG_SHARE) == 0}
        files = {}
        for name in names:
            source = rng.choice(wrong[name]) if name in lost else course.solution(name)
            path = course.exercises[name].module.replace(".", "/")
            files[f"{name}.py"] = files[f"{path}.py"] = f"{source}\nLEARNER = {number}\n"
        folders[write_files(scratch / f"learner{number:03}", files)] = lost
    return folders


def pytest_command(course, names, folder):
    """With no plugin to load and no cache to write."""
    own = [course.suites / name for name in names]
    suites = [
        course.suite_path(name) if course.suite_path(name).exists() else course.suites / name
        for name in names
    ]
    path = " ".join(map(str, (folder, *filter(Path.is_dir, own), course.root / "exercises")))
    options = ["-q", "--tb=line", "--disable-plugin-autoload", "-p", "no:cacheprovider"]
    options += ["--continue-on-collection-errors"]
    options += ["-c", "/dev/null", f"--confcutdir={course.suites}", "-o", f"pythonpath={path}"]
    return [BIN / "pytest", *options, *suites]


def mark_class(scratch, course, names, rounds=3):
    folders = write_class(scratch, course, names)
    only = [word for name in names for word in ("--only", name)]
    output = scratch / "report.json"
    command = [BIN / "grader", "run", *folders, "--course", course.root, *only, "--json", output]
    ours = median(lambda: timed(command), rounds)
    marked = json.loads(output.read_text(encoding="utf-8"))
    for lost, result in zip(folders.values(), marked["submissions"], strict=True):
        failed = {item["id"] for item in result["items"] if item["status"] != "passed"}
        if failed != lost or not marked["confined"]:
            sys.exit(f"{result['id']} was marked wrongly: {failed}, and not {lost}")
    return folders, ours


def compare(scratch, work, course, names, rounds=3, peer_size=CLASS):
    """Gives the ratio."""
    folders, ours = mark_class(scratch, course, names, rounds)
    commands = [pytest_command(course, names, folder) for folder in folders]
    for command, lost in islice(zip(commands, folders.values(), strict=True), 2):
        timed(command, scratch, [int(bool(lost))])  # the peer agrees, and compiles its bytecode
    some = timed_on_all_cores(commands[:peer_size], scratch)
    theirs = Timing(some.seconds * CLASS / peer_size, some.peak_mb)
    peer = "a pytest process each" + f" (scaled from {peer_size})" * (peer_size < CLASS)
    report(f"class of {CLASS}, {work}", ours, peer, theirs, "8× faster")
    return theirs.seconds / ours.seconds


def main(scratch, folder=None, *names):
    course = load_course(Path(folder)) if folder else imported(scratch / "own", small_exercises())
    apart = [name for name, exercise in course.exercises.items() if not exercise.inside]
    names = list(names) or apart[:: max(1, len(apart) // 10)][:10]
    compare(scratch / "class", f"all {len(names)} in each submission", course, names)
    ratios = [compare(scratch / f"only-{name}", name, course, [name], 1, 40) for name in names]
    print(f"one exercise in each submission: {geometric_mean(ratios):.1f}× as a geometric mean")
    tables = imported(scratch / "pandas", {"tables.py": TABLES, "test_tables.py": TABLE_TESTS})
    compare(scratch / "pandas-class", "one pandas exercise", tables, ["tables"])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary), *sys.argv[1:])
