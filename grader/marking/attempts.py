"""Runs an exercise's checks on one piece of code."""

import io
import os
import tempfile
import threading
import warnings
from base64 import b64encode
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, chdir, contextmanager, redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from grader.errors import UsageError
from grader.marking.apart import OrdinaryRunner, run_collected
from grader.marking.asserts import explain_assertion
from grader.marking.checks import Check, Suite
from grader.marking.inside import InsideRunner
from grader.marking.intercepts import intercepting, reading_at_hand
from grader.marking.safeguards import keeping_to_folder, limiting_time
from grader.remote.errors import failure_of
from grader.remote.failure import Failure, Rerun
from grader.remote.ordinary import Ordinary
from grader.remote.precedent import Precedent, Site
from grader.remote.session import Session
from grader.remote.standins import remote_of
from grader.remote.surroundings import Surroundings
from grader.sandbox.limits import CannotConfine, Interference, MissingPackage
from grader.suite.describe import describe_call

# Checks seed the global generators and change the current folder, so a process runs one at a time.
ONE_AT_A_TIME = threading.RLock()
MAX_PICTURE_BYTES = 300_000
_PICTURED_FAILURES = 2

Outcomes = dict[Check, Failure | None]


class Cancelled(BaseException):
    """Raised from a marker's `interrupt` to abandon the work."""


_NOT_THE_LEARNERS = (
    KeyboardInterrupt,
    Cancelled,
    Interference,
    CannotConfine,
    MissingPackage,
    UsageError,
)


@dataclass
class Attempt:
    """What one piece of code made of an exercise's checks."""

    session: Session
    outcomes: Outcomes = field(default_factory=dict)
    pictures: dict[Check, tuple[str, ...]] = field(default_factory=dict)

    @property
    def failures(self) -> dict[Check, Failure]:
        return {check: failure for check, failure in self.outcomes.items() if failure}


@contextmanager
def in_folder(folder: Path) -> Iterator[None]:
    """What a suite or a reference prints or warns there is not for the learner's eyes."""
    elsewhere, tempfile.tempdir = tempfile.tempdir, str(folder)
    try:
        with (
            chdir(folder),
            warnings.catch_warnings(action="ignore"),
            redirect_stdout(io.StringIO()),
            redirect_stderr(io.StringIO()),
        ):
            yield
    finally:
        tempfile.tempdir = elsewhere


def attempt(session: Session, action: Callable[[], object]) -> Failure | None:
    """None only if the action ran to its end. A failure's `__cause__` is what the suite raised."""
    while True:
        session.begin_check()
        try:
            action()
        except Rerun:
            continue
        except _NOT_THE_LEARNERS:
            raise
        except BaseException as error:
            try:
                return _explain(error, session)
            except Rerun:
                continue
        return session.lost_by and _explain(session.lost_by, session)  # if the suite caught it


def _explain(error: BaseException, session: Session) -> Failure:
    transcript = session.transcript
    case, last_call = transcript.cases, transcript.last_call
    failure = failure_of(error) or transcript.crash or explain_assertion(error, transcript)
    if failure is not error:
        failure.__cause__ = error
    failure.call, failure.case = failure.call or last_call, case
    failure.shown_call = describe_call(failure.call) if failure.call else failure.shown_call
    if failure.raised and failure.frames and "NotImplementedError" in failure.raised.classes:
        own = session.program.modules[session.program.name]
        failure.not_started = failure.file in {chunk.file for chunk in own}
        unwritten = failure.frames[-1]
        failure.advice = f"{unwritten.function} in {unwritten.file} is not written yet."
    return failure


def run_suite(
    suite: Suite,
    session: Session,
    seed: int,
    *,
    reference: Precedent | None = None,
    shielded: Collection[Site] = (),
    only: Collection[Check] | None = None,
    hasty: bool = False,
    stands: Callable[[Failure], bool] = lambda failure: True,
) -> Attempt:
    """It stops at the first failure that doesn't stand; or if `hasty`, at the first of all."""
    result = Attempt(session)
    draws = not suite.exercise.inside and "matplotlib" in " ".join(session.program.packages)
    with running(suite, session, seed, reference, shielded) as run:
        for check in suite.checks if only is None else only:
            failure = attempt(session, partial(run, check)) or _tampering(session)
            result.outcomes[check] = failure
            if failure and (hasty or not stands(failure)):
                break
            if draws and session.is_connected:
                _take_pictures(result, check)
    return result


@contextmanager
def running(
    suite: Suite,
    session: Session,
    seed: int,
    reference: Precedent | None = None,
    shielded: Collection[Site] = (),
) -> Iterator[Callable[[Check], None]]:
    """Gives the function that runs one check, and raises what the check raises."""
    session.reads_files = suite.reads_files
    here, suites = session.sandbox.folder.path, f"{suite.course.suites}{os.sep}"
    with in_folder(here), ExitStack() as stack:
        if suite.exercise.inside:
            yield InsideRunner(suite, session, seed).run
            return
        if suite.may_use_files:
            stack.enter_context(keeping_to_folder(session, suites, reference))
        if suite.is_ordinary:
            stack.enter_context(reading_at_hand(suite.data_at_hand))
            stack.enter_context(intercepting(session, suite.exercises, str(suite.course.suites)))
            shares = any(word in suite.text for word in ("seed", "getstate", "get_state"))
            surroundings = Surroundings(shares_generators=shares)
            records = session.transcript, session.record, reference
            session.ordinary = Ordinary(suites, here, surroundings, *records, shielded)
            run: Callable[[Check], None] = OrdinaryRunner(suite, session, seed, stack).run
        else:
            stack.enter_context(suite.finder.installed())
            run = partial(run_collected, suite, session, seed)
        seconds = suite.course.limits.exercise_cpu_seconds
        start_clock = stack.enter_context(limiting_time(session, seconds))

        def timed(check: Check) -> None:
            start_clock()
            run(check)

        yield timed


def _tampering(session: Session) -> Failure | None:
    if not (changed := session.sandbox.folder.changed()):
        return None
    session.sandbox.tidy()
    return Failure(f"Your code replaced or removed {changed[0]}, which the course provides.")


def _take_pictures(result: Attempt, check: Check) -> None:
    """Of the first check that draws, and of the first few that fail."""
    session, failed = result.session, result.outcomes[check] is not None
    shown = sum(result.outcomes[other] is not None for other in result.pictures)
    wanted = shown < _PICTURED_FAILURES if failed else not result.pictures
    call = session.transcript.last_call
    given = call.result if call and remote_of(call.result) else None
    with suppress(Exception, Failure, Rerun):
        taken = session.request("pictures", wanted and not session.program.is_ours, given)
        if pictures := tuple(b64encode(png).decode() for png in taken[:2] if _is_picture(png)):
            result.pictures[check] = pictures


def _is_picture(png: object) -> bool:
    return type(png) is bytes and png.startswith(b"\x89PNG") and len(png) <= MAX_PICTURE_BYTES
