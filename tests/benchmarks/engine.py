"""`grader run` beside a pytest process for each submission, and beside the checks alone."""

import json
import sys

from benchmarks.cohort import EXERCISES, make_class, write_class
from benchmarks.timing import CORES, Timing, mean, median, report, timed, timed_on_all_cores
from support import BIN, ROOT

ONLY = [word for name in EXERCISES for word in ("--only", name)]
TURNS = 5


def pytest_command(folder, exercises=EXERCISES):
    """The same suites under plain pytest, with no other plugin to load and no cache to write."""
    suites = ROOT / "solutions" / "suites"
    options = ["-q", "--tb=line", "--disable-plugin-autoload", "-p", "no:cacheprovider"]
    options += [
        "-o",
        f"pythonpath={ROOT / 'tests'} {suites.parent} {suites}",
        "-p",
        "benchmarks.peer",
    ]
    files = [suites / f"test_{name}.py" for name in exercises]
    return [
        BIN / "pytest",
        *options,
        "-c",
        "/dev/null",
        f"--confcutdir={suites}",
        *files,
        f"--grader-submission={folder}",
    ]


def run_class(scratch, learners, rounds=3):
    """Time `grader run`, and make sure that it marked rightly and with confinement."""
    folders = write_class(scratch / "class", learners)
    exercises = list(learners[0].modules)
    only = [word for name in exercises for word in ("--only", name)]
    output = scratch / "report.json"
    timing = median(
        lambda: timed([BIN / "grader", "run", *folders, *only, "--json", output]), rounds
    )
    marked = json.loads(output.read_text(encoding="utf-8"))
    for learner, result in zip(learners, marked["submissions"], strict=True):
        lost = {item["id"] for item in result["items"] if item["status"] != "passed"}
        if lost != learner.wrong or not marked["confined"]:
            sys.exit(f"{learner.name} was marked wrongly: {result}")
    return folders, timing


def checks_alone(folders):
    command = [sys.executable, ROOT / "tests" / "benchmarks" / "checks_alone.py"]
    shares = [[*command, *folders[core::CORES]] for core in range(CORES)]
    return median(lambda: timed_on_all_cores(shares, codes=[0]), 3)


def main(scratch):
    work = "grader run, class of 200"
    folders, _ = run_class(scratch, learners := list(make_class(200)), 1)
    for folder, learner in zip(folders[:8], learners, strict=False):
        timed(pytest_command(folder), codes=[int(bool(learner.wrong))])  # it agrees, and compiles
    # They take turns, since a shared machine's speed drifts within the peer's minute.
    runs, shares = [], []
    for turn in range(TURNS):
        runs.append(run_class(scratch, learners, 1)[1])
        shares.append(timed_on_all_cores([pytest_command(each) for each in folders[turn::TURNS]]))
    ours, each = mean(runs), Timing(sum(share.seconds for share in shares), shares[0].peak_mb)
    report(work, ours, "a pytest process each", each, "8× faster")
    report(work, ours, "the checks alone", checks_alone(folders), "at most 4× its time")

    # Each of these submissions is timed by itself, and a quarter of them are wrong.
    learners = list(make_class(24, seed=1))
    pairs = [
        (timed([BIN / "grader", "run", folder, *ONLY]), timed(pytest_command(folder)))
        for folder in write_class(scratch / "cold", learners)
    ]
    wrong = [pair for pair, learner in zip(pairs, learners, strict=True) if learner.wrong]
    right = [pair for pair in pairs if pair not in wrong]
    for kind, some in (("any", pairs), ("right", right), ("wrong", wrong)):
        ours, theirs = map(mean, zip(*some, strict=True))
        work = f"grader run, one submission from cold ({kind})"
        report(work, ours, "one pytest process", theirs, "at most 1.4× its time")
