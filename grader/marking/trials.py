"""Runs the course's own code, the reference and the known mistakes, as a learner's is run."""

import ast
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from grader.course import Course, Mistake
from grader.errors import CourseError
from grader.marking.attempts import Attempt, Outcomes, attempt, run_suite, running
from grader.marking.checks import Check, Suite
from grader.marking.shared_log import SharedLog
from grader.remote.connection import Sandbox
from grader.remote.failure import Failure
from grader.remote.precedent import Precedent
from grader.remote.session import Program, Session
from grader.remote.standins import remote_of
from grader.sandbox.limits import Limits
from grader.sandbox.parent.launch import Launcher
from grader.sandbox.source import Modules
from grader.suite.plugin import derived_seed

_MISTAKE_SECONDS = 1.0
"""A known mistake that needs longer for a call is of no use in naming anyone's."""
_OWNERS = re.compile(r"\b(\w+)[\s)]*\.")
_UNSTEADY = "It passed on a second try: draw inputs from `rng`, and keep nothing between checks."
_STAND_INS = (
    "\nWith the `learner` fixture, operators do not reach an object. Import the module instead, or "
    'call a method with special(obj, "__add__", other).'
)


def new_sandbox(course: Course, launcher: Launcher) -> Sandbox:
    return Sandbox(launcher, tuple(course.manifest.packages), course.provided)


def program_for(course: Course, exercise: str, modules: Modules, seed: int) -> Program:
    return Program(
        exercise,
        course.with_provided(modules, exercise),
        tuple(course.manifest.packages),
        derived_seed(seed, "learner", exercise) % 2**32,
        course.provided_modules.keys(),
        how="inside" if course.exercises[exercise].inside and course.has_solutions else "alone",
    )


def for_suite(program: Program, suite: Suite) -> Program:
    named = (name for name in program.modules if name.rpartition(".")[2] in suite.words)
    return replace(program, also=(*named,)) if suite.may_use_files else program


class ReferenceFails(CourseError):
    """`failures` has, by check id, how it failed."""

    def __init__(self, message: str, failures: dict[str, str] | None = None) -> None:
        super().__init__(message)
        self.failures = failures or {}


class Trial:
    """One program's outcomes, worked out as they are asked for, in a process that it shares."""

    def __init__(
        self,
        suite: Suite,
        session: Session,
        seed: int,
        publish: Callable[[Check, Failure | None], None],
    ) -> None:
        self.outcomes: Outcomes = {}
        """Of the checks that have been run."""
        self._suite, self._session, self._seed, self._publish = suite, session, seed, publish

    @cached_property
    def _in_order(self) -> Sequence[Check]:
        """What one check leaves behind can change the next, so such code skips none."""
        program = self._session.program
        return self._suite.checks if may_keep_state(program.modules[program.name][0].text) else ()

    def outcome(self, wanted: Check) -> Failure | None:
        while wanted not in self.outcomes:
            self._run(next(iter(self._in_order[len(self.outcomes) :]), wanted))
        return self.outcomes[wanted]

    def _run(self, check: Check) -> None:
        session = self._session

        def afresh(run: Callable[[Check], None]) -> None:
            session.start_afresh(derived_seed(self._seed, "learner", check.id))
            run(check)

        if self._suite.reads_files:
            session.sandbox.tidy()
        with running(self._suite, session, self._seed) as run:
            failure = attempt(session, partial(afresh, run))
        session.begin_check()
        self.outcomes[check] = _lasting(failure)
        if failure and failure.stopped:  # trying more would be slow
            self.outcomes = dict.fromkeys(self._suite.checks, _lasting(failure)) | self.outcomes
        elif not self._in_order:
            self._publish(check, self.outcomes[check])


class _WholeTrial(Trial):
    """For a suite that is imported anew for each process, and so can't take turns with others."""

    def __init__(self, outcomes: Outcomes) -> None:
        self.outcomes = {check: _lasting(failure) for check, failure in outcomes.items()}

    def outcome(self, wanted: Check) -> Failure | None:
        return self.outcomes[wanted]


def _lasting(failure: Failure | None) -> Failure | None:
    """Hundreds of trials stay open, so they keep no stack frames or arguments."""
    return failure and replace(failure, call=None, values=None)


