"""Autograding a class of notebooks, beside stock nbgrader with the same checks in its kernel.

CLASS_SIZE in the environment sets the number of notebooks.
"""

import csv
import json
import os
import shutil
import sys

from benchmarks.cohort import EXERCISES, make_class
from benchmarks.engine import ONLY, run_class
from benchmarks.timing import CORES, mean, median, report, timed, timed_on_all_cores
from bridge.classroom import FILE, NAME, Work, hand_in
from grader.notebooks.nodes import load_notebook, save_notebook
from support import BIN, COURSE, write_files

# The peer calls the suite's functions directly, through our stand-ins. It imports pytest but
# collects no tests, starts no process, and names no mistakes.
PEER_CHECKS = """\
### BEGIN HIDDEN TESTS
import importlib, inspect, pathlib, sys, types, warnings
sys.path += {folders!r}
from grader.authoring.plain_pytest import local_session
from grader.sandbox.source import Chunk
from grader.suite.calling import ModuleStandIn
warnings.simplefilter("ignore")
reference, suite = map(importlib.import_module, ["{name}", "test_{name}"])
tests = [test for name, test in vars(suite).items() if name.startswith("test_")]
for test in tests:
    test.points = next(mark.args[0] for mark in test.pytestmark if mark.name == "points")
earned = 0
manifest, modules = types.SimpleNamespace(packages=()), {{"{name}": [Chunk("answer", In[-2])]}}
course = types.SimpleNamespace(manifest=manifest, provided_modules={{}}, with_provided=dict)
with local_session(course, "{name}", modules, pathlib.Path.cwd()) as session:
    for test in tests:
        session.begin_check()
        learner = ModuleStandIn(session, lambda: reference)
        fixtures = dict(learner=learner, reference=reference, rng=np.random.default_rng())
        try:
            test(*map(fixtures.get, inspect.signature(test).parameters))
            earned += test.points
        except BaseException:
            pass
{points} * earned / sum(test.points for test in tests)
### END HIDDEN TESTS"""


def nbgrader(root, *arguments):
    return timed([BIN / "nbgrader", *arguments], root, codes=(0,))


def our_course(root):
    timed([BIN / "grader", "nbgrader", "init", root, *ONLY], codes=(0,))
    return root


def stock_course(root, ours):
    """Only the answers and their tests: no lessons, no visible examples, and none of our config."""
    source = Work(load_notebook(ours / "source" / NAME / FILE))
    folders = [str(COURSE.solutions), str(COURSE.suites)]
    cells = []
    for name in EXERCISES:
        checks = PEER_CHECKS.format(
            name=name, folders=folders, points=COURSE.exercises[name].points
        )
        cells += [source.cell(f"answer-{name}"), source.cell(f"test-{name}") | {"source": checks}]
    save_notebook(root / "source" / NAME / FILE, source.notebook | {"cells": cells})
    return write_files(root, {"nbgrader_config.py": "c.CourseDirectory.course_id = 'stock'"})


def collect(root, learners):
    nbgrader(root, "generate_assignment", NAME)
    released = Work.released_in(root).notebook
    for learner in learners:
        hand_in(root, learner.name, Work(released).answer(**learner.modules).text())
    return root


def first_marking(collected, autograde, marks, complain=sys.exit):
    """Time it on a fresh copy, and make sure that it gives the same marks as all the others."""
    root = shutil.copytree(collected, collected.with_name("copy"))
    timing = autograde(root)
    nbgrader(root, "export")
    with (root / "grades.csv").open() as stream:
        exported = {
            row["student_id"]: round(float(row["score"]), 3) for row in csv.DictReader(stream)
        }
    if exported != marks:
        complain(
            f"These marks differ from `grader run`'s: {dict(exported.items() - marks.items())}"
        )
    shutil.rmtree(root)
    return timing


def stock_command(root):
    return nbgrader(root, "autograde", NAME)


def fast_command(root):
    return timed([BIN / "grader", "nbgrader", "autograde", NAME], root, codes=(0,))


def stock_on_all_cores(root):
    """nbgrader uses one core, but an instructor can share out the students by hand."""
    shares = [f"--student=*[{'0123456789'[core::CORES]}]" for core in range(min(CORES, 10))]
    return timed_on_all_cores([[BIN / "nbgrader", "autograde", NAME, s] for s in shares], root)


def main(scratch):
    learners = list(make_class(int(os.environ.get("CLASS_SIZE", 200))))
    _, before = run_class(scratch, learners)
    results = json.loads((scratch / "report.json").read_text(encoding="utf-8"))["submissions"]
    marks = {result["id"]: round(result["score"], 3) for result in results}
    ours = our_course(scratch / "ours")
    stock = collect(stock_course(scratch / "stock", ours), learners)
    collect(ours, learners)

    fast = median(lambda: first_marking(ours, fast_command, marks), 3)
    hooked = median(lambda: first_marking(ours, stock_command, marks), 3)
    theirs = first_marking(stock, stock_command, marks)
    # The peer takes minutes, in which the machine's speed drifts.
    direct = mean([before, run_class(scratch, learners)[1]])
    size, peer = f"{len(learners)} submissions", "stock nbgrader autograde"
    report(f"grader nbgrader autograde, {size}", fast, peer, theirs, "25× faster")
    report(f"nbgrader autograde on our engine, {size}", hooked, peer, theirs, "3× faster")
    report(f"grader run, {size}", direct, peer, theirs, "50× faster")
    # Several stock commands at once can lose a submission's marks, which says nothing about ours.
    split = first_marking(stock, stock_on_all_cores, marks, complain=print)
    report(f"grader nbgrader autograde, {size}", fast, f"{peer} on each core", split, "none")
