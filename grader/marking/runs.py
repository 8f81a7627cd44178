"""Marks many submissions on all cores, and puts the results in a report."""

import os
import platform
import secrets
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from grader.course import Course
from grader.marking.capacity import default_jobs
from grader.marking.launching import start_sandbox
from grader.results import REPORT_FORMAT, Report, SubmissionResult, total_marks
from grader.sandbox.settings import Confinement
from grader.submissions import Submission
from grader.version import __version__

if TYPE_CHECKING:
    from grader.marking.marker import Marker

Task = TypeVar("Task")
Result = TypeVar("Result")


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
    if count <= 1 or not hasattr(os, "fork"):
        yield from enumerate(perform(marker, task) for task in tasks)
        return
    from grader.marking.pool import run_tasks  # one submission starts without it

    @contextmanager
    def setup() -> Iterator[Callable[[Task], Result]]:
        with marker.branch() as own:
            yield partial(perform, own)

    marker.wait_for_sandbox()
    jobs = min(count, jobs or default_jobs(marker.course.limits.memory_mib))
    yield from run_tasks(tasks, setup, jobs, lost)


class Run:
    """One course, selection and seed, applied to any number of submissions."""

    def __init__(
        self,
        course: Course,
        only: Sequence[str],
        seed: int,
        confinement: Confinement = Confinement.REQUIRED,
    ) -> None:
        course.require_solutions()
        self.course, self.only, self.seed, self.confinement = course, only, seed, confinement
        self.items = course.select(only)
        self.max_score = total_marks(item.points for item in self.items)
        self.confined = confinement is Confinement.REQUIRED
        """False until it is known, where confinement is not required."""

    def mark_all(
        self, submissions: Iterable[Submission], count: int, jobs: int | None = None
    ) -> Generator[tuple[int, SubmissionResult], None, None]:
        """Each submission's position and result, as they finish. `count` is how many will come."""
        with open_marker(self.course, self.only, self.confinement) as marker:
            self.confined = marker.wait_for_sandbox() is not None
            yield from share_out(marker, self._mark, submissions, count, self.lost, jobs)

    def lost(self, submission: Submission) -> SubmissionResult:
        reason = "The grader failed, and gave no mark: its worker died on every try."
        return SubmissionResult(submission.id, "grader_error", None, self.max_score, (), reason)

    def report(self, results: Iterable[SubmissionResult]) -> Report:
        course = self.course
        return Report(
            REPORT_FORMAT,
            course.id,
            course.hash,
            self.seed,
            self.confined,
            versions(),
            tuple(results),
        )

    def _mark(self, marker: "Marker", submission: Submission) -> SubmissionResult:
        return marker.mark(submission, self.seed)
