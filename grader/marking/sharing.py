"""Shares work that needs a marker among the machine's cores."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from grader.marking.capacity import default_jobs

if TYPE_CHECKING:
    from grader.marking.marker import Marker

Task = TypeVar("Task")
Result = TypeVar("Result")


def share_out(
    marker: "Marker",
    perform: Callable[["Marker", Task], Result],
    tasks: Iterable[Task],
    count: int,
    lost: Callable[[Task], Result],
    jobs: int | None = None,
) -> Generator[tuple[int, Result], None, None]:
    """Each task's position and result, as they finish. `count` is how many tasks will come."""
    if count <= 1 or not hasattr(os, "fork"):
        yield from enumerate(perform(marker, task) for task in tasks)
        return
    from grader.marking.workers import run_tasks  # one submission starts without it

    @contextmanager
    def setup() -> Iterator[Callable[[Task], Result]]:
        with marker.branch() as own:
            yield partial(perform, own)

    marker.wait_for_sandbox()
    jobs = min(count, jobs or default_jobs(marker.course.limits.memory_mib))
    yield from run_tasks(tasks, setup, jobs, lost)
