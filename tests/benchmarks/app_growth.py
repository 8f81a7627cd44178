"""The app's tools on a small input and on one ten times its size: CPU time of all its processes."""

import asyncio
import gc
import shutil
from contextlib import suppress

import psutil

from app.driving import LARGE, LESSON, RIGHT, WRONG, small_course, studying
from benchmarks.timing import Timing, report
from grader.course import load_course
from grader.workspace import create_workspace
from support import write_files

CARD = '[[card]]\nid = "c{0}"\nlesson = "e0"\nfront = "Card {0}?"\nback = "Yes."\n'


def cpu_seconds():
    total, here = 0.0, psutil.Process()
    for process in (here, *here.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def workspace_of(folder, size):
    """16 exercises, all worked on, and 50 cards, for each unit of size."""
    course, names = small_course(folder / "course"), [f"e{n}" for n in range(16 * size)]
    shutil.rmtree(course.root / "quizzes")
    entries = "".join(f'[[exercise]]\nid = "{n}"\ntitle = "No. {n}"\npoints = 1\n' for n in names)
    files = {
        "exercises/course.toml": f'format = 1\nid = "x"\ntitle = "X"\n{entries}',
        "quizzes/practice/all.toml": "format = 1\n" + "".join(map(CARD.format, range(50 * size))),
    }
    for name in names:
        files[f"solutions/{name}.py"] = course.solution("double")
        files[f"solutions/suites/test_{name}.py"] = course.suite_path("double").read_bytes()
        files[f"exercises/lessons/{name}.md"] = "Some words to search.\n\n" * 50 + LESSON
    workspace = create_workspace(folder / "work", load_course(write_files(course.root, files)))
    write_files(workspace.root, {f"exercises/{name}.py": RIGHT for name in names})
    return workspace


async def measure(workspace, size):
    timings, path = {}, workspace.module_path("e0")
    loop = (
        f"def double(n):\n    big = list(range({1000 * size}))\n    for k in range({20 * size}):\n"
    )
    loop += "        big[k] += n\n    return big\n" + "unused = 1\n" * 100 * size

    async def timed(work, keys, sign, save=None):
        started = cpu_seconds()
        if save:
            path.write_text(save)
        await student.press(*keys)
        await student.sees(sign)
        timings[work] = Timing(max(0.01, cpu_seconds() - started))

    async with studying(workspace, size=LARGE) as student:
        await timed("checking every exercise", [], "All done")
        await timed("searching the lessons", ["/", *"add itself"], "Lesson: No. e0")
        await student.press("escape", "enter")
        await student.sees("All checks pass")
        await timed("a save", [], "1 of 2 checks pass", WRONG)
        await timed("a save of a long file", [], "0 of 2 checks pass", loop)
        await timed("typing in it", ["e", *"# " * 10, *["backspace"] * 20, "escape"], "failure 1")
        await timed("comparing a long value", ["enter"], "Yours")
        await timed("tracing", ["t"], "step 1 of")
        await timed("40 steps of the trace", ["end", *["left"] * 40], "After line")
        await student.press("escape", "i")
        printing = f"print(*range({1000 * size}), sep=chr(10))"
        await student.paste(printing)
        await timed("printing at the prompt", ["enter"], "more lines")
        await timed("ten more lines there", [*["n", "enter"] * 9, *"n*1111", "enter"], "3333")
        await student.press("escape", "escape", "escape")
        await student.sees("Course")
        await timed("opening practice", ["/", *"practice q", "enter"], "Card 0?")
        await timed("rating five cards", ["enter", "3"] * 5, "Card 5?")
    return timings


def main(scratch):
    gc.set_threshold(50_000)  # as the command does
    sizes = enumerate((1, 1, 10))  # the first run does the imports
    _, small, large = (asyncio.run(measure(workspace_of(scratch / str(n), s), s)) for n, s in sizes)
    for work in small:
        report(f"{work}, large", large[work], "small", small[work], "at most 10× its time")
