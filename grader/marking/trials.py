"""Runs trusted code, a reference or a known mistake, through the checks that someone asks about."""

import ast
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from types import ModuleType

from grader.marking.attempts import attempt, quietly
from grader.marking.suites import Check
from grader.suite.failure import Failure
from grader.suite.session import Program, Session


class Trial:
    """A class shares one seed, so a worker tries each mistake once, not once a submission."""

    def __init__(
        self, program: Program, checks: Sequence[Check], reference: ModuleType, seed: int
    ) -> None:
        self.session = Session(program)
        self.outcomes: dict[Check, Failure | None] = {}
        """Of the checks that have been run."""
        self._reference, self._seed = reference, seed
        # What one check leaves behind can change the next, so such code skips none.
        self._in_order = checks if _may_keep_state(program.modules[program.name][0].text) else ()
        with quietly(), suppress(Failure):  # now, since loading seeds the global generators
            self.session.module()

    def outcome(self, wanted: Check) -> Failure | None:
        earlier = iter(self._in_order[len(self.outcomes) :])
        while wanted not in self.outcomes:
            self._run(next(earlier, wanted))
        return self.outcomes[wanted]

    def _run(self, check: Check) -> None:
        failure = attempt(check, self.session, self._reference, self._seed)
        # Hundreds of trials stay open, so they keep no objects, stack frames or arguments.
        self.session.forget_objects()
        self.session.begin_check()
        self.outcomes[check] = failure and replace(failure, call=None)


def _may_keep_state(source: str) -> bool:
    try:
        return not all(map(_holds_nothing, ast.parse(source).body))
    except SyntaxError:
        return True


def _holds_nothing(statement: ast.stmt) -> bool:
    match statement:
        case ast.ClassDef(body=body, decorator_list=[]):
            return all(map(_holds_nothing, body))
        case ast.FunctionDef(args=parameters, decorator_list=[]):
            defaults = (*parameters.defaults, *filter(None, parameters.kw_defaults))
            return all(isinstance(default, ast.Constant) for default in defaults)
        case ast.Import() | ast.ImportFrom() | ast.Pass() | ast.Expr(value=ast.Constant()):
            return True
    return False
