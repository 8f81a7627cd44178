"""Keeps a workspace's results up to date, on a warm engine in a thread of its own."""

import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from grader.course import Exercise
from grader.errors import GraderError, UsageError
from grader.results import ItemResult
from grader.sandbox.source import within_reach
from grader.submissions import Submission
from grader.workspace.watching import WatchedFiles
from grader.workspace.workspace import Workspace

if TYPE_CHECKING:
    from grader.marking.marker import Marker
    from grader.remote.session import Session

Job = Callable[[Callable[[str], "Session"]], object]
"""Calls the learner's functions. It is given a way to open a session on an exercise."""


@dataclass(frozen=True)
class FilesChanged:
    """The learner's files differ from when they were last read."""


@dataclass(frozen=True)
class Checking:
    exercise: str


@dataclass(frozen=True)
class Checked:
    result: ItemResult


@dataclass(frozen=True)
class CheckError:
    """There is no result, through no fault in the learner's code."""

    exercise: str | None
    """None for a job."""
    message: str


@dataclass(frozen=True)
class JobDone:
    job: Job
    outcome: object


@dataclass(frozen=True)
class Idle:
    """Every result is up to date."""


Event = FilesChanged | Checking | Checked | CheckError | JobDone | Idle


class LiveChecker:
    """Any save or request abandons the work in hand, which is done again if it is still due.

    `listener` is called on the checker's thread.
    """

    def __init__(
        self,
        workspace: Workspace,
        listener: Callable[[Event], object],
        seed: int | None = None,
        only: Sequence[str] = (),
    ) -> None:
        self._workspace, self._listener, self._only = workspace, listener, only
        self._given_seed = seed
        chosen = workspace.course.select(only) if only else workspace.course.exercises.values()
        self._order = [item.id for item in chosen if isinstance(item, Exercise)]
        self._files = WatchedFiles(workspace)
        self._submission: Submission | None = None
        self._marker: Marker | None = None
        self._checked: dict[str, object] = {}
        """For each exercise, the sources that its last result came from."""
        self._jobs: list[Job] = []
        self._wake, self._stop = threading.Event(), threading.Event()
        self._threads = [
            threading.Thread(target=job, daemon=True) for job in (self._work, self._watch)
        ]

    def start(self) -> None:
        self._wake.set()
        for thread in self._threads:
            thread.start()

    def close(self) -> None:
        self._stop.set()
        self._wake.set()
        for thread in self._threads:
            if thread.is_alive():
                thread.join()

    def prefer(self, exercise: str) -> None:
        """From now on, check this one first."""
        self._order = sorted(self._order, key=lambda name: name != exercise)
        self._wake.set()

    def recheck(self, exercise: str) -> None:
        self._checked.pop(exercise, None)
        self.prefer(exercise)

    def submit(self, job: Job) -> None:
        """Run this before any check, in place of an earlier one that has not finished."""
        self._jobs.append(job)
        self._wake.set()

    def _watch(self) -> None:
        for submission in self._files.watch(self._stop):
            if submission != self._submission:
                self._wake.set()

    def _work(self) -> None:
        try:
            while self._wake.wait():
                self._wake.clear()
                if self._stop.is_set():
                    return
                self._catch_up()
        finally:
            if self._marker:
                self._marker.close()

    def _catch_up(self) -> None:
        from grader.marking.attempts import Cancelled  # loads NumPy and pytest

        def interrupt() -> None:
            if self._wake.is_set():
                raise Cancelled

        before, self._submission = self._submission, (submission := self._files.read())
        if before and before != submission:
            old, new = before.modules, submission.modules
            self._order = sorted(self._order, key=lambda name: old.get(name) == new.get(name))
            self._listener(FilesChanged())
        try:
            self._run_job(submission, interrupt)
            for exercise in self._order:
                interrupt()
                self._check(exercise, submission, interrupt)
        except Cancelled:
            return
        self._listener(Idle())

    def _run_job(self, submission: Submission, interrupt: Callable[[], None]) -> None:
        if not (waiting := self._jobs[:]):
            return
        try:
            with ExitStack() as stack:

                def open_session(exercise: str) -> "Session":
                    session = self._engine().session(submission, exercise, self._seed, interrupt)
                    return stack.enter_context(session)

                self._listener(JobDone(waiting[-1], waiting[-1](open_session)))
        except Exception as error:
            self._listener(CheckError(None, _explained(error)))
        del self._jobs[: len(waiting)]

    def _check(self, exercise: str, submission: Submission, interrupt: Callable[[], None]) -> None:
        sources = submission.unreadable or within_reach(submission.modules, exercise)
        if self._checked.get(exercise) == sources:
            return
        self._checked.pop(exercise, None)
        self._listener(Checking(exercise))
        try:
            if submission.unreadable:
                raise UsageError(submission.unreadable)
            marker = self._engine()
            event: Event = Checked(
                marker.mark_exercise(submission, exercise, self._seed, interrupt=interrupt)
            )
        except Exception as error:  # the thread must live on, and the learner must be told
            event = CheckError(exercise, _explained(error))
        self._checked[exercise] = sources
        self._listener(event)

    @cached_property
    def _seed(self) -> int:
        from grader.marking.runs import fresh_seed

        return fresh_seed() if self._given_seed is None else self._given_seed

    def _engine(self) -> "Marker":
        from grader.marking.runs import open_marker
        from grader.sandbox.settings import Confinement

        if self._marker is None:
            self._marker = open_marker(self._workspace.course, self._only, Confinement.IF_POSSIBLE)
        return self._marker


def _explained(error: Exception) -> str:
    if isinstance(error, UsageError):
        return str(error)
    cause = error if isinstance(error, GraderError) else f"{type(error).__name__}: {error}"
    return f"The grader failed, which says nothing about your code: {cause}"
