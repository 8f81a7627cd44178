"""Finds out whether a failure comes from another module of the learner's.

The failed checks run again, with that module's functions answered by the reference. The reference
runs in a confined process of its own, so the learner's never holds a solution, and all that is
kept of the second run is whether it passed.
"""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any

from grader.marking.attempts import attempt
from grader.marking.knowledge import Knowledge
from grader.marking.suites import Check
from grader.suite.session import Program, Session
from grader.suite.standins import ModuleStandIn, observe
from grader.text import listed

Open = Callable[[Program], Session]


def blame_imports(
    knowledge: Knowledge, session: Session, failed: list[Check], seed: int, open_session: Open
) -> dict[Check, str]:
    """For each check that passes with right versions of some modules, a sentence naming them."""
    program = session.program
    used = [name for name in knowledge.course.exercises if name in session.modules_used]
    used = [name for name in used if name != program.name]
    blamed: dict[Check, str] = {}
    alone = [[name] for name in used]
    for suspects in [*alone, used] if len(used) > 1 else alone:
        if left := [check for check in failed if check not in blamed]:
            chunks = [program.modules[name] for name in suspects]
            files = listed(
                parts[0].file if len(parts) == 1 else f"your answer to {name}"
                for name, parts in zip(suspects, chunks, strict=True)
            )
            for check in _mended_by(suspects, left, knowledge, program, seed, open_session):
                blamed[check] = f"The fault lies in {files}: once that is right, this check passes."
    return blamed


def _mended_by(
    suspects: list[str],
    checks: list[Check],
    knowledge: Knowledge,
    program: Program,
    seed: int,
    open_session: Open,
) -> list[Check]:
    course = knowledge.course
    with ExitStack() as stack:
        borrowed = {}
        for name in suspects:
            lender = Program(name, course.solution_modules, program.packages, program.seed)
            session = stack.enter_context(open_session(lender))
            borrowed[name] = {fn: partial(_lend, session, fn) for fn in course.names[name]}
        rerun = replace(program, borrowed=borrowed, avoided=dict(program.avoided))
        session = stack.enter_context(open_session(rerun))
        return [check for check in checks if not attempt(check, session, knowledge.reference, seed)]


def _lend(session: Session, function: str, /, *args: Any, **kwargs: Any) -> Any:
    session.begin_check()
    return observe(getattr(ModuleStandIn(session, None), function), *args, **kwargs).result