class Trials:
    """A class shares one seed, so each program is tried once, not once a submission."""

    def __init__(self, course: Course, launcher: Launcher) -> None:
        self.log: SharedLog | None = None
        """Through which a class's workers give each other the known mistakes' outcomes."""
        self._course, self._launcher = course, launcher
        self._from_others: dict[tuple[int, str], list[Any]] = defaultdict(list)
        self._for_references, self._for_mistakes = (new_sandbox(course, launcher) for _ in "ab")
        self._seed: int | None = None
        self._trials: dict[tuple[str, str | None], Trial] = {}
        self._proofs: dict[str, Precedent] = {}

    def close(self) -> None:
        self._trials.clear()
        self._proofs.clear()
        self._for_references.close()
        self._for_mistakes.close()

    def prove(self, suite: Suite, seed: int) -> Precedent:
        """Run all checks on the reference, just as on a learner's code. It must pass."""
        self._use_seed(seed)
        name = suite.exercise.id
        if name not in self._proofs:
            done = self._run_whole(suite, self._course.solution_modules, self._course.limits, seed)
            if done.failures:
                raise _blame(suite, done.failures, seed)
            self._proofs[name] = done.session.record
        return self._proofs[name]

    def vouch_for(self, suite: Suite, failures: dict[Check, Failure], seed: int) -> None:
        """A check that the reference fails too is the course's fault, not a learner's."""
        self._use_seed(seed)
        if suite.exercise.id in self._proofs:
            return
        if _is_whole(suite) or any(failure.stopped for failure in failures.values()):
            self.prove(suite, seed)
            return
        for check in failures:
            if failure := self._trial(suite, None, seed).outcome(check):
                self.prove(suite, seed)
                if not failure.stopped:
                    raise _blame(suite, {check: Failure(_UNSTEADY)}, seed)

    def of_mistakes(self, suite: Suite, seed: int) -> list[tuple[Mistake, Trial]]:
        self._use_seed(seed)
        name = suite.exercise.id
        known = [(each, self._trial(suite, each, seed)) for each in self._course.mistakes(name)]
        for key, entry in self.log.unread() if self.log else ():
            if key[0] == seed:
                self._from_others[key].append(entry)
        for mistake, position, fields in self._from_others.pop((seed, name), ()):
            outcomes = self._trials[name, mistake].outcomes
            outcomes.setdefault(suite.checks[position], fields and Failure(**fields))
        return known

    def _use_seed(self, seed: int) -> None:
        if seed != self._seed:
            self.close()
            self._seed = seed

    def _trial(self, suite: Suite, mistake: Mistake | None, seed: int) -> Trial:
        course, name = self._course, suite.exercise.id
        key = name, mistake.id if mistake else None

        def publish(check: Check, failure: Failure | None) -> None:
            if self.log and mistake:
                entry = mistake.id, suite.checks.index(check), failure and vars(failure)
                self.log.append(((seed, name), entry))

        if key not in self._trials:
            modules, limits, sandbox = course.solution_modules, course.limits, self._for_references
            if mistake:
                modules = course.modules_with(name, course.mistaken_source(name, mistake))
                limits, sandbox = hurried(limits, _MISTAKE_SECONDS), self._for_mistakes
            if _is_whole(suite):
                reference = self.prove(suite, seed)
                done = self._run_whole(suite, modules, limits, seed, reference)
                self._trials[key] = _WholeTrial(done.outcomes)
            else:
                program = replace(self._program(suite, modules, seed), how="beside")
                session = Session(program, sandbox, limits)
                self._trials[key] = Trial(suite, session, seed, publish)
        return self._trials[key]

    def _program(self, suite: Suite, modules: Modules, seed: int) -> Program:
        program = for_suite(program_for(self._course, suite.exercise.id, modules, seed), suite)
        return replace(program, is_ours=True)

    def _run_whole(
        self,
        suite: Suite,
        modules: Modules,
        limits: Limits,
        seed: int,
        reference: Precedent | None = None,
    ) -> Attempt:
        with new_sandbox(self._course, self._launcher) as sandbox:
            session = Session(self._program(suite, modules, seed), sandbox, limits)
            return run_suite(suite, session, seed, reference=reference)


def hurried(limits: Limits, seconds: float) -> Limits:
    cpu, clock = min(limits.call_cpu_seconds, seconds), min(limits.call_clock_seconds, 3 * seconds)
    return replace(limits, call_cpu_seconds=cpu, call_clock_seconds=clock)


def _is_whole(suite: Suite) -> bool:
    return suite.is_ordinary or suite.exercise.inside


def _blame(suite: Suite, failures: dict[Check, Failure], seed: int) -> ReferenceFails:
    lines, reasons = [], {}
    for check, failure in failures.items():
        cause = failure.__cause__ or failure
        is_told = cause is failure or failure.raised or isinstance(cause, AssertionError)
        what = str(failure) if is_told else f"{type(cause).__name__}: {cause}".removesuffix(": ")
        reasons[check.id] = what
        met_object = not suite.is_ordinary and failure.call and remote_of(failure.call.result)
        hint = _STAND_INS if met_object else ""
        lines.append(
            f"{suite.where(check, cause)}: the reference solution does not pass when confined, on "
            f"seed {seed}: mend the check or the solution.\n{what}{hint}"
        )
    return ReferenceFails("\n".join(lines), reasons)


def may_keep_state(source: str) -> bool:
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return True
    defined = {node.name for node in tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    may_assign = "global" in source or not defined.isdisjoint(_OWNERS.findall(source))
    for node in ast.walk(tree) if may_assign else ():  # slow, and each known mistake is asked
        match node:
            case ast.Global():
                return True
            case ast.Attribute(value=ast.Name(id=name), ctx=ast.Store()) if name in defined:
                return True
    return not all(_holds_nothing(each) or _names_a_constant(each) for each in tree.body)


def _names_a_constant(statement: ast.stmt) -> bool:
    """At the top of a module, where only `global` could change it."""
    kinds = ast.Constant, ast.Tuple, ast.UnaryOp, ast.BinOp, ast.unaryop, ast.operator, ast.Load
    match statement:
        case ast.Assign(targets=[ast.Name()], value=value):
            return all(isinstance(node, kinds) for node in ast.walk(value))
    return False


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
