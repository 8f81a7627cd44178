"""Times commands, and prints us beside a peer."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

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


def timed(command, cwd=None, codes=(0, 1)):
    started = time.perf_counter()
    process = subprocess.Popen(
        list(map(str, command)),
        cwd=cwd,
        env=FAIR,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )
    with process:
        errors = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in codes:
        sys.exit(f"{command[:4]} exited {process.returncode}:\n{errors.decode()[-2000:]}")
    return Timing(seconds, usage.ru_maxrss / 1024)


def timed_on_all_cores(commands, cwd=None):
    started = time.perf_counter()
    with ThreadPoolExecutor(CORES) as pool:
        each = list(pool.map(lambda command: timed(command, cwd), commands))
    return Timing(time.perf_counter() - started, max(timing.peak_mb for timing in each))


def median(measure, times):
    return sorted((measure() for _ in range(times)), key=lambda t: t.seconds)[times // 2]


def report(work, ours, peer, theirs, goal):
    ratio = theirs.seconds / ours.seconds
    verdict = f"{ratio:.1f}× faster" if ratio >= 1 else f"{1 / ratio:.2f}× its time"
    print(f"{work}: {shown(ours)}  |  {peer}: {shown(theirs)}  |  {verdict} (goal: {goal})")


def shown(timing):
    return f"{timing.seconds:.3f} s" + (f", {timing.peak_mb:.0f} MB" if timing.peak_mb else "")
