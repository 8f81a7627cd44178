"""Accounts for the time that code uses, apart from time spent waiting for the machine."""

import time

from grader.sandbox.limits import Interference, Limits, TimedOut

_STARVED_FACTOR = 20
_MAX_STRETCH = 20.0
_YARDSTICK_STEPS = 400_000
_YARDSTICK_SECONDS = 0.04
"""The CPU time of those steps on the slowest machine that gets the limits as they are stated."""


def slowness() -> float:
    """How many times longer work takes here and now than the limits assume. At least 1."""
    started, total = time.thread_time(), 0
    for step in range(_YARDSTICK_STEPS):
        total += step * step % 7
    return min(max(1.0, (time.thread_time() - started) / _YARDSTICK_SECONDS), _MAX_STRETCH)


class Meter:
    """One exercise's account. A process charges it once a tick, and when it stops serving it."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.cpu_seconds = 0.0
        self.forgiven_seconds = 0.0
        """Of CPU time and sleep together."""
        self._asleep = 0.0
        self._stretch = 1.0
        self.allow(0.0)
        self.start_call()

    def allow(self, seconds: float) -> None:
        """A test's own limit on all its calls from now on, or 0 for none."""
        self._allowed, self._before = seconds, (self.cpu_seconds, self._asleep)

    @property
    def is_past_allowance(self) -> bool:
        cpu, asleep = self._before
        used = (self.cpu_seconds - cpu) / self._stretch + self._asleep - asleep
        return 0 < self._allowed <= used

    def start_call(self) -> None:
        self._started = time.monotonic()
        self._call_cpu = self._call_asleep = self._call_watched = 0.0

    def forgive_call(self) -> None:
        """Take the time since `start_call` off the exercise's."""
        self.cpu_seconds -= self._call_cpu
        self._asleep -= self._call_asleep
        self.forgiven_seconds += self._call_cpu / self._stretch + self._call_asleep
        self.start_call()

    def charge(self, cpu: float, asleep: float = 0.0, watched: float = 0.0) -> None:
        """Add what a process has used since it was last looked at, over `watched` seconds."""
        self.cpu_seconds += cpu
        self._asleep += asleep
        age = time.monotonic() - self._started
        # The first charge of a call also covers earlier ones.
        self._call_cpu += cpu if self._call_watched else min(cpu, age)
        self._call_asleep += min(asleep, age)
        self._call_watched += min(watched, age)

    def check_call(self) -> None:
        """Raise `TimedOut` if this call, or the exercise, has gone past a limit."""
        self._check(call=True)
        if self._call_watched > _STARVED_FACTOR * self._stretch * self.limits.call_clock_seconds:
            raise Interference("the machine is too busy to run the code")

    def check_total(self) -> None:
        if self.cpu_seconds or self._asleep:
            self._check(call=False)

    def _check(self, call: bool) -> None:
        if self._overrun(call):
            self._stretch = max(self._stretch, slowness())
            if reason := self._overrun(call):
                raise TimedOut(reason)

    def _overrun(self, call: bool) -> str | None:
        limits = self.limits
        call_cpu, cpu = self._call_cpu / self._stretch, self.cpu_seconds / self._stretch
        if call and self._allowed and self.is_past_allowance:
            return f"was still running after the {self._allowed:g} s that this test allows"
        if call and call_cpu >= limits.call_cpu_seconds:
            return (
                f"was still running after {limits.call_cpu_seconds:g} s: look for an endless loop"
            )
        if call and call_cpu + self._call_asleep >= limits.call_clock_seconds:
            doing = "running" if call_cpu > self._call_asleep else "sleeping or waiting"
            return f"was still {doing} after {limits.call_clock_seconds:g} s"
        if cpu >= limits.exercise_cpu_seconds:
            return f"used all {limits.exercise_cpu_seconds:g} s of this exercise's CPU time"
        if cpu + self._asleep >= limits.exercise_clock_seconds:
            return f"used all {limits.exercise_clock_seconds:g} s of this exercise's time"
        return None
