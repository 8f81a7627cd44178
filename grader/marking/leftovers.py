"""Finds out whether a call failed only because of what earlier calls left behind."""

from collections.abc import Callable
from contextlib import suppress

from grader.marking.attempts import quietly
from grader.suite.calls import Call
from grader.suite.comparison import difference
from grader.suite.failure import Failure, Rerun
from grader.suite.remote_errors import LearnerError
from grader.suite.session import Session
from grader.suite.standins import ModuleStandIn, observe

KEEPS_STATE = (
    "This call is right when it is the first, so something is kept from earlier calls: "
    "look for a global variable, a cache, or a list as a default argument."
)


@quietly()
def is_right_when_first(call: Call | None, fresh_session: Callable[[], Session]) -> bool:
    expected = call.steady_expectation() if call else None
    if call is None or expected is None or not difference(call.result, expected[0]):
        return False
    with suppress(Failure, Rerun, LearnerError), fresh_session() as session:
        function = getattr(ModuleStandIn(session, None), call.function._origin.name)
        return not difference(observe(function, *call.args, **call.kwargs).result, expected[0])
    return False
