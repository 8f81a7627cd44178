"""Gives each failure the most exact account of its cause that can be had."""

from collections.abc import Callable, Mapping
from contextlib import suppress

from grader.marking.advice.evidence import Advice, Evidence, Failures, Means
from grader.marking.advice.exceptions import explain_exceptions
from grader.marking.advice.imported_modules import blame_imports
from grader.marking.advice.known_mistakes import name_known_mistakes
from grader.marking.advice.leaked_state import find_leaked_state
from grader.marking.advice.repairs import find_repairs
from grader.marking.advice.slips import (
    find_unused_parameters,
    find_unused_results,
    locate_definitions,
    point_out_slips,
    trace_returned_nones,
)
from grader.marking.advice.unfinished import point_out_leftover_raises
from grader.marking.advice.wrong_values import relate_values, relate_variances
from grader.marking.checks import Check
from grader.remote.failure import Failure
from grader.suite.comparison import Symptom

__all__ = ["Advice", "Evidence", "Means", "advise"]


def _checks_own_words(evidence: Evidence, failures: Failures) -> dict[Check, Advice]:
    started = {check: why for check, why in failures.items() if not why.not_started}
    return {check: Advice(str(why.advice)) for check, why in started.items() if why.advice}


def _checks_own_causes(evidence: Evidence, failures: Failures) -> dict[Check, Advice]:
    causes = {check: why for check, why in failures.items() if type(why.advice) is not Symptom}
    return _checks_own_words(evidence, causes)


ADVISERS: list[Callable[[Evidence, Failures], Mapping[Check, Advice]]] = [
    point_out_leftover_raises,
    blame_imports,
    name_known_mistakes,
    find_leaked_state,
    trace_returned_nones,
    _checks_own_causes,
    explain_exceptions,
    locate_definitions,
    point_out_slips,
    relate_values,
    relate_variances,
    find_repairs,
    find_unused_parameters,
    find_unused_results,
    _checks_own_words,
]
"""The surest first. Each is asked about the failures that those before it have left."""


def advise(evidence: Evidence) -> dict[Check, Advice]:
    given: dict[Check, Advice] = {}
    left = evidence.attempt.failures
    for adviser in ADVISERS:
        if left:
            # An odd value, or source that is nested very deep, may cost a sentence but no score.
            with suppress(Failure, RecursionError, TypeError, ValueError, ArithmeticError):
                given |= {c: says for c, says in adviser(evidence, left).items() if c in left}
            left = {c: why for c, why in left.items() if c not in given and not why.not_started}
    return given
