"""The app on a real terminal: its first frame, and the time from a save to its result."""

import sys
import time

from app.terminal import Terminal
from benchmarks.engine import pytest_command
from benchmarks.timing import Timing, median, report, timed
from grader.workspace import create_workspace
from support import BIN, COURSE, mistaken, solution

EMPTY_APP = """
from textual.app import App
from textual.widgets import Static

class Empty(App):
    def compose(self):
        yield Static("the first frame")

Empty().run()
"""
ROUNDS = 15


def first_frame(command, folder, sign):
    started = time.perf_counter()
    with Terminal(command, folder) as terminal:
        terminal.expect(sign)
        return Timing(time.perf_counter() - started)


def save_to_result(terminal, path, source, sign):
    """Saves by rename, as most editors do, and waits for the result to be drawn."""
    terminal.settle(0.3)
    draft = path.with_suffix(".new")
    draft.write_text(source, encoding="utf-8")
    started = time.perf_counter()
    draft.replace(path)
    terminal.expect(sign)
    return Timing(time.perf_counter() - started)


def middle(timings):
    return median(iter(timings).__next__, len(timings))


def first_wrong_save(scratch, exercise):
    """The first failure of a sitting also waits while the known mistakes are tried."""
    timings = []
    for number, known in enumerate(COURSE.mistakes(exercise)[::10]):
        workspace = create_workspace(scratch / f"{exercise}{number}", COURSE)
        source = COURSE.mistaken_source(exercise, known)
        with Terminal([BIN / "grader"], workspace.root) as terminal:
            terminal.expect("Counting parameters")
            terminal.type("j" * list(COURSE.exercises).index(exercise) + "\r")
            terminal.expect("Not started")
            terminal.settle(1)
            timings.append(save_to_result(terminal, workspace.module_path(exercise), source, "✗"))
    theirs = median(lambda: timed(pytest_command(workspace.root, [exercise])), 7)
    work = f"a sitting's first wrong save of {exercise}"
    report(work, middle(timings), "a cold pytest run", theirs, "none")


def main(scratch):
    workspace = create_workspace(scratch / "workspace", COURSE)
    path = workspace.module_path("forward")
    versions = {
        "right": (solution("forward"), "All checks pass"),
        "wrong": (mistaken("forward", "no-hidden-activation"), "✗"),
    }
    saves = {kind: [] for kind in versions}
    with Terminal([BIN / "grader"], workspace.root) as terminal:
        terminal.expect("Counting parameters")
        terminal.type("jjjj\r")
        terminal.expect("Not started")
        for number in range(ROUNDS):
            for kind, (source, sign) in versions.items():
                saves[kind].append(save_to_result(terminal, path, f"{source}# {number}\n", sign))
    for kind, (source, _) in versions.items():
        path.write_text(source, encoding="utf-8")
        theirs = median(lambda: timed(pytest_command(workspace.root, ["forward"])), 7)
        work = f"a {kind} save, until its result is on screen"
        report(work, middle(saves[kind]), "a cold pytest run", theirs, "3× faster")
    for exercise in ("forward", "network"):  # the second has the most known mistakes
        first_wrong_save(scratch, exercise)

    ours, theirs = [], []
    for _ in range(ROUNDS):
        ours.append(first_frame([BIN / "grader"], workspace.root, "A layer of mixed activations"))
        theirs.append(first_frame([sys.executable, "-c", EMPTY_APP], scratch, "the first frame"))
    goal = "at most 2× its time"
    report("the app's first frame", middle(ours), "an empty Textual app", middle(theirs), goal)
