"""The lives of the processes: none outlives a run, and losing one costs the learner nothing."""

import json
import os
import signal
import subprocess
import time
from contextlib import suppress

import psutil
import pytest

from grader.sandbox.limits import Interference, Limits, Stopped, TimedOut
from grader.sandbox.parent.meter import Meter
from sandbox.launching import is_alive, run, run_once, start, wait_for, without
from sandbox.scripts import text_of
from support import BIN, ENVIRONMENT, solution, write_files

ANNOUNCE = "import os\nopen('pid', 'w').write(str(os.getpid())), os.rename('pid', 'running')\n"
ENDLESS = ANNOUNCE + "def he_init(n_in, n_out):\n    while id(0): pass\n"
SLOW = ANNOUNCE + "import time\ntime.sleep(1)\n" + solution("he")


def start_run(tmp_path, sources, lacking=""):
    (tmp_path / "tmp").mkdir()
    folders = [write_files(tmp_path / f"s{n}", {"he.py": text}) for n, text in enumerate(sources)]
    arguments = ["run", *folders, "--only", "he", "--json", "report.json"]
    return subprocess.Popen(
        [*without(lacking), BIN / "grader", *arguments],
        cwd=tmp_path,
        env=ENVIRONMENT | {"TMPDIR": str(tmp_path / "tmp")},
        stderr=subprocess.PIPE,
        start_new_session=True,
    )


def learners(tmp_path):
    found = []
    with suppress(OSError, psutil.Error):
        for file in (tmp_path / "tmp").rglob("running"):
            found.append(psutil.Process(int(file.read_text())))
    return list(filter(is_alive, found))


def submission(tmp_path):
    return json.loads((tmp_path / "report.json").read_text(encoding="utf-8"))["submissions"][0]


@pytest.mark.parametrize(("count", "lacking"), [(1, ""), (3, ""), (3, "landlock")])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_process_or_folder_outlives_a_run(tmp_path, number, count, lacking):
    with start_run(tmp_path, [ENDLESS] * count, lacking) as grader:
        wait_for(lambda: learners(tmp_path))
        family = psutil.Process(grader.pid).children(recursive=True)
        (os.killpg if number == signal.SIGINT else os.kill)(grader.pid, number)  # as Ctrl-C does
        assert b"Traceback" not in grader.communicate()[1]
    assert grader.returncode not in (0, 1)
    if number == signal.SIGINT:
        assert not any(map(is_alive, family))
    wait_for(lambda: not any(map(is_alive, family)))
    assert not list((tmp_path / "tmp").glob("grader-*"))


@pytest.mark.parametrize("victim", [lambda p: p, lambda p: p.parent()], ids=["learner", "server"])
def test_a_kill_from_outside_is_retried(tmp_path, victim):
    with start_run(tmp_path, [SLOW]):
        victim(wait_for(lambda: learners(tmp_path))[0]).kill()
    (item,) = submission(tmp_path)["items"]
    assert (item["score"], item["notes"]) == (10, [])


def test_constant_kills_are_a_grader_error_not_a_zero(tmp_path):
    with start_run(tmp_path, [SLOW]) as grader:
        while grader.poll() is None:
            for process in learners(tmp_path):
                with suppress(psutil.Error):
                    process.kill()
            time.sleep(0.01)
    result = submission(tmp_path)
    assert (result["status"], result["score"]) == ("grader_error", None)
    assert "killed from outside" in result["message"]


def test_a_launcher_recovers_from_the_loss_of_its_server(launcher):
    with launcher.folder({"kept": b"kept"}) as folder:
        lost, idle = launcher.launch(folder), launcher.launch(folder)
        os.kill(int(run(lost, "import os; print(os.getppid())")), signal.SIGKILL)
        with pytest.raises(Interference):
            run(lost, "while True: pass")
        assert run(launcher.launch(folder), "print(open('kept').read())") == "kept"
        with pytest.raises(Interference):
            run(idle, "")


@pytest.mark.parametrize(
    ("script", "told"),
    [
        ("import os; os._exit(3)", "exit code 3"),
        ("import ctypes; ctypes.string_at(0)", r"crashed Python \(SIGSEGV"),
        ("import os, time; os.closerange(3, 63); time.sleep(60)", "closed the grader's own"),
    ],
)
def test_how_a_process_ended_is_told(launcher, script, told):
    with launcher.folder() as folder, pytest.raises(Stopped, match=told):
        process = launcher.launch(folder)
        process.watch(Meter(Limits(call_clock_seconds=1)))
        run(process, script)


def test_an_endless_loop_can_be_cancelled(launcher):
    def cancel():
        if (folder.path / "running").exists():
            raise InterruptedError

    with pytest.raises(InterruptedError), launcher.folder() as folder:
        process = launcher.launch(folder)
        process.watch(Meter(Limits()), cancel)
        run(process, ANNOUNCE + "while True: pass")
    assert process.usage() is None
    assert run_once(launcher, "print(1)") == "1"


def test_after_an_overrun_it_can_be_interrupted_or_asked_where_it_is(launcher):
    def overrun():
        process.watch(Meter(Limits(call_cpu_seconds=0.1)))
        with pytest.raises(TimedOut):
            run(process, "def spin():\n    while True: pass\nspin()")
        process.watch(Meter(Limits()))

    with launcher.folder() as folder:
        process = launcher.launch(folder)
        overrun()
        process.interrupt()
        assert text_of(process.receive()) == "KeyboardInterrupt:"
        overrun()
        assert text_of(process.last_words()) == "spin"


def test_messages_may_be_queued(launcher):
    with launcher.folder() as folder:
        process = launcher.launch(folder)
        for number in range(3):
            start(process, f"print({number})")
        assert [text_of(process.receive()) for _ in range(3)] == ["0", "1", "2"]
