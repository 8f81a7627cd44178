"""Work that nothing was tuned to, small and at ten times the size."""

import shutil
import sys
import time

from app.terminal import Terminal
from benchmarks.cohort import make_class
from benchmarks.engine import run_class
from benchmarks.timing import Timing, median, report, shown, timed
from bridge.classroom import FILE, NAME, Work
from grader.notebooks.nodes import load_notebook
from grader.workspace import create_workspace
from support import BIN, COURSE, solution, write_files

GRADER = BIN / "grader"
LINEAR = "at most 10× its time"


def tenfold(work, measure, size):
    small, large = measure(size), measure(10 * size)
    report(work.format(10 * size), large, f"{size:,}", small, LINEAR)
    sys.stdout.flush()


def classes(scratch):
    kinds = {
        "all 13 exercises": {"exercises": tuple(COURSE.exercises)},
        "all wrong": {"wrong_share": 1},
        "loop-based answers": {"loops": True},
    }
    for kind, options in kinds.items():

        def measure(size, kind=kind, options=options):
            learners = list(make_class(size, seed=1, **options))
            return run_class(scratch / f"{kind}{size}", learners, rounds=1)[1]

        tenfold(f"{kind}, a class of {{}}", measure, 10)


def large_outputs(scratch):
    timed([GRADER, "nbgrader", "init", scratch / "nb"], codes=(0,))
    source = load_notebook(scratch / "nb" / "source" / NAME / FILE)

    def measure(megabytes):
        work = Work(source)
        lines = ["x" * 99 + "\n"] * (megabytes * 10_000)
        output = {"output_type": "stream", "name": "stdout", "text": lines}
        work.cell("answer-he")["outputs"] = [output]
        write_files(scratch, {"large.ipynb": work.text()})
        return timed([GRADER, "run", scratch / "large.ipynb", "--only", "he"], codes=(0,))

    tenfold("a notebook with {} MB of output", measure, 5)


def course_of(folder, size):
    """The template's exercise, many times over."""
    timed([GRADER, "course", "new", folder], codes=(0,))
    for number in range(1, size):
        for path in (
            "solutions/{}.py",
            "solutions/suites/test_{}.py",
            "solutions/mistakes/{}.toml",
        ):
            shutil.copy(folder / path.format("average"), folder / path.format(f"e{number}"))
        with (folder / "exercises" / "course.toml").open("a") as manifest:
            manifest.write(
                f'[[exercise]]\nid = "e{number}"\ntitle = "Number {number}"\npoints = 1\n'
            )
    return folder


def large_courses(scratch):
    courses = {size: course_of(scratch / f"course{size}", size) for size in (13, 130)}
    commands = {
        "course verify": lambda course: ["course", "verify", course],
        "run": lambda course: ["run", course / "solutions", "--course", course],
        "start": lambda course: ["start", course / "workspace", "--course", course],
    }
    for name, arguments in commands.items():

        def measure(size, arguments=arguments):
            return timed([GRADER, *arguments(courses[size])], codes=(0,))

        tenfold(f"grader {name}, {{}} exercises", measure, 13)


def lab(scratch):
    workspace = create_workspace(scratch / "workspace", COURSE)
    write_files(
        workspace.root, {f"exercises/{name}.py": solution(name) for name in COURSE.exercises}
    )

    def after(keys, sign):
        terminal.settle(0.5)
        started = time.perf_counter()
        terminal.type(keys)
        terminal.expect(sign)
        return Timing(time.perf_counter() - started)

    def measure(width):
        terminal.settle(0.5)
        terminal.type("s")
        terminal.settle(0.5)
        terminal.type(f"{width} {width} 10")
        return after("\r", f"gives {width * width + 11 * width + 10}")

    with Terminal([GRADER], workspace.root) as terminal:
        terminal.expect("130/142")
        for title, sign in (("vanishing and", "With your"), ("step through a", "gives 13")):
            terminal.type("\x10")
            terminal.expect("Search for commands")
            terminal.type(title)
            print(f"opening the lab, {title}: {shown(after(chr(13), sign))}")
        tenfold("the lab, with layers of {}", measure, 78)


def main(scratch):
    ours = median(lambda: timed([GRADER, "--help"]), 11)
    theirs = median(
        lambda: timed([BIN / "pytest", "--help", "--disable-plugin-autoload"], scratch), 11
    )
    report("grader --help", ours, "pytest --help", theirs, "none")
    for part in (lab, large_outputs, large_courses, classes):
        part(scratch)
