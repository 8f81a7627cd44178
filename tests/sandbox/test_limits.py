"""Limits count what the code uses, whatever the machine, its load and its settings."""

import math
import os
import signal
import subprocess
import sys
import threading
import time

import pytest

from grader.sandbox.limits import Limits, TimedOut
from grader.sandbox.parent import meter as meters
from grader.sandbox.parent.meter import Meter
from sandbox.launching import opened, run, run_once
from support import ENVIRONMENT, ROOT

WORK = """
import threading, time
def work(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end:
        sum(range(10_000))
"""
SHOW_SETTINGS = """
import locale, os, resource, signal, sys, time, warnings
print(os.umask(0o22), time.localtime(0).tm_hour, locale.getpreferredencoding(), sys.flags)
print(hash("a"), warnings.filters, sorted(os.environ), sys.get_int_max_str_digits())
print([resource.getrlimit(getattr(resource, "RLIMIT_" + n))[0] for n in ("CPU", "NOFILE", "STACK")])
print(signal.pthread_sigmask(0, []), signal.getsignal(signal.SIGINT), signal.getsignal(14))
print(open("big", "wb").write(bytes(2**21)))
"""
DRIVER = """
import sys
sys.path.append(sys.argv[1])
from sandbox.launching import launcher_for, run_once
with launcher_for(sys.argv[2]) as launcher:
    print(run_once(launcher, sys.argv[3]))
"""


@pytest.fixture(scope="module")
def launcher(best):
    with opened(best) as launcher:
        yield launcher


@pytest.fixture
def process(launcher, monkeypatch):
    """On a machine of the assumed speed."""
    monkeypatch.setattr(meters, "slowness", lambda: 1.0)
    with launcher.folder() as folder:
        run(process := launcher.launch(folder), WORK)
        yield process


def test_a_thread_that_waits_for_a_core_is_not_asleep(process):
    pid, core = int(run(process, "import os; print(os.getpid())")), {min(os.sched_getaffinity(0))}
    rivals = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in range(5)]
    try:
        for each in (pid, *(rival.pid for rival in rivals)):
            os.sched_setaffinity(each, core)
        process.watch(Meter(Limits(call_clock_seconds=0.8)))
        script = "thread = threading.Thread(target=work, args=[0.3]); thread.start(); thread.join()"
        assert run(process, script) == ""
    finally:
        for rival in rivals:
            rival.kill()
            rival.wait()


@pytest.mark.parametrize(
    ("script", "told"),
    [
        ("threading.Thread(target=work, args=[60]).start(); time.sleep(60)", "endless loop"),
        ("threading.Thread(target=time.sleep, args=[60]).start(); time.sleep(60)", "sleeping"),
    ],
)
def test_time_in_a_thread_counts(process, script, told):
    process.watch(Meter(Limits(call_cpu_seconds=0.2, call_clock_seconds=0.6)))
    with pytest.raises(TimedOut, match=told):
        run(process, script)


def test_time_in_which_it_is_kept_from_running_or_idle_does_not_count(process):
    pid = int(run(process, "import os; print(os.getpid())"))
    process.watch(Meter(Limits(call_clock_seconds=0.3)))
    time.sleep(0.4)
    os.kill(pid, signal.SIGSTOP)
    threading.Timer(0.6, os.kill, [pid, signal.SIGCONT]).start()
    assert run(process, "print(1)") == "1"


def test_each_meter_is_charged_only_while_it_watches(process):
    first, second = (Meter(Limits(exercise_cpu_seconds=0.6)) for _ in range(2))
    for meter in (first, second):
        process.watch(meter)
        run(process, "work(0.4)")
    process.close()
    assert 0.35 < first.cpu_seconds < 0.6
    assert 0.35 < second.cpu_seconds < 0.6


def test_forgiven_calls_leave_the_total_alone(process):
    process.watch(meter := Meter(Limits(exercise_cpu_seconds=0.8)))
    for _ in range(3):
        meter.start_call()
        run(process, "work(0.4)")
        meter.forgive_call()
    assert meter.forgiven_seconds > 0.6
    with pytest.raises(TimedOut, match="this exercise's CPU time"):
        for _ in range(100):
            meter.start_call()
            run(process, "work(0.02)")


def test_a_slower_machine_gets_longer(process, monkeypatch):
    monkeypatch.setattr(meters, "slowness", lambda: 3.0)
    process.watch(meter := Meter(Limits(call_cpu_seconds=0.2)))
    assert run(process, "work(0.4)") == ""
    meter.start_call()
    with pytest.raises(TimedOut, match=r"after 0\.2 s"):
        run(process, "work(60)")


def test_slow_python_is_found_to_be_slow():
    def drag(*_):
        for _ in range(10):
            pass
        return drag

    usual, earlier = meters.slowness(), sys.gettrace()
    sys.settrace(drag)
    try:
        slow = meters.slowness()
    finally:
        sys.settrace(earlier)
    assert slow > usual >= 1


def test_a_limit_may_be_infinite(process):
    process.watch(Meter(Limits(math.inf, math.inf, math.inf)))
    assert run(process, "work(0.1); time.sleep(0.1)") == ""


def test_memory_is_limited(launcher):
    assert run_once(launcher, "bytearray(400 * 2**20)") == ""
    assert run_once(launcher, "bytearray(600 * 2**20)") == "MemoryError:"


def test_the_graders_own_settings_do_not_reach_the_code(best, tmp_path):
    def show(shell, **variables):
        command = ["bash", "-c", f'{shell}; exec "$@"', "-", sys.executable, "-c", DRIVER]
        command += [ROOT / "tests", best, SHOW_SETTINGS]
        environment = ENVIRONMENT | variables
        done = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True)
        assert done.stdout.endswith(b"2097152\n"), done.stderr
        return done.stdout

    odd = "umask 077; ulimit -S -n 40 -s 2048 -f 1000 -t 50; trap '' INT ALRM CHLD"
    variables = {"TZ": "Asia/Tokyo", "LC_ALL": "C", "PYTHONOPTIMIZE": "2", "PYTHONUTF8": "0"}
    variables |= {"PYTHONHASHSEED": "7", "PYTHONWARNINGS": "always", "PYTHONINTMAXSTRDIGITS": "700"}
    assert show(odd, **variables) == show("true")
