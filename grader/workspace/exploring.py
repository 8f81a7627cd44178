"""Runs the learner's code at their request, through the engine: a prompt, a script or a trace."""

import ast
import warnings
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from grader.marking.attempts import attempt
from grader.remote.errors import failure_of
from grader.remote.session import Session
from grader.workspace.failing_call import FailingCall

Opener = Callable[[], AbstractContextManager[Session]]
_ECHO = "exec(compile(__typed__, '<prompt>', 'single'), globals())"
"""Shows an expression's value as Python's own prompt does."""
_WHATEVER_IT_RAISES = "try: exec({!r}, globals())\nexcept Exception: pass\n"


@dataclass
class Output:
    printed: str = ""
    error: str = ""
    exit_code: int | None = None
    needs_input: bool = False


class Variable(NamedTuple):
    name: str
    kind: str
    """Its type, with its shape or length."""
    value: str
    """Shortened, if it is long."""
    digest: str


class Step(NamedTuple):
    """One line that has run, and the variables of its function afterwards."""

    file: str
    line: int
    function: str
    depth: int
    variables: tuple[Variable, ...]
    outcome: str
    """What it returned or raised, or that the trace was cut short here."""


@dataclass
class Trace:
    steps: list[Step]
    sources: dict[str, str]
    note: str = ""
    start: int = 0
    """The failing call's first step. Those before it belong to the calls that led up to it."""
    is_whole_file: bool = False
    """Whether the file ran as a script, for want of a call to follow."""

    def changed(self, index: int) -> set[str]:
        """The variables that this step made or changed."""
        step, before = self.steps[index], set()
        for earlier in reversed(self.steps[:index]):
            if earlier.depth <= step.depth:
                same_call = earlier.depth == step.depth and earlier.function == step.function
                if same_call and not earlier.outcome.startswith(("returns", "yields")):
                    before = set(earlier.variables)
                break
        return {variable.name for variable in step.variables if variable not in before}


class Prompt:
    """Keeps one process, and so its names, until a limit or `close` ends it."""

    def __init__(self, call: FailingCall) -> None:
        self._call, self._stack = call, ExitStack()
        self._session: Session | None = None

    def close(self) -> None:
        self._session = None
        self._stack.close()

    def run(self, open_session: Opener, source: str) -> Output:
        output, is_new = Output(), self._session is None
        try:
            session = self._session = self._session or self._stack.enter_context(open_session())
            session.reset_limits()
            if is_new:
                _report(session, output, partial(_prepare, session, self._call))
                output.error = "\n".join([*session.transcript.notes, output.error])
            if source.strip():
                _report(session, output, partial(_echo, session, source))
        except BaseException:
            self.close()
            raise
        if not session.is_connected:
            output.error += "" if is_new else "\nThe names that you made here are gone."
            self.close()
        return output


def run_script(open_session: Opener, argv: tuple[str, ...], stdin: bytes) -> Output:
    output = Output()

    def run() -> None:
        match _request_script(session, "script", argv, stdin):
            case int(code), str(ending):
                output.exit_code, output.error = code, ending.strip()

    with open_session() as session:
        _report(session, output, run)
    return output


def trace(open_session: Opener, call: FailingCall) -> Trace:
    """Of the failing call and its setup. If they run none of the learner's lines, of the file."""
    output, recorded = Output(), Trace([], {})

    def follow(setup: list[str], source: str) -> list[Step]:
        _prepare(session, FailingCall(names=call.names, setup=setup))
        run = _evaluate(session, "lambda: exec(__traced__, globals())", __traced__=source)
        return _read_steps(session.request("trace", run, ()), recorded.sources)

    def record_setup() -> None:
        recorded.steps = follow([], "".join(map(_WHATEVER_IT_RAISES.format, call.setup)))

    def record() -> None:
        if call.source and (steps := follow(call.setup, call.source)):
            recorded.start = len(recorded.steps)
            recorded.steps += steps
        if not recorded.steps:
            recorded.is_whole_file = not call.argv
            reply = _request_script(session, "trace script", call.argv, call.stdin)
            recorded.steps = _read_steps(reply, recorded.sources)

    # A process for each, since a trace that is cut short leaves its objects half made.
    for action in (record_setup, record) if call.setup else (record,):
        with open_session() as session:
            modules = session.program.modules.values()
            recorded.sources = {chunk.file: chunk.text for chunks in modules for chunk in chunks}
            _report(session, output, action)
    recorded.note = output.error
    return recorded


def _request_script(session: Session, operation: str, argv: tuple[str, ...], stdin: bytes) -> Any:
    session.connect()
    name, folder = session.program.name, str(session.sandbox.folder.path)
    return session.request(operation, name, argv or (f"{name}.py",), stdin, folder)


def _prepare(session: Session, call: FailingCall) -> None:
    _evaluate(session, "None", **call.names)
    for statement in call.setup:
        try:
            _evaluate(session, f"exec({statement!r}, globals())")
        except Exception as error:
            if not failure_of(error):  # the check may have expected this statement to raise
                raise


def _echo(session: Session, source: str) -> None:
    for statement in _statements(source):
        _evaluate(session, _ECHO, __typed__=statement)


def _evaluate(session: Session, source: str, /, **names: Any) -> Any:
    return session.request("evaluate", session.module()[0], source, tuple(names.items()))


def _report(session: Session, output: Output, action: Callable[[], object]) -> None:
    """Adds what the learner's code prints, warns and raises to `output`."""
    session.transcript.printed = ""
    with warnings.catch_warnings(record=True, action="always") as warned:
        if failure := attempt(session, action):
            output.error = failure.message(failure.advice)
            output.needs_input = isinstance(failure.__cause__, EOFError)
    output.printed += session.transcript.printed
    output.printed += "".join(f"{each.category.__name__}: {each.message}\n" for each in warned)


def _statements(source: str) -> list[str]:
    """Python echoes values for only one statement at a time."""
    try:
        return [f"{ast.unparse(node)}\n" for node in ast.parse(source).body]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return [f"{source}\n"]  # the learner's process words the error


def _read_steps(reply: Any, files: Collection[str]) -> list[Step]:
    """The reply comes from the learner's process, so nothing is assumed of it."""
    steps = []
    for item in reply if type(reply) is tuple else ():
        match item:
            case str(file), int(line), str(function), int(depth), tuple(found), str(outcome):
                variables = tuple(
                    Variable(*each)
                    for each in found
                    if type(each) is tuple and [*map(type, each)] == [str] * len(Variable._fields)
                )
                steps.append(Step(file, line, function, depth, variables, outcome))
    return [step for step in steps if step.file in files and step.line]  # a file starts at 0
