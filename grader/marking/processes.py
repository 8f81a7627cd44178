"""Runs an exercise in the process of the one before, wherever that can cost no mark."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from grader.marking.attempts import Attempt, run_suite
from grader.marking.checks import Suite
from grader.marking.side_effects import has_no_side_effects
from grader.marking.trials import Trials, hurried
from grader.remote.connection import Sandbox
from grader.remote.failure import Failure
from grader.remote.session import Program, Session
from grader.sandbox.parent.process import carry_on

_USED_PROCESS_SECONDS = 0.25
"""A call that takes longer in a used process is left to a fresh one, with the full limits."""
_RELIES_ON_CHANGES = "This passes only because your code changes the values that the test gave it."


def run_exercise(
    suite: Suite,
    program: Program,
    seed: int,
    trials: Trials,
    sandbox: Sandbox,
    interrupt: Callable[[], None] = carry_on,
    *,
    hasty: bool = False,
) -> Attempt:
    """It leaves a process in the sandbox only if the next exercise may use it."""
    is_apart, limits = not suite.exercise.inside, suite.course.limits
    reference = trials.prove(suite, seed) if is_apart and suite.may_use_files else None
    run = partial(run_suite, suite, seed=seed, reference=reference)
    stands = partial(_stands, sandbox, program)

    def in_fresh_process() -> Session:
        sandbox.end_process()
        sandbox.tidy()
        return Session(program, sandbox, limits, interrupt)

    done = None
    if is_apart and sandbox.connection:
        sandbox.tidy()
        tentative = replace(program, avoided=dict(program.avoided))
        brief = hurried(limits, _USED_PROCESS_SECONDS)
        session = Session(tentative, sandbox, brief, interrupt, retries=False)
        done = run(session, hasty=hasty, stands=stands)
    if done is None or not all(map(stands, done.failures.values())):
        done = run(in_fresh_process(), hasty=hasty)
    if reference and (sites := done.session.record.unexpected_changes(reference)):
        for check, failure in run(in_fresh_process(), shielded=sites).failures.items():
            if check in done.outcomes and not done.outcomes[check]:
                done.outcomes[check] = replace(failure, advice=_RELIES_ON_CHANGES)
    usage = sandbox.connection and sandbox.connection.process.usage()
    if not (is_apart and usage and usage.threads == 1 and all(map(stands, done.failures.values()))):
        sandbox.end_process()
    done.session.disconnect()
    return done


def _stands(sandbox: Sandbox, program: Program, failure: Failure) -> bool:
    """Whether it would be the same in any process, and spoils this one for nothing else."""
    connection, raised = sandbox.connection, failure.raised
    if not connection or connection.is_patched or failure.stopped:
        return False
    return not (raised and "MemoryError" in raised.classes) and all(
        has_no_side_effects(each, program.packages) for each in connection.sources
    )
