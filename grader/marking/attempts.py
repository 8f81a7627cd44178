"""Runs one check on one piece of code."""

import warnings
from types import ModuleType

from grader.errors import UsageError
from grader.marking.suites import Check
from grader.sandbox.limits import CannotConfine, Interference, MissingPackage
from grader.suite import plugin
from grader.suite.comparison import RETURNED_NONE
from grader.suite.describe import show
from grader.suite.failure import Failure, Rerun
from grader.suite.remote_errors import LearnerError
from grader.suite.session import Session
from grader.text import shortened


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


def attempt(check: Check, session: Session, reference: ModuleType, seed: int) -> Failure | None:
    """None only if the check ran to its end. A failure's `__cause__` is what the suite raised."""
    while True:
        plugin.prepare(check.item, session, reference, seed)
        try:
            with warnings.catch_warnings(action="ignore"):
                check.run()
            if session.lost_by:  # the suite swallowed it
                raise session.lost_by
        except Rerun:
            continue
        except _NOT_THE_LEARNERS:
            raise
        except BaseException as error:
            return explain(error, session)
        return None


def explain(error: BaseException, session: Session) -> Failure:
    if isinstance(error, Failure):
        failure = error
    else:
        failure = error.failure if isinstance(error, LearnerError) else _unexpected(error, session)
        failure.__cause__ = error
    failure.call, failure.step = str(session.last_call or ""), session.steps
    return failure


def _unexpected(error: BaseException, session: Session) -> Failure:
    """A plain `assert` failed, or the suite tripped over the result. Its code is never quoted."""
    call = session.last_call
    came_back = f"It gave {show(call.result)}" if call else "The result is wrong"
    said = shortened(str(error), 1000)
    if said.startswith("DID NOT RAISE"):  # pytest.raises
        name = (
            said.removeprefix("DID NOT RAISE ").strip("<>'").rpartition("'")[2].rpartition(".")[2]
        )
        detail = f"{came_back}, but should have raised {name}."
    elif said.startswith("Regex pattern did not match"):
        detail = "It raised the right kind of exception, but with the wrong message."
    elif said and (type(error) is AssertionError or type(error).__name__ == "Failed"):
        detail = f"{came_back}. {said.strip()}"  # the author's own words
    else:
        detail = f"{came_back}, which is not what this check expects."
    advice = RETURNED_NONE if call and call.result is None and "raised" not in detail else ""
    return Failure(detail, advice, symptom=[call.result] if call else None)
