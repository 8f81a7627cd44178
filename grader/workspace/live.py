"""Keeps a workspace's results up to date, on a warm engine in a thread of its own."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from grader.course import Exercise
from grader.errors import GraderError, UsageError
from grader.results import ItemResult
from grader.sandbox.source import within_reach
from grader.workspace.watching import WatchedFiles
from grader.workspace.workspace import Workspace

if TYPE_CHECKING:
    from grader.marking.marker import Marker
    from grader.remote.failure import Failure
    from grader.remote.session import Session
    from grader.submissions import Submission

_GIVE_WAY_SECONDS = 0.4
_DRAW_SECONDS = 0.08
"""After the result that is waited for, the other checks leave this long for drawing it."""

Job = Callable[[Callable[[str], "Session"]], object]
"""Calls the learner's functions. It is given a way to open a session on an exercise."""


@dataclass(frozen=True)
class FilesChanged:
    """The learner's files differ from when they were last read."""

    answers: bool
    """Whether the quiz answers are among them."""


@dataclass(frozen=True)
class Checking:
    exercise: str


@dataclass(frozen=True)
class Checked:
    result: ItemResult
    failures: Mapping[str, "Failure"]
    """By check."""


@dataclass(frozen=True)
class Advising:
    """The marks are known, and `Checked` follows once any known mistakes have been named."""

    marks: Checked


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


@dataclass(frozen=True)
class Request:
    """Code that the learner asks to run. Unlike a job, it runs exactly once, whatever is saved."""

    exercise: str
    work: Callable[[Callable[[], AbstractContextManager["Session"]]], object]
    """It is given a way to open a session, which it may keep for a later request."""
    done: Callable[[Any], object] = lambda _: None
    """For the listener to call with the result."""
    stop: threading.Event = field(default_factory=threading.Event)


@dataclass(frozen=True)
class Served:
    request: Request
    result: object
    """What its work gave or, if that was stopped or failed, a sentence that says so."""


Event = FilesChanged | Checking | Advising | Checked | CheckError | JobDone | Served | Idle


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
        self._requests: deque[Request] = deque()
        self._kept_open = ExitStack()
        """Ends the sessions that requests still hold when the checker closes."""
        self._quiet_until = 0.0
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
        if self._order[:1] != [exercise]:
            self._order = sorted(self._order, key=lambda name: name != exercise)
            self._wake.set()

    def give_way(self, seconds: float = _GIVE_WAY_SECONDS) -> None:
        """Put off all checks but the preferred one for a moment, since they slow the screen."""
        self._quiet_until = max(self._quiet_until, time.monotonic() + seconds)

    def recheck(self, exercise: str) -> None:
        self._checked.pop(exercise, None)
        self.prefer(exercise)
        self._wake.set()

    def submit(self, job: Job) -> None:
        """Run this before any check, in place of an earlier one that has not begun."""
        self._jobs.append(job)
        if len(self._jobs) == 1:  # else each stroke of a drawing would start a process and kill it
            self._wake.set()

    def request(self, request: Request) -> None:
        """Run this before anything else, after those that were requested earlier."""
        self._requests.append(request)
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
            self._kept_open.close()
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
            self._listener(FilesChanged(before.answers != submission.answers))
        while self._requests:
            self._serve(self._requests.popleft(), submission)
        try:
            while self._jobs:
                self._run_job(submission, interrupt)
            for exercise in self._order:
                interrupt()
                self._check(exercise, submission, interrupt)
        except Cancelled:
            return
        self._listener(Idle())

    def _serve(self, request: Request, submission: "Submission") -> None:
        from grader.marking.attempts import Cancelled  # loads NumPy and pytest

        def interrupt() -> None:
            if request.stop.is_set() or self._stop.is_set():
                raise Cancelled

        @contextmanager
        def open_session() -> Iterator["Session"]:
            opening = self._engine().session(submission, request.exercise, self._seed, interrupt)
            with self._kept_open.enter_context(ExitStack()) as stack:
                yield stack.enter_context(opening)

        try:
            interrupt()
            result = request.work(open_session)
        except Cancelled:
            result = "Stopped."
        except Exception as error:
            result = _explained(error)
        self._listener(Served(request, result))

    def _run_job(self, submission: "Submission", interrupt: Callable[[], None]) -> None:
        waiting = self._jobs[:]
        try:
            with ExitStack() as stack:

                def open_session(exercise: str) -> "Session":
                    session = self._engine().session(submission, exercise, self._seed, interrupt)
                    return stack.enter_context(session)

                self._listener(JobDone(waiting[-1], waiting[-1](open_session)))
        except Exception as error:
            self._listener(CheckError(None, _explained(error)))
        del self._jobs[: len(waiting)]

    def _check(
        self, exercise: str, submission: "Submission", interrupt: Callable[[], None]
    ) -> None:
        is_awaited = exercise == self._order[0]
        while not is_awaited and (pause := self._quiet_until - time.monotonic()) > 0:
            self._wake.wait(pause)
            interrupt()
        sources = submission.unreadable or within_reach(submission.modules, exercise)
        if self._checked.get(exercise) == sources:
            return
        self._checked.pop(exercise, None)
        self._listener(Checking(exercise))

        def early(result: ItemResult, failures: Mapping[str, "Failure"]) -> None:
            self._listener(Advising(Checked(result, failures)))

        try:
            if submission.unreadable:
                raise UsageError(submission.unreadable)
            marker = self._engine()
            event: Event = Checked(
                *marker.examine(submission, exercise, self._seed, interrupt=interrupt, early=early)
            )
        except Exception as error:  # the thread must live on, and the learner must be told
            event = CheckError(exercise, _explained(error))
        self._checked[exercise] = sources
        self._listener(event)
        if is_awaited:
            self.give_way(_DRAW_SECONDS)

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
