"""The lives of the processes: none outlives a run, and losing one costs the learner nothing."""

import os
import signal
import subprocess
import threading
import time
from contextlib import suppress

import psutil
import pytest

from grader.marking.attempts import Cancelled
from grader.sandbox.source import Chunk
from grader.submissions import Submission
from support import BIN, ENVIRONMENT, solution, write_files

ENDLESS = "def he_init(n_in, n_out):\n    while True: pass\n"
SLOW = Submission(
    "ada", {"he": [Chunk("he.py", "import time\ntime.sleep(0.3)\n" + solution("he"))]}
)


def wait_for(find):
    deadline = time.monotonic() + 60
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def is_server(process):
    with suppress(psutil.Error):
        return "sandbox.child.server" in " ".join(process.cmdline())
    return False


def learners(parent):
    with suppress(psutil.Error):
        return [
            p for p in parent.children(recursive=True) if is_server(p) and is_server(p.parent())
        ]
    return []


def is_alive(process):
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_process_outlives_a_run(tmp_path, number, count):
    folders = [write_files(tmp_path / f"s{n}", {"he.py": ENDLESS}) for n in range(count)]
    command = [BIN / "grader", "run", *folders, "--only", "he"]
    with subprocess.Popen(
        command, cwd=tmp_path, env=ENVIRONMENT, stderr=subprocess.PIPE, start_new_session=True
    ) as run:
        top = psutil.Process(run.pid)
        wait_for(lambda: [p for p in learners(top) if sum(_cpu(p)) > 0.1])
        family = top.children(recursive=True)
        (os.killpg if number == signal.SIGINT else os.kill)(run.pid, number)  # as Ctrl-C does
        assert b"Traceback" not in run.communicate()[1]
    assert run.returncode not in (0, 1)
    if number == signal.SIGINT:
        assert not any(map(is_alive, family))
    wait_for(lambda: not any(map(is_alive, family)))


def _cpu(process):
    with suppress(psutil.Error):
        return process.cpu_times()[:2]
    return ()


def interfering(act, times):
    """Does something to each of the next learner processes, from another thread."""
    stop = threading.Event()

    def watch():
        seen = set()
        while len(seen) < times and not stop.wait(0.01):
            for process in set(learners(psutil.Process())) - seen:
                seen.add(process)
                with suppress(psutil.Error):
                    act(process)

    threading.Thread(target=watch).start()
    return stop


@pytest.mark.parametrize("victim", [lambda p: p, lambda p: p.parent()], ids=["learner", "server"])
def test_a_kill_from_outside_is_retried(marker, victim):
    assert marker.wait_for_sandbox()
    killed = []
    stop = interfering(lambda process: killed.append(victim(process).kill()), times=1)
    item = marker.mark_exercise(SLOW, "he", 1)
    stop.set()
    assert (item.score, item.notes, len(killed)) == (10, (), 1)


def test_constant_kills_are_a_grader_error_not_a_zero(marker):
    stop = interfering(lambda process: process.kill(), times=99)
    result = marker.mark(SLOW, 1)
    stop.set()
    assert (result.status, result.score) == ("grader_error", None)
    assert "killed from outside" in result.message


def test_time_in_which_the_code_is_kept_from_running_is_not_the_learners(impatient_marker):
    def pause(process):
        process.suspend()
        time.sleep(2 * impatient_marker.course.limits.call_clock_seconds)
        process.resume()

    stop = interfering(pause, times=1)
    item = impatient_marker.mark_exercise(SLOW, "he", 1)
    stop.set()
    assert (item.score, item.notes) == (10, ())


def test_an_endless_loop_can_be_cancelled(marker):
    def interrupt():
        if learners(psutil.Process()):
            raise Cancelled

    endless = Submission("ada", {"he": [Chunk("he.py", ENDLESS)]})
    with pytest.raises(Cancelled):
        marker.mark_exercise(endless, "he", 1, interrupt=interrupt)
    assert not learners(psutil.Process())
    assert marker.mark_exercise(SLOW, "he", 1).score == 10


def test_a_failure_on_our_own_side_is_a_grader_error_not_a_zero(marker, monkeypatch):
    def out_of_descriptors(*_):
        raise OSError(24, "Too many open files")

    monkeypatch.setattr("grader.sandbox.parent.fork_server.usage_of", out_of_descriptors)
    result = marker.mark(SLOW, 1)
    assert (result.status, result.score) == ("grader_error", None)
