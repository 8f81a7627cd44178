"""Runs one check on one piece of code."""

import io
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from types import ModuleType

from grader.errors import UsageError
from grader.marking.plain_asserts import explain_assertion
from grader.marking.suites import Check
from grader.sandbox.limits import CannotConfine, Interference, MissingPackage
from grader.suite import plugin
from grader.suite.failure import Failure, Rerun
from grader.suite.remote_errors import LearnerError
from grader.suite.session import Session

# Checks seed the global generators and redirect output, so a process runs one at a time.
ONE_AT_A_TIME = threading.RLock()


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


@contextmanager
def quietly() -> Iterator[None]:
    """What a suite or a reference prints or warns is not for the learner's eyes."""
    with warnings.catch_warnings(action="ignore"), redirect_stdout(io.StringIO()):
        yield


def attempt(check: Check, session: Session, reference: ModuleType, seed: int) -> Failure | None:
    """None only if the check ran to its end. A failure's `__cause__` is what the suite raised."""
    with quietly():
        while True:
            plugin.prepare(check.item, session, reference, seed)
            try:
                check.run()
            except Rerun:
                continue
            except _NOT_THE_LEARNERS:
                raise
            except BaseException as error:
                return explain(error, session)
            return session.lost_by and explain(session.lost_by, session)  # if the suite caught it


def explain(error: BaseException, session: Session) -> Failure:
    if isinstance(error, Failure):
        failure = error
    else:
        failure = (
            error.failure
            if isinstance(error, LearnerError)
            else explain_assertion(error, session.last_call)
        )
        failure.__cause__ = error
    failure.call, failure.case = session.last_call, session.cases
    failure.shown_call = str(failure.call or "")
    return failure
