"""Feedback for a plain `assert` that fails, or a suite that trips over a result.

The suite's code is never quoted.
"""

import re

from grader.suite.calls import NO_RESULT, Call
from grader.suite.checks import as_failure
from grader.suite.comparison import difference
from grader.suite.describe import show
from grader.suite.failure import Failure
from grader.suite.standins import StandIn
from grader.text import shortened


def explain_assertion(error: BaseException, call: Call | None) -> Failure:
    # The str() of a stand-in would run the learner's code again.
    holds_object = any(isinstance(part, StandIn) for part in error.args)
    said = "" if holds_object else shortened(str(error), 1000).strip()
    result = call.result if call else NO_RESULT
    symptom = [said.partition("\n")[0] if result is NO_RESULT else result] if call else None
    if said.startswith("Regex pattern did not match"):
        message = show(str(error.__context__ or ""))
        return Failure(f"It raised the right kind of exception, but the wrong message: {message}")
    has_value = result is not NO_RESULT and not isinstance(result, StandIn)
    gave = f"It gave {show(result)}" if has_value else "It did not behave as it should"
    if said.startswith("DID NOT RAISE"):  # pytest.raises
        name = re.findall(r"\w+", said)[-1]
        return Failure(f"{gave}, but should have raised {name}.", symptom=symptom)
    failure = (call and has_value and _beside_reference(call)) or Failure(f"{gave}.")
    if said and (type(error) is AssertionError or type(error).__name__ == "Failed"):
        failure.detail += f"\n{said}"  # the author's own words
    elif failure.symptom is None:
        failure.detail += " That is not what this check expects."
    failure.symptom = symptom
    return failure


def _beside_reference(call: Call) -> Failure | None:
    expected = call.steady_expectation()
    found = expected and difference(call.result, expected[0])
    return as_failure(found, symptom=[call.result]) if found else None
