"""Finds a small edit of the learner's own code that makes the failed checks pass.

The sentence says where it is and of what kind, but never what to write. It is true by
construction: the real checks have passed on the edited code.
"""

import ast
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice, takewhile
from pathlib import Path
from typing import Any

from grader.marking.advice.evidence import (
    Advice,
    Evidence,
    Failures,
    Means,
    by_function,
    function_of,
    holds_object,
)
from grader.marking.advice.repairs.edits import Edit, Kind, edits_of
from grader.marking.advice.repairs.switches import edited, switched
from grader.marking.advice.repairs.wording import pointing_at
from grader.marking.attempts import attempt, in_folder, run_suite, running
from grader.marking.checks import Check
from grader.marking.trials import hurried, program_for
from grader.remote.calls import Call
from grader.remote.errors import failure_of
from grader.remote.failure import Failure, Rerun
from grader.remote.session import Program, Session
from grader.sandbox.facts.scene import bound_name, parsed
from grader.sandbox.source import Chunk
from grader.suite.calling import ModuleStandIn, observe

_SECONDS = 1.0
"""For each call. The search ends by its own count well before."""
_MOST_NODES, _MOST_EDITS, _MOST_SCRIPTS = 2500, 4000, 24
_MOST_CHECKS, _MOST_TRIED = 6, 6
_SCREENING = "_screening_"


def find_repairs(evidence: Evidence, failures: Failures) -> dict[Check, Advice]:
    """Ten times as costly as marking, so only for the few that known mistakes leave unexplained."""
    means, program = evidence.means, evidence.program
    started = [why for why in evidence.attempt.failures.values() if not why.not_started]
    if not means or len(failures) < len(started) or any(why.stopped for why in started):
        return {}
    if not evidence.course.mistakes(program.name):  # nearly every wrong answer would need it
        return {}
    if program.avoided:  # known by their lines, which an edit moves
        return {}
    checks = next(([*group] for name, group in by_function(failures).items() if name), None)
    try:
        return _Repair(evidence, means, checks).advice() if checks else {}
    except (Exception, Failure, Rerun) as error:
        if failure_of(error) or type(error) is Rerun:  # from the code, and not our own
            return {}
        raise


