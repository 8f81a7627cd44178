"""Opens a marker, and shares work among the cores. It imports neither NumPy nor pytest."""

import os
import platform
import secrets
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from grader.course import Course
from grader.marking.capacity import default_jobs
from grader.marking.launching import start_sandbox
from grader.marking.shared_log import SharedLog
from grader.sandbox.settings import Confinement
from grader.version import __version__

if TYPE_CHECKING:
    from grader.marking.marker import Marker

Task = TypeVar("Task")
Result = TypeVar("Result")


class _Branching(Protocol):
    def branch(self) -> Any: ...


Worker = TypeVar("Worker", bound=_Branching)


def fresh_seed() -> int:
    """Too large to search for, and small enough for any JSON reader."""
    return secrets.randbits(53)


def open_marker(course: Course, only: Sequence[str], confinement: Confinement) -> "Marker":
    launcher = start_sandbox(course, confinement)
    try:
        # Imported late: the sandbox warms up on another core while NumPy and pytest load.
        from grader.marking.marker import Marker
        from grader.marking.rubric import Rubric

        return Marker(Rubric(course, only), launcher)
    except BaseException:
        launcher.close()
        raise


def versions() -> dict[str, str]:
    """Of what, beside the course and the seed, can change a mark."""
    import numpy as np

    return {"grader": __version__, "python": platform.python_version(), "numpy": np.__version__}


def share_out(
    marker: "Marker",
    perform: Callable[["Marker", Task], Result],
    tasks: Iterable[Task],
    count: int,
    lost: Callable[[Task], Result],
    jobs: int | None = None,
) -> Generator[tuple[int, Result], None, None]:
    """Each task's position and result, as they finish. `count` is how many tasks will come."""
    marker.rubric.read_all()  # a broken suite stops the run at once, and no worker reads one again
    with ExitStack() as stack:
        if count > 1 and hasattr(os, "fork"):
            marker.wait_for_sandbox()
            jobs = jobs or default_jobs(marker.course.limits.memory_mib)
            marker.trials.log = stack.enter_context(closing(SharedLog()))
            stack.callback(setattr, marker.trials, "log", None)
        yield from share_among(marker, perform, tasks, count, lost, jobs or 1)


def share_among(
    worker: Worker,
    perform: Callable[[Worker, Task], Result],
    tasks: Iterable[Task],
    count: int,
    lost: Callable[[Task], Result],
    jobs: int,
) -> Generator[tuple[int, Result], None, None]:
    """The same for any worker that is ready, and can give each process one of its own."""
    if count <= 1 or not hasattr(os, "fork"):
        yield from enumerate(perform(worker, task) for task in tasks)
        return
    from grader.marking.pool import run_tasks  # one submission starts without it

    @contextmanager
    def setup() -> Iterator[Callable[[Task], Result]]:
        with worker.branch() as own:
            yield partial(perform, own)

    yield from run_tasks(tasks, setup, min(count, jobs), lost)
