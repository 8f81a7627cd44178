"""What a learner's process may use, and the ways in which it can be stopped."""

from collections.abc import Callable
from dataclasses import dataclass

MAX_PRINTED_BYTES = 64 * 1024
MAX_THREADS = 64
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
"""For NumPy, on both sides: checks are tiny, and each worker has its own core."""

End = Callable[[int], tuple[int, float]]
"""Kills the process with this pid, and gives its exit code and CPU seconds."""


@dataclass(frozen=True)
class Limits:
    call_cpu_seconds: float = 5
    call_clock_seconds: float = 15
    exercise_cpu_seconds: float = 30
    memory_mib: int = 512

    @property
    def exercise_clock_seconds(self) -> float:
        return self.exercise_cpu_seconds * self.call_clock_seconds / self.call_cpu_seconds


class Stopped(Exception):
    """The learner's code lost its process. The message completes "Your code …"."""


class Overrun(Stopped):
    """It went past a limit."""


class Interference(Exception):
    """The process was lost, or our own side failed, through no fault of the code in it."""


class CannotConfine(Exception):
    """This machine lacks something that confinement needs."""


class MissingPackage(Exception):
    """A package that the course allows can't be imported."""
