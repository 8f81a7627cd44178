"""Stops a `while` loop that provably never ends, so that it doesn't wait for the time limit.

The source shows which variables decide whether a loop goes on. A call that is taking long is
traced for a moment: if the loop comes round with those variables as they were before, it always
will. Any other loop is left to run, and at full speed.
"""

import _thread
import ast
import builtins
import marshal
import signal
import sys
import threading
import time
from collections import ChainMap
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from types import FrameType
from typing import Any

import numpy as np

from grader.sandbox.source import Modules

_TICK_SECONDS = 0.025
_TRACED_TICKS = (2, 8, 32)
"""Before the first, an exception that a test expects may still end the loop."""
_TRACED_LINES = 3000

_ENDING_NAMES = {"exit", "_exit", "quit", "input", "next", "threading", "signal"}
_UNPROVABLE_FILE = (ast.Try, ast.TryStar, ast.With, ast.Global, ast.Nonlocal)
_UNPROVABLE_LOOP = (
    *(ast.Yield, ast.YieldFrom, ast.Await),
    *(ast.NamedExpr, ast.Match, ast.alias, ast.FunctionDef, ast.ClassDef),  # they bind names too
)
_PURE_NODES = (
    *(ast.BoolOp, ast.BinOp, ast.UnaryOp, ast.Compare, ast.IfExp, ast.Subscript, ast.Slice),
    *(ast.Constant, ast.Name, ast.Tuple, ast.Assign, ast.AugAssign, ast.Call),
    *(ast.boolop, ast.operator, ast.unaryop, ast.cmpop, ast.expr_context),
)
_PURE_FUNCTIONS = (abs, bool, divmod, float, int, len, max, min, range, round, str, sum)
_IMMUTABLE = (int, float, bool, str, bytes, type(None), np.float64, np.int64, np.bool_)


class EndlessLoop(BaseException):
    pass


@dataclass
class _Loop:
    node: ast.While
    deciding: list[str]
    only_read: set[str]
    """The parameters that its function only measures, indexes or searches."""
    seen: set[tuple[Any, ...]] = field(default_factory=set)

    def has_come_round(self, frame: FrameType) -> bool:
        if frame.f_lineno not in _lines(self.node):
            self.seen.clear()
        elif frame.f_lineno == self.node.lineno:
            state = (frame.f_lasti, *(self._state_of(name, frame) for name in self.deciding))
            if state in self.seen:
                return True
            self.seen.add(state)
        return False

    def _state_of(self, name: str, frame: FrameType) -> object:
        """Unlike any other, where a change could go unseen."""
        value = ChainMap(frame.f_locals, frame.f_globals, vars(builtins)).get(name)
        if any(value is function for function in _PURE_FUNCTIONS):
            return value
        if type(value) in _IMMUTABLE or (name in self.only_read and name in frame.f_locals):
            with suppress(ValueError):
                return type(value), marshal.dumps(value, 2)
        return object()

    def __str__(self) -> str:
        names = _names(self.node.test) - vars(builtins).keys()
        if not names:
            return "it never reaches a break or return"
        if names.isdisjoint(_names(self.node, ast.Store)):
            return f"nothing in it changes {', '.join(sorted(names))}"
        return f"it keeps coming back with the same {', '.join(sorted(names))}"


class LoopWatch:
    def __init__(self, sources: Callable[[], Modules]) -> None:
        self._sources = sources
        self._ticks = self._lines_left = 0
        self._traced: dict[FrameType, list[_Loop]] = {}

    def start(self) -> None:
        """In the learner's own process, since a fork inherits no timer."""
        if sys.platform == "win32":
            signal.signal(signal.SIGBREAK, self._tick)
            threading.Thread(target=_tick_by_thread, args=[signal.SIGBREAK], daemon=True).start()
        else:
            signal.signal(signal.SIGVTALRM, self._tick)
            signal.setitimer(signal.ITIMER_VIRTUAL, _TICK_SECONDS, _TICK_SECONDS)

    def begin_call(self) -> None:
        self._ticks = 0
        if self._traced:
            self._stop_tracing()

    def _tick(self, number: int, frame: FrameType | None) -> None:
        with suppress(Exception):  # the stack or the memory may be nearly full
            self._ticks += 1
            if self._traced:
                self._stop_tracing()
            elif self._ticks in _TRACED_TICKS and not sys.gettrace():
                self._start_tracing(frame)

    def _start_tracing(self, frame: FrameType | None) -> None:
        texts = {chunk.file: chunk.text for chunks in self._sources().values() for chunk in chunks}
        for _ in range(8):  # a loop that calls deeper is seldom seen to come round
            while frame and "while" not in texts.get(frame.f_code.co_filename, ""):
                frame = frame.f_back
            if frame:
                if loops := _loops_around(texts[frame.f_code.co_filename], frame.f_lineno):
                    self._traced[frame], frame.f_trace = loops, self._step
                    # A jump to itself is not reported as a line.
                    frame.f_trace_opcodes = _is_empty(loops[-1].node)
                frame = frame.f_back
        if self._traced:
            self._lines_left = _TRACED_LINES
            sys.settrace(lambda *event: None)

    def _stop_tracing(self) -> None:
        sys.settrace(None)
        self._traced = {}

    def _step(self, frame: FrameType, event: str, value: object) -> Any:
        self._lines_left -= 1
        endless = None
        with suppress(Exception):
            loops = self._traced.get(frame, ()) if event in ("line", "opcode") else ()
            endless = next((loop for loop in loops if loop.has_come_round(frame)), None)
        if endless or event == "return" or self._lines_left <= 0:
            self._stop_tracing()
        if endless:
            raise EndlessLoop(f"this is an endless loop: {endless}")
        return self._step


