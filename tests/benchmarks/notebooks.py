"""A class of notebooks, from `nbgrader collect` to feedback pages, beside stock nbgrader.

First the bundled course, whose checks the peer runs in its kernel; then nbgrader's own example.
CLASS_SIZE in the environment sets the number of notebooks. With STOCK_SIZE, stock nbgrader gets
only so many, and its time is drawn as a line from its start-up through them.
"""

import csv
import json
import os
import shutil
import sys

from benchmarks import existing
from benchmarks.cohort import EXERCISES, make_class
from benchmarks.engine import ONLY, run_class
from benchmarks.timing import CORES, Timing, mean, median, report, timed, timed_on_all_cores
from bridge.classroom import FILE, NAME, ON_TIME, Work
from grader.notebooks.nodes import load_notebook, save_notebook
from support import BIN, COURSE, write_files

SIZE = int(os.environ.get("CLASS_SIZE", 200))
STOCK_SIZE = min(SIZE, int(os.environ.get("STOCK_SIZE", SIZE)))
PEER = "stock nbgrader" + f" (scaled from {STOCK_SIZE})" * (STOCK_SIZE < SIZE)
RUNS = 3
STOCK, OURS = [BIN / "nbgrader"], [BIN / "grader", "nbgrader"]
EXCHANGE = "\nc.Exchange.root = 'exchange'\nc.CourseDirectory.course_id = 'c'\n"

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


def submit(root, name, file, texts):
    """Into the exchange, as `nbgrader submit` does. `texts` are by student."""
    with (root / "nbgrader_config.py").open("a") as config:
        config.write(EXCHANGE)
    for student, text in texts.items():
        files = {file: text, "timestamp.txt": ON_TIME, "submission_secret.txt": student}
        write_files(root / "exchange/c/inbound" / f"{student}+{name}+{ON_TIME}+x", files)
    return root


def bundled(root, learners):
    timed([*STOCK, "generate_assignment", NAME], root, codes=(0,))
    released = Work.released_in(root).notebook
    texts = {each.name: Work(released).answer(**each.modules).text() for each in learners}
    return submit(root, NAME, FILE, texts)


def fresh_copy(course):
    shutil.rmtree(copy := course.with_name("copy"), ignore_errors=True)
    return shutil.copytree(course, copy)


def steps(root, name, autograder):
    """The times of collect, autograde and generate_feedback."""
    commands = [[*STOCK, "collect"], [*autograder, "autograde"], [*STOCK, "generate_feedback"]]
    timings = [timed([*command, name], root, codes=(0,)) for command in commands]
    if len(list(root.glob("feedback/*/*/*.html"))) != len(list(root.glob("submitted/*"))):
        sys.exit("Some feedback pages are missing.")
    return timings


def exported(root):
    timed([*STOCK, "export"], root, codes=(0,))
    with (root / "grades.csv").open() as stream:
        return {row["student_id"]: round(float(row["score"]), 3) for row in csv.DictReader(stream)}


def require_marks(root, marks):
    if differing := exported(root).items() - marks.items():
        sys.exit(f"These marks differ: {dict(differing)}")


def our_steps(course, name, marks, autograder=OURS):
    """For each step, the median of the runs."""
    runs = []
    for _ in range(RUNS):
        runs.append(steps(root := fresh_copy(course), name, autograder))
        if differing := marks.items() - exported(root).items():
            sys.exit(f"These marks differ from ours: {dict(differing)}")
    return [median(iter(each).__next__, RUNS) for each in zip(*runs, strict=True)]


def scaled(timing, start_up):
    seconds = start_up.seconds + (timing.seconds - start_up.seconds) * SIZE / STOCK_SIZE
    return Timing(seconds, timing.peak_mb)


def stock_steps(course, name):
    """Also its marks, and autograde's start-up: run again, each command skips the whole class."""
    root = fresh_copy(course)
    timings, start_ups = steps(root, name, STOCK), steps(root, name, STOCK)
    return list(map(scaled, timings, start_ups)), exported(root), start_ups[1]


def report_steps(what, ours, theirs):
    theirs = [ours[0], *theirs[1:]]  # the same command, too quick to scale
    whole = [Timing(sum(step.seconds for step in each)) for each in (ours, theirs)]
    report(f"from collect to feedback pages, {what}", whole[0], PEER, whole[1], "10× faster")
    for name, *pair in zip(("collect", "autograde", "feedback"), ours, theirs, strict=True):
        print(f"  {name}: {pair[0].seconds:.1f} s  |  {pair[1].seconds:.1f} s", flush=True)


def bundled_course(scratch):
    learners, size = list(make_class(SIZE)), f"{SIZE} submissions"
    _, before = run_class(scratch, learners)
    results = json.loads((scratch / "report.json").read_text(encoding="utf-8"))["submissions"]
    marks = {result["id"]: round(result["score"], 3) for result in results}
    timed([*OURS, "init", ours := scratch / "ours", *ONLY], codes=(0,))
    stock = bundled(stock_course(scratch / "stock", ours), learners[:STOCK_SIZE])
    fast = our_steps(bundled(ours, learners), NAME, marks)
    timed([*STOCK, "collect", NAME], root := fresh_copy(ours), codes=(0,))
    hooked = timed([*STOCK, "autograde", NAME], root, codes=(0,))
    require_marks(root, marks)
    theirs, _, start_up = stock_steps(stock, NAME)
    require_marks(root, marks)
    # The peer takes minutes, in which the machine's speed drifts.
    direct = mean([before, run_class(scratch, learners)[1]])
    report_steps(f"the bundled course, {size}", fast, theirs)
    report(f"grader nbgrader autograde, {size}", fast[1], PEER, theirs[1], "25× faster")
    report(f"nbgrader autograde on our engine, {size}", hooked, PEER, theirs[1], "3× faster")
    report(f"grader run, {size}", direct, PEER, theirs[1], "50× faster")

    # nbgrader uses one core, but an instructor can share out the students by hand.
    timed([*STOCK, "collect", NAME], root := fresh_copy(stock), codes=(0,))
    shares = [f"--student=*[{'0123456789'[core::CORES]}]" for core in range(min(CORES, 10))]
    split = timed_on_all_cores([[*STOCK, "autograde", NAME, share] for share in shares], root)
    peer = f"{PEER} on each core"
    report(f"grader nbgrader autograde, {size}", fast[1], peer, scaled(split, start_up), "none")


def example_assignment(scratch):
    def course(folder, size):
        root = existing.released(existing.EXAMPLE / "problem1.ipynb", folder)
        texts = {str(n): json.dumps(existing.work_of(n, root)) for n in range(size)}
        return submit(root, "a", "work.ipynb", texts)

    theirs, marks, _ = stock_steps(course(scratch / "theirs", STOCK_SIZE), "a")
    timed([*OURS, "enable", "a"], ours := course(scratch / "enabled", SIZE), codes=(0,))
    report_steps(f"nbgrader's example, {SIZE} submissions", our_steps(ours, "a", marks), theirs)


def main(scratch):
    bundled_course(scratch)
    example_assignment(scratch)
