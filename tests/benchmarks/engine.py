"""`grader run` beside a pytest process for each submission, and beside the checks alone."""

import json
import sys

from benchmarks.cohort import EXERCISES, Learner, make_class, write_class
from benchmarks.timing import CORES, median, report, shown, timed, timed_on_all_cores
from support import BIN, ROOT

ONLY = [word for name in EXERCISES for word in ("--only", name)]


def pytest_command(folder, exercises=EXERCISES):
    """The same suites under plain pytest, with no other plugin to load and no cache to write."""
    suites = ROOT / "solutions" / "suites"
    options = ["-q", "--tb=line", "--disable-plugin-autoload", "-p", "no:cacheprovider"]
    options += ["-p", "grader.pytest_entry"]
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


def main(scratch):
    folders, ours = run_class(scratch, list(make_class(200)))
    timed(pytest_command(folders[0]))  # compiles the bytecode
    theirs = timed_on_all_cores([pytest_command(folder) for folder in folders])
    report("grader run, class of 200", ours, "a pytest process each", theirs, "8× faster")

    alone = [sys.executable, ROOT / "tests" / "benchmarks" / "checks_alone.py"]
    shares = [[*alone, *folders[core::CORES]] for core in range(CORES)]
    theirs = median(lambda: timed_on_all_cores(shares), 3)
    report("grader run, class of 200", ours, "the checks alone", theirs, "at most 4× its time")

    # A module that defines nothing gets its process, and then fails each check at once.
    empty = [Learner(f"e{n}", dict.fromkeys(EXERCISES, "pass"), set(EXERCISES)) for n in range(200)]
    print(f"grader run, 200 with nothing to call: {shown(run_class(scratch / 'empty', empty)[1])}")

    for kind, wrong_share in (("right", 0), ("wrong", 1)):
        (folder,) = write_class(scratch / kind, make_class(1, wrong_share=wrong_share))
        ours = median(lambda folder=folder: timed([BIN / "grader", "run", folder, *ONLY]), 11)
        theirs = median(lambda folder=folder: timed(pytest_command(folder)), 11)
        work = f"grader run, one {kind} submission from cold"
        report(work, ours, "one pytest process", theirs, "at most 1.5× its time")
