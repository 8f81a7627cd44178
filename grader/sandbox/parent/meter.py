"""Measures the time that a learner's code uses, apart from time spent waiting for the machine."""

import time

from grader.sandbox.limits import MAX_THREADS, Interference, Limits, Overrun
from grader.sandbox.parent.usage import usage_of

TICK_SECONDS = 0.05
_STARVED_FACTOR = 20
_INTERPRETER_MIB = 256


class Meter:
    """One exercise's account. It looks at the process only when a call outlasts a tick."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.cpu_of_ended_processes = 0.0
        self._asleep = 0.0
        self.start_call()

    def start_call(self) -> None:
        self._started = self._looked = time.monotonic()
        self._call_cpu = self._call_asleep = 0.0
        self._cpu_seen: float | None = None

    def check(self, pid: int) -> None:
        """Raise `Overrun` if the process has gone past a limit."""
        now = time.monotonic()
        if now - self._looked < TICK_SECONDS:
            return
        # A long gap means that we were suspended ourselves, so it isn't counted.
        elapsed, self._looked = min(now - self._looked, 4 * TICK_SECONDS), now
        cpu, memory, threads, sleeping = usage_of(pid) or (self._cpu_seen or 0.0, 0, 0, True)
        self._check_size(memory, threads)
        if self._cpu_seen is not None:
            used = cpu - self._cpu_seen
            asleep = max(0.0, elapsed - used) if sleeping else 0.0
            self._call_cpu += used
            self._call_asleep += asleep
            self._asleep += asleep
        self._cpu_seen = cpu
        self._check_time(cpu)
        if now - self._started > _STARVED_FACTOR * self.limits.call_clock_seconds:
            raise Interference("the machine is too busy to run the code")

    def forgive_call(self) -> None:
        """Once its process has ended, take the last call's time off the exercise's."""
        self.cpu_of_ended_processes = max(0.0, self.cpu_of_ended_processes - self._call_cpu)
        self._asleep -= self._call_asleep

    def check_total(self, running_cpu: float = 0.0) -> None:
        limits, cpu = self.limits, self.cpu_of_ended_processes + running_cpu
        if cpu >= limits.exercise_cpu_seconds:
            raise Overrun(f"used all {limits.exercise_cpu_seconds:g} s of this exercise's CPU time")
        if cpu + self._asleep >= limits.exercise_clock_seconds:
            raise Overrun(f"used all {limits.exercise_clock_seconds:g} s of this exercise's time")

    def _check_time(self, cpu: float) -> None:
        limits = self.limits
        if self._call_cpu >= limits.call_cpu_seconds:
            raise Overrun(
                f"was still running after {limits.call_cpu_seconds:g} s: look for an endless loop"
            )
        if self._call_cpu + self._call_asleep >= limits.call_clock_seconds:
            raise Overrun(f"was still sleeping or waiting after {limits.call_clock_seconds:g} s")
        self.check_total(cpu)

    def _check_size(self, memory: int, threads: int) -> None:
        if memory > (self.limits.memory_mib + _INTERPRETER_MIB) * 2**20:
            raise Overrun(f"used more than {self.limits.memory_mib} MiB of memory")
        if threads > MAX_THREADS:
            raise Overrun(f"started more than {MAX_THREADS} threads")
