"""Finds out whether a failure comes from another module of the learner's.

A module is a suspect only if it fails its own suite. The failed checks then run again, with its
functions answered by the reference. That runs in a confined process of its own, so the learner's
never holds a solution, and all that is kept of the second run is whether it passed.
"""

from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any

from grader.marking.advice.evidence import Advice, Evidence, Failures, Means
from grader.marking.attempts import run_suite
from grader.marking.checks import Check
from grader.marking.trials import for_suite, program_for
from grader.remote.session import Session
from grader.suite.calling import ModuleStandIn, observe
from grader.text import listed


def blame_imports(evidence: Evidence, failures: Failures) -> dict[Check, Advice]:
    """For each check that passes with right versions of some modules, a sentence naming them."""
    means, program = evidence.means, evidence.program
    used = evidence.attempt.session.transcript.modules_used - {program.name}
    quick = [check for check, failure in failures.items() if not failure.stopped]
    if not (means and quick and used):
        return {}
    wrong = [n for n in evidence.course.exercises if n in used and _is_wrong(n, evidence, means)]
    blamed: dict[Check, Advice] = {}
    alone = [[name] for name in wrong]
    for suspects in [*alone, wrong] if len(wrong) > 1 else alone:
        left = [check for check in quick if check not in blamed]
        # Twice, since a check on random draws can pass by chance.
        for shift in range(2):
            left = left and _mended_by(suspects, left, evidence, means, shift)
        files = listed(
            chunks[0].file
            if len(chunks := program.modules[name]) == 1
            else f"your answer to {name}"
            for name in suspects
        )
        says = f"The fault lies in {files}: once that is right, this check passes."
        blamed |= dict.fromkeys(left, Advice(says, suspects[0]))
    return blamed


def _is_wrong(exercise: str, evidence: Evidence, means: Means) -> bool:
    suite = means.rubric.suite(exercise)
    program = program_for(evidence.course, exercise, evidence.program.modules, means.seed)
    program = replace(for_suite(program, suite), avoided=dict(evidence.program.avoided))
    with means.open_session(program) as session:
        return bool(run_suite(suite, session, means.seed, hasty=True).failures)


def _mended_by(
    suspects: list[str], checks: list[Check], evidence: Evidence, means: Means, shift: int
) -> list[Check]:
    course, program = evidence.course, evidence.program
    with ExitStack() as stack:
        borrowed = {}
        for name in suspects:
            lender = program_for(course, name, course.solution_modules, means.seed + shift)
            session = stack.enter_context(means.open_session(replace(lender, how="alone")))
            borrowed[name] = {fn: partial(_lend, session, fn) for fn in course.names[name]}
        avoided, seed = dict(program.avoided), program.seed + shift
        rerun = replace(program, borrowed=borrowed, avoided=avoided, seed=seed)
        session = stack.enter_context(means.open_session(rerun))
        failed = run_suite(means.suite, session, means.seed, only=checks).failures
    return [check for check in checks if check not in failed]


def _lend(session: Session, function: str, /, *args: Any, **kwargs: Any) -> Any:
    session.begin_check()
    return observe(getattr(ModuleStandIn(session), function), *args, **kwargs).result
