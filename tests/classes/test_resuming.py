import json
import os
import pty
import re
import signal
import subprocess
from contextlib import suppress

import psutil
import pytest

from classes.samples import ONLY, SLOW, WRONG, descendants, have_ended, scores, wait_for
from support import BIN, ENVIRONMENT, copy_course, write_files

SIZE = 6
FULL_MARKS = {f"s{n}": 10 for n in range(SIZE)}


class Running:
    """`grader run --class` with its standard error on a terminal."""

    def __init__(self, folder, *arguments, state="state"):
        self.folder, self.screen = folder, ""
        self._terminal, theirs = pty.openpty()
        self.process = subprocess.Popen(
            [BIN / "grader", "run", "--class", "class", "--json", "r.json", *ONLY, *arguments],
            cwd=folder,
            env=ENVIRONMENT | {"XDG_STATE_HOME": str(folder / state), "TERM": "xterm"},
            stdout=subprocess.DEVNULL,
            stderr=theirs,
            start_new_session=True,
        )
        os.close(theirs)

    def until_some_are_marked(self):
        while not re.search(rf"[2-9] of {SIZE} marked, about \d+ s left", self.screen):
            self.screen += os.read(self._terminal, 4096).decode(errors="replace")
        return descendants(self.process)

    def stop(self, how):
        helpers = self.until_some_are_marked()
        (os.killpg if how == signal.SIGINT else os.kill)(self.process.pid, how)
        self.finish()
        wait_for(lambda: have_ended(helpers))

    def finish(self):
        with suppress(OSError):
            while text := os.read(self._terminal, 4096):
                self.screen += text.decode(errors="replace")
        os.close(self._terminal)
        self.process.wait()
        report = self.folder / "r.json"
        return json.loads(report.read_text(encoding="utf-8")) if report.exists() else None


@pytest.fixture
def folder(tmp_path):
    return write_files(tmp_path, {f"class/s{n}.py": SLOW for n in range(SIZE)})


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_resumes_but_an_edited_submission_is_marked_afresh(folder, how):
    first = Running(folder, "--jobs", "1")
    first.stop(how)
    assert "Traceback" not in first.screen
    assert not (folder / "r.json").exists()
    write_files(folder, {"class/s0.py": WRONG})
    second = Running(folder)
    report = second.finish()
    assert scores(report) == FULL_MARKS | {"s0": 0}
    assert f"with its seed {report['seed']}" in second.screen
    assert re.search(r"[1-9] results? carried over", second.screen)
    assert not list((folder / "state").rglob("*.v*"))


def test_an_edited_course_is_never_answered_from_an_old_result(folder):
    manifest = copy_course(folder / "course") / "exercises" / "course.toml"
    Running(folder, "--course", "course", "--jobs", "1").stop(signal.SIGKILL)
    manifest.write_text(manifest.read_text("utf-8").replace("points = 10", "points = 7"), "utf-8")
    assert scores(Running(folder, "--course", "course").finish()) == dict.fromkeys(FULL_MARKS, 7)


def test_no_state_is_kept_where_a_submission_could_bring_its_own(folder):
    Running(folder, "--jobs", "1", state="class/.state").stop(signal.SIGKILL)
    assert not (folder / "class" / ".state").exists()


@pytest.mark.parametrize("victim", ["worker", "first server", "worker's server"])
def test_a_killed_helper_is_replaced_and_no_mark_changes(folder, victim):
    running = Running(folder, "--jobs", "2")
    helpers = running.until_some_are_marked()
    main = psutil.Process(running.process.pid)
    children, command = main.children(), main.cmdline()
    (server,) = (each for each in children if each.cmdline() != command)
    worker = next(each for each in children if each != server)
    victims = {"worker": worker, "first server": server, "worker's server": server.children()[0]}
    victims[victim].kill()
    assert scores(running.finish()) == FULL_MARKS
    assert running.process.returncode == 0
    wait_for(lambda: have_ended(helpers))