class _Repair:
    """Of the function that these checks fail on."""

    def __init__(self, evidence: Evidence, means: Means, checks: list[Check]) -> None:
        self._evidence, self._means, self._checks = evidence, means, checks
        self._program, self._answer = evidence.program, evidence.answer
        self._function = function_of(evidence.attempt.failures[checks[0]])
        self._tree = parsed(self._answer.text)

    def advice(self) -> dict[Check, Advice]:
        with closing(self._candidates()) as candidates:
            for edits in candidates:
                if passed := self._passed_with(edits):
                    # The same words for each check, so that they count as one mistake.
                    seen = {self._evidence.attempt.failures[check].advice for check in passed}
                    says = pointing_at(edits, self._answer.text)
                    says = f"{seen.pop()} {says}".lstrip() if len(seen) == 1 else says
                    return dict.fromkeys(passed, Advice(says))
        return {}

    def _candidates(self) -> Generator[list[Edit], None, None]:
        course, name = self._evidence.course, self._program.name
        scripts = self._scripts()
        statements = _needed(self._tree, {script[0][1] for script in scripts})
        if not 0 < sum(1 for each in statements for _ in ast.walk(each)) <= _MOST_NODES:
            return
        reference = program_for(course, name, course.solution_modules, self._means.seed)
        with self._screening(reference) as screening:
            results = observe(screening.results, name, scripts).result
        cases = [c for c in zip(scripts, results, strict=True) if c[1] and not holds_object(c)]
        edits = edits_of(statements, parsed(course.solution(name)))[:_MOST_EDITS]
        usual = [n for n, edit in enumerate(edits) if edit.kind.is_usual]
        with self._screening(self._program) as screening:
            search = observe(screening.Search, name, *switched(statements, edits), cases).result
            for numbers in islice(search.candidates(usual), _MOST_TRIED):
                found = [edits[n] for n in numbers[:2]]
                # To drop a term and add it elsewhere only gets round the fault.
                if {edit.kind for edit in found} != {Kind.EXTRA, Kind.TERM}:
                    yield found

    def _scripts(self) -> list[Any]:
        """The last calls of the failed checks, the one that failed first."""
        failed: list[Call] = []
        earlier: list[Call] = []
        with self._open(self._program) as session:
            for check in self._checks[:_MOST_CHECKS]:
                run_suite(self._means.suite, session, self._means.seed, only=[check])
                calls = [*session.transcript.recent]
                last = session.transcript.last_call
                calls += [last] if last and last not in calls else []
                failed, earlier = failed + calls[-2:], earlier + calls[:-2]
        scripts = (_script(call) for call in failed + earlier if not holds_object(call.result))
        usable = islice(
            (each for each in scripts if each and not holds_object(each)), _MOST_SCRIPTS
        )
        return [*{repr(each): each for each in usable}.values()]  # each once

    def _passed_with(self, edits: list[Edit]) -> list[Check]:
        """None, unless the function is wholly mended and nothing else is broken."""
        suite, seed, name = self._means.suite, self._means.seed, self._program.name
        new = self._answer._replace(text=edited(self._tree, edits))
        chunks = [new if chunk is self._answer else chunk for chunk in self._program.modules[name]]
        program = replace(self._program, modules={**self._program.modules, name: chunks})
        before, passed = self._evidence.attempt.failures, []
        with self._open(program) as session, running(suite, session, seed) as run:
            for check in suite.checks:
                if not (why := attempt(session, partial(run, check))):
                    passed.append(check)
                elif check not in before or why.stopped or function_of(why) == self._function:
                    return []
        return [check for check in passed if check in before]

    @contextmanager
    def _screening(self, program: Program) -> Iterator[Any]:
        source = Path(__file__).with_name("screening.py").read_text(encoding="utf-8")
        modules = {**program.modules, _SCREENING: [Chunk("screening.py", source)]}
        with self._open(replace(program, name=_SCREENING, modules=modules)) as session:
            yield ModuleStandIn(session)

    @contextmanager
    def _open(self, program: Program) -> Iterator[Session]:
        opening = self._means.open_session(program, hurried(self._evidence.course.limits, _SECONDS))
        with opening as session, in_folder(session.sandbox.folder.path):
            yield session


def _script(call: Call) -> list[tuple[str, str, Any, Any]]:
    """How to make this call again, or nothing if that can't be told."""
    origin, maker = call.origin, call.origin.made_by
    last = ("get" if call.is_read else "call", origin.name, call.args, call.kwargs)
    if maker is None:
        return [last] if origin.name and not (origin.prefix or call.is_read) else []
    history = takewhile(lambda each: each is not call, origin.history)
    steps: list[Any] = [("set", name, value, None) for name, value in origin.assigned.items()]
    steps += [("call", each.origin.name, each.args, each.kwargs) for each in history]
    return [*made, *steps, last] if len(made := _script(maker)) == 1 and origin.name else []


def _needed(tree: ast.Module, names: set[str]) -> list[ast.stmt]:
    """The definitions of these names, and of all that they use."""
    definitions = {
        statement: {bound_name(node) for node in (statement, *getattr(statement, "targets", ()))}
        for statement in tree.body
        if isinstance(statement, ast.FunctionDef | ast.ClassDef | ast.Assign)
    }
    needed: set[ast.stmt] = set()
    while more := {each for each, bound in definitions.items() if bound & names} - needed:
        needed |= more
        names = {n.id for each in more for n in ast.walk(each) if isinstance(n, ast.Name)}
    return [statement for statement in tree.body if statement in needed]
