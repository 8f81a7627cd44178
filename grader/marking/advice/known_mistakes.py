"""Names a learner's mistake by finding a known one that fails in the same way."""

import ast
import math
from functools import lru_cache
from typing import Any

import numpy as np

from grader.course import Mistake
from grader.marking.advice.evidence import Advice, Evidence, Failures, function_of
from grader.marking.attempts import Outcomes
from grader.marking.checks import Check
from grader.marking.trials import Trial
from grader.remote.failure import Failure
from grader.sandbox.facts.scene import FUNCTIONS, parsed
from grader.sandbox.protocol import Raised
from grader.suite.comparison import difference

_Trials = list[tuple[Mistake, Trial]]


def name_known_mistakes(evidence: Evidence, failures: Failures) -> dict[Check, Advice]:
    """For each failed check, the known mistake that explains it and the most others besides."""
    means, outcomes = evidence.means, evidence.attempt.outcomes
    if means is None or all(failure.symptom is None for failure in failures.values()):
        return {}
    trials = means.trials.of_mistakes(means.suite, means.seed)
    solution = evidence.course.solution(evidence.program.name)
    named: dict[Check, Mistake] = {}
    unknown: set[str | None] = set()
    """With a failure that no mistake explains. More tries are slow, and agree only by chance."""
    for check, failure in outcomes.items():
        if not failure or failure.symptom is None or check in named:
            continue
        if _definition_of(failure) in unknown or _was_given_in_vain(failure, outcomes):
            continue
        explained = []
        for mistake, trial in _nearest_first(trials, solution, failure):
            explained.append((mistake, checks := _explained(outcomes, trial, check)))
            if len(checks) == len(evidence.attempt.failures):
                break  # `course verify` proves that no other has all the same results
        most = max((len(checks) for _, checks in explained), default=0)
        best = {
            mistake.says: (mistake, checks) for mistake, checks in explained if len(checks) == most
        }
        if len(best) == 1:  # between two that fit equally well, a guess could be false
            ((mistake, checks),) = best.values()
            named = dict.fromkeys(checks, mistake) | named
        elif not most:
            unknown.add(_definition_of(failure))
    return {check: Advice(mistake.says) for check, mistake in named.items()}


def _nearest_first(trials: _Trials, solution: str, failure: Failure) -> _Trials:
    """Mistakes in the function that failed, then in those that it calls, then the rest."""
    functions = _functions_in(solution)
    name = function_of(failure) or ""
    near = [name if name in functions else "__init__"]
    for each in near:  # grows
        near += [o for o in functions if o not in near and f"{o}(" in functions.get(each, "")]

    def distance(mistake: Mistake) -> int:
        holds = (any(old in functions.get(each, "") for old in mistake.replace) for each in near)
        return [*holds, True].index(True)

    return sorted(trials, key=lambda pair: distance(pair[0]))


@lru_cache(maxsize=16)
def _functions_in(source: str) -> dict[str, str]:
    lines, nodes = source.split("\n"), ast.walk(parsed(source))
    functions = (node for node in nodes if isinstance(node, FUNCTIONS))
    return {node.name: "\n".join(lines[node.lineno - 1 : node.end_lineno]) for node in functions}


def _definition_of(failure: Failure) -> str | None:
    """The function that was called, or the class of the method."""
    maker = failure.call and failure.call.origin.made_by
    return maker.origin.name if maker else function_of(failure)


def _was_given_in_vain(failure: Failure, outcomes: Outcomes) -> bool:
    """Whether the suite set an attribute that the object lacks, and so can't have used."""
    errors = [why.raised.message for why in outcomes.values() if why and why.raised]
    given = failure.call.origin.assigned if failure.call else ()
    return any(f"has no attribute '{name}'" in error for name in given for error in errors)


def _explained(outcomes: Outcomes, trial: Trial, wanted: Check) -> list[Check]:
    """The failures that a mistake explains; none, and quickly, unless `wanted` is among them."""
    same: list[tuple[Check, Failure]] = []
    different = 0
    first = outcomes[wanted]
    assert first
    place = first.frames[-1:] if first.raised else None
    # Most mistakes are ruled out by a check that they have run already, or else by `wanted`.
    for check in sorted(outcomes, key=lambda c: (c not in trial.outcomes, c is not wanted)):
        mine, theirs = outcomes[check], trial.outcome(check)
        if theirs and (mine is None or theirs.case < mine.case):
            return []  # the learner is right where this mistake is wrong
        if theirs and mine and _same_failure(mine, theirs):
            same.append((check, mine))
        elif check is wanted:
            return []
        elif place is not None and (theirs or (mine and mine.frames[-1:] == place != ())):
            return []  # many bugs raise one exception, so only a match in every check counts
        elif _is_same_question(mine, first):
            return []  # a wrong True or False is the same whatever its cause
        elif theirs and mine:
            is_same_call = mine.case == theirs.case and function_of(mine) == function_of(first)
            if is_same_call and not mine.raised:
                return []  # another result from the very same call
            different += 1
    # A second mistake can hide the first in some checks. But where most disagree, the agreement
    # may be chance: all the more for a False, a shape or an exception.
    if different == 0 or len(same) >= max(3, 2 * different):
        return [check for check, _ in same]
    return [check for check, mine in same if len(same) >= different and _is_distinctive(mine)]


def _same_failure(mine: Failure, theirs: Failure) -> bool:
    if mine.symptom is None or (mine.case, mine.shown_call) != (theirs.case, theirs.shown_call):
        return False
    if mine.raised and theirs.raised:
        return _outline(mine.raised) == _outline(theirs.raised)
    if mine.tolerance or theirs.tolerance:
        return bool(
            mine.tolerance
            and theirs.tolerance
            and mine.symptom[0] == theirs.symptom[0]
            and math.isclose(mine.symptom[1], theirs.symptom[1], rel_tol=mine.tolerance)
        )
    try:
        with np.errstate(all="ignore"):
            return not difference(mine.symptom, theirs.symptom)
    except Failure:  # an object, whose process is gone
        return False


def _is_same_question(one: Failure | None, other: Failure | None) -> bool:
    """Whether both are a wrong True or False from one function."""
    calls = [failure.call for failure in (one, other) if failure and failure.call]
    asked = [call.origin.name for call in calls if type(call.result) in (bool, np.bool_)]
    return len(asked) == 2 and asked[0] == asked[1]


def _outline(raised: Raised) -> tuple[str, str]:
    return raised.classes[0], raised.facts.signature or raised.message


def _is_distinctive(failure: Failure) -> bool:
    return not failure.tolerance and _holds_fractions(failure.symptom)


def _holds_fractions(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return any(map(_holds_fractions, value))
    if not (
        isinstance(value, float) or (isinstance(value, np.ndarray) and value.dtype.kind == "f")
    ):
        return False
    return bool(np.isfinite(value).all() and (np.round(value) != value).any())
