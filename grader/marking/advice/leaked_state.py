"""Finds out whether a call failed only because of what earlier calls left behind."""

from contextlib import suppress

from grader.marking.advice.evidence import Advice, Evidence, Failures, Means
from grader.marking.asserts import steady_expectation
from grader.marking.attempts import in_folder
from grader.marking.checks import Check
from grader.marking.trials import may_keep_state
from grader.remote.calls import NO_RESULT, Call
from grader.remote.failure import Failure, Rerun
from grader.remote.session import Program
from grader.remote.standins import remote_of
from grader.sandbox.wire import SCALARS
from grader.suite.calling import ModuleStandIn, observe
from grader.suite.comparison import difference

KEEPS_STATE = (
    "This call is right when it is the first, so something is kept from earlier calls: "
    "look for a global variable, a cache, or a list as a default argument."
)
_MAX_MISSES = 4
"""Each try costs a process."""


def find_leaked_state(evidence: Evidence, failures: Failures) -> dict[Check, Advice]:
    found: dict[Check, Advice] = {}
    misses = 0
    modules, used = evidence.program.modules, evidence.attempt.session.transcript.modules_used
    texts = [
        chunk.text for name in {*used, evidence.program.name} for chunk in modules.get(name, ())
    ]
    if not any(map(may_keep_state, texts)):
        return found
    for check, failure in failures.items():
        if evidence.means and not failure.stopped and misses < _MAX_MISSES:
            if _is_right_when_first(failure.call, evidence.program, evidence.means):
                found[check] = Advice(KEEPS_STATE)
            else:
                misses += 1
    return found


def _is_right_when_first(call: Call | None, program: Program, means: Means) -> bool:
    if call is None or call.function is None or call.origin.made_by or remote_of(call.result):
        return False
    with (
        suppress(Exception, Failure, Rerun),
        means.open_session(program) as session,
        in_folder(session.sandbox.folder.path),
    ):
        expected = steady_expectation(call)
        if not expected or not (call.result is NO_RESULT or difference(call.result, expected[0])):
            return False
        function = getattr(ModuleStandIn(session), call.origin.name)

        def is_right() -> bool:
            return not difference(observe(function, *call.args, **call.kwargs).result, expected[0])

        # An ordinary test may itself have changed a right result. Then a second call is right too.
        is_as_returned = call.result is NO_RESULT or type(call.result) in SCALARS
        return is_right() and (is_as_returned or not means.suite.is_ordinary or not is_right())
    return False
