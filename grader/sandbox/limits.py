"""What a learner's process may use, and the ways in which it can be stopped."""

from dataclasses import dataclass

MAX_PRINTED_BYTES = 64 * 1024
MAX_THREADS = 64
MAX_OPEN_FILES = 64
MAX_FOLDER_DEPTH = 32
TICK_SECONDS = 0.05
"""How often a running process is checked against its limits."""
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
"""For NumPy, on both sides: checks are tiny, and each worker has its own core."""


@dataclass(frozen=True)
class Limits:
    call_cpu_seconds: float = 5
    call_clock_seconds: float = 15
    exercise_cpu_seconds: float = 30
    memory_mib: int = 512
    folder_mib: int = 64
    """What the code may write in its working folder, beyond the provided files."""
    folder_files: int = 1000

    @property
    def exercise_clock_seconds(self) -> float:
        return self.exercise_cpu_seconds * self.call_clock_seconds / self.call_cpu_seconds


class Stopped(Exception):
    """The learner's code lost its process. The message completes "Your code …"."""


class Overrun(Stopped):
    """It went past a limit."""


class TimedOut(Overrun):
    """It went past a limit on time."""


class Interference(Exception):
    """The process was lost, or our own side failed, through no fault of the code in it."""


class CannotConfine(Exception):
    """This machine lacks something that confinement needs."""


class MissingPackage(Exception):
    """A package that the course allows can't be imported."""
