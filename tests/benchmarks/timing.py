"""Times commands, and prints us beside a peer."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from statistics import fmean

from grader.sandbox.limits import ONE_THREAD
from support import ENVIRONMENT

CORES = len(os.sched_getaffinity(0))
# Peers get the single BLAS thread that we give ourselves.
FAIR = ENVIRONMENT | ONE_THREAD


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_mb: float = 0.0
    """Of the largest single process."""


# A process inherits the peak memory of the one that starts it, so a small one does the starting.
_STARTER = """
import os, sys, time
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
started = time.perf_counter()
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, usage = os.wait4(child, 0)
print(time.perf_counter() - started, usage.ru_maxrss / 1024)
sys.exit(os.waitstatus_to_exitcode(status))
"""


def timed(command, cwd=None, codes=(0, 1)):
    figures = _run([sys.executable, "-Sc", _STARTER, *command], cwd, codes)
    return Timing(*map(float, figures.split()))


def timed_on_all_cores(commands, cwd=None, codes=(0, 1)):
    """The peak memory is the first command's."""
    started = time.perf_counter()
    with ThreadPoolExecutor(CORES) as pool:
        first = pool.submit(timed, commands[0], cwd, codes)
        list(pool.map(lambda command: _run(command, cwd, codes), commands[1:]))
    return Timing(time.perf_counter() - started, first.result().peak_mb)


def _run(command, cwd, codes):
    command = list(map(str, command))
    done = subprocess.run(command, cwd=cwd, env=FAIR, stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode not in codes:
        sys.exit(f"{command[:8]} exited {done.returncode}:\n{done.stderr.decode()[-2000:]}")
    return done.stdout


def median(measure, times):
    return sorted((measure() for _ in range(times)), key=lambda t: t.seconds)[times // 2]


def mean(timings):
    return Timing(fmean(t.seconds for t in timings), max(t.peak_mb for t in timings))


def report(work, ours, peer, theirs, goal):
    ratio = theirs.seconds / ours.seconds
    verdict = f"{ratio:.1f}× faster" if ratio >= 1 else f"{1 / ratio:.2f}× its time"
    print(f"{work}: {shown(ours)}  |  {peer}: {shown(theirs)}  |  {verdict} (goal: {goal})")


def shown(timing):
    return f"{timing.seconds:.3f} s" + (f", {timing.peak_mb:.0f} MB" if timing.peak_mb else "")