def _tick_by_thread(number: signal.Signals) -> None:
    """Windows has no timer that counts CPU time."""
    while True:
        used = time.process_time()
        time.sleep(2 * _TICK_SECONDS)
        if time.process_time() - used > _TICK_SECONDS / 2:
            _thread.interrupt_main(number)


def _loops_around(text: str, line: int) -> list[_Loop]:
    """Those that hold this line, where it is known what decides them."""
    scope: ast.AST = ast.parse(text)
    if any(map(_may_end_a_loop, ast.walk(scope))):
        return []
    around = [node for node in ast.walk(scope) if line in _lines(node)]  # the outermost first
    functions = [node for node in around if isinstance(node, ast.FunctionDef)]
    scope = functions[-1] if functions else scope
    return [
        _Loop(node, sorted(names), _only_read(scope))
        for node in ast.walk(scope)
        if isinstance(node, ast.While) and node in around
        if (names := _deciding_names(node)) is not None
    ]


def _is_empty(loop: ast.While) -> bool:
    return isinstance(loop.test, ast.Constant) and [*map(type, loop.body)] == [ast.Pass]


def _may_end_a_loop(node: ast.AST) -> bool:
    """Or change its variables from elsewhere."""
    names = (getattr(node, field, None) for field in ("id", "attr", "name", "module"))
    return isinstance(node, _UNPROVABLE_FILE) or not _ENDING_NAMES.isdisjoint(names)


def _deciding_names(loop: ast.While) -> set[str] | None:
    """Those of its condition and its ways out, and all from which they are worked out."""
    nodes = list(ast.walk(loop))
    called = {getattr(node.func, "id", "") for node in nodes if isinstance(node, ast.Call)}
    # A `while True` may be meant to run until a function raises.
    is_open_ended = not _names(loop.test) and called - {"", *vars(builtins)}
    # From Python 3.12, the rounds of a comprehension on the `while` line look like the loop's.
    is_one_line = loop.body[0].lineno == loop.test.end_lineno
    if is_one_line and any(isinstance(node, ast.comprehension) for node in nodes):
        return None
    if is_open_ended or any(isinstance(node, _UNPROVABLE_LOOP) for node in nodes):
        return None
    steps = [(None, (loop.test,)), *_steps(loop.body, ())]
    deciding: set[str] = set()
    while found := [step for step in steps if step[0] is None or step[0] & deciding]:
        steps = [step for step in steps if step not in found]
        parts = [node for _, sources in found for source in sources for node in ast.walk(source)]
        if not all(isinstance(node, _PURE_NODES) for node in parts):
            return None
        deciding.update(node.id for node in parts if isinstance(node, ast.Name))
    return deciding


def _steps(
    block: list[ast.stmt], conditions: tuple[ast.AST, ...]
) -> Iterator[tuple[set[str] | None, tuple[ast.AST, ...]]]:
    """The names that each statement assigns, or None for a jump; and what that depends on."""
    for statement in block:
        match statement:
            case ast.If() | ast.While():
                yield from _steps(statement.body + statement.orelse, (*conditions, statement.test))
            case ast.For():
                yield _names(statement.target), (*conditions, statement.iter)
                yield from _steps(statement.body + statement.orelse, (*conditions, statement.iter))
            case ast.Assert():
                yield None, (*conditions, statement.test)
            case ast.Break() | ast.Continue() | ast.Return() | ast.Raise():
                yield None, conditions
            case _:
                yield _names(statement, (ast.Store, ast.Del)), (*conditions, statement)


def _only_read(scope: ast.AST) -> set[str]:
    nodes, reads = list(ast.walk(scope)), set()
    for node in nodes:
        match node:
            case ast.Subscript(value=read, ctx=ast.Load()) | ast.While(test=read):
                reads.add(read)
            case ast.Call(func=ast.Name(id="len"), args=[read]) | ast.Compare(comparators=[read]):
                reads.add(read)
    names = [node for node in nodes if isinstance(node, ast.Name)]
    own = {node.arg for node in nodes if isinstance(node, ast.arg)}
    return own - {name.id for name in names if name not in reads}


def _names(node: ast.AST, context: Any = ast.expr_context) -> set[str]:
    names = (each for each in ast.walk(node) if isinstance(each, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, context)}


def _lines(node: ast.AST) -> range:
    return (
        range(node.lineno, (node.end_lineno or 0) + 1) if isinstance(node, ast.stmt) else range(0)
    )
