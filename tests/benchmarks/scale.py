"""A class beside one ten times its size: time, memory, and every mark.

CLASS_SIZE in the environment sets the size of the smaller class.
"""

import os
import re
import sys
import zipfile
from dataclasses import replace

from benchmarks.cohort import EXERCISES, make_class, write_class
from benchmarks.timing import report, timed
from grader.course import load_course
from grader.marking.runs import open_marker
from grader.reports.json_report import read_json
from grader.sandbox.settings import Confinement
from grader.sandbox.source import Chunk
from grader.submissions import Submission
from support import BIN, copy_course

SIZE = int(os.environ.get("CLASS_SIZE", 200))
SEED = 1
CALL_CPU_SECONDS = 0.5  # so that hung calls don't swamp the rest
GOAL = "at most 11× its time, and 500 MB"
# What is added to a right forward.py, and the marks that it is then worth.
MISBEHAVIOUR = [
    ("def forward(*args, **options):\n    while id(0): pass\n", 0),
    ("def forward(*args, **options):\n    import ctypes; ctypes.string_at(0)\n", 0),
    ("def forward(*args, **options):\n    while id(0): print('x' * 10_000)\n", 0),
    ("for _ in range(1000): print('x' * 10_000)\n", 10),
]


def mixed_class(size):
    """Each learner; and for the one in a hundred who misbehaves, the marks for forward."""
    planted = 0
    for number, learner in enumerate(make_class(size)):
        if learner.wrong or planted > number // 100:
            yield learner, None
            continue
        code, marks = MISBEHAVIOUR[planted % len(MISBEHAVIOUR)]
        planted += 1
        modules = learner.modules | {"forward": learner.modules["forward"] + code}
        yield replace(learner, modules=modules), marks


def as_folder(scratch, size):
    write_class(scratch / "class", (learner for learner, _ in mixed_class(size)))
    return ["--class", scratch / "class"]


def as_canvas_zip(scratch, size):
    with zipfile.ZipFile(scratch / "class.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for number, (learner, _) in enumerate(mixed_class(size), start=1):
            for name, source in learner.modules.items():
                archive.writestr(f"{learner.name}_{number}_{number}_{name}.py", source)
    return ["--class", scratch / "class.zip", "--html", scratch / "pages"]


def check_marks(path, size, course):
    """A known mistake must lose marks, and just those that it loses when marked alone."""
    _, *results = ({"id": r.get("id"), "scores": _scores(r)} for r in read_json(path))
    alone = {}
    with open_marker(load_course(course), EXERCISES, Confinement.REQUIRED) as marker:
        for (learner, planted), result in zip(mixed_class(size), results, strict=True):
            expected = dict.fromkeys(EXERCISES, 10)
            for name in learner.wrong:
                source = learner.modules[name]
                mistake = re.sub(rf"(_|# ){int(learner.name[1:])}\b", "", source)
                if mistake not in alone:
                    work = Submission("alone", {name: [Chunk(f"{name}.py", source)]})
                    alone[mistake] = marker.mark_exercise(work, name, SEED).score
                expected[name] = alone[mistake] if alone[mistake] < 10 else "less than 10"
            if planted is not None:
                expected["forward"] = planted
            if not result["id"].startswith(learner.name) or result["scores"] != expected:
                sys.exit(f"{learner.name} should have {expected}, but got {result}")


def _scores(result):
    return {item["id"]: item["score"] for item in result.get("items", ())}


def run_class(scratch, course, size, store):
    """The peak is that of the largest process, trusted or not."""
    scratch.mkdir()
    output = scratch / "report.json"
    options = ["--course", course, "--seed", SEED, "--json", output, "--csv", scratch / "marks.csv"]
    only = [f"--only={name}" for name in EXERCISES]
    timing = timed([BIN / "grader", "run", *store(scratch, size), *options, *only], codes=(0,))
    check_marks(output, size, course)
    return timing


def main(scratch):
    course = copy_course(scratch / "course", call_cpu_seconds=CALL_CPU_SECONDS)
    print(f"1% hang, crash or flood; a call may use {CALL_CPU_SECONDS} s; every mark is checked")
    for what, store, size in (
        ("a Canvas zip to --html", as_canvas_zip, SIZE // 4),
        ("a folder", as_folder, SIZE),
    ):
        small, large = (run_class(scratch / f"{n}", course, n, store) for n in (size, 10 * size))
        report(f"{what}, {10 * size:,} submissions", large, f"{size:,}", small, GOAL)
