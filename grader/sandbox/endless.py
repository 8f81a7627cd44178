"""Stops a `while` loop that provably never ends, so that it doesn't wait for the time limit.

Such a loop has no way out, and nothing in it can change its condition. Slow code is never taken
for one: any loop that might end is left to run.
"""

import ast
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

GUARD = "@endless"
_SECONDS, _ROUNDS = 0.05, 100
"""Before that, an exception that a test expects may still end it."""
_CATCHING = (ast.Try, ast.TryStar, ast.With)
_ENDING = {"exit", "_exit", "quit", "input", "next", "threading", "signal"}
_WAYS_OUT = (ast.Break, ast.Return, ast.Raise, ast.Assert, ast.Yield, ast.YieldFrom, ast.Await)
_PURE = (ast.BoolOp, ast.BinOp, ast.UnaryOp, ast.Compare, ast.Constant, ast.Name, ast.Load)
_PURE_PARTS = (ast.boolop, ast.operator, ast.unaryop, ast.cmpop)
_UNCHANGING = (int, float, bool, str, bytes, range, type(None))


class EndlessLoop(BaseException):
    pass


def guard_loops(tree: ast.Module, text: str) -> None:
    if "while" not in text or any(map(_may_end_a_loop, ast.walk(tree))):
        return
    for scope, loop in _loops(tree, tree):
        if (names := _fixed_names(loop, scope)) is not None:
            used = sorted(name for name in names if not _is_only_read(name, scope, loop))
            lengths: list[Any] = [node for node in ast.walk(loop.test) if _is_len(node)]
            held = ast.Tuple([*(ast.Name(n, ast.Load()) for n in used), *lengths], ast.Load())
            named = ast.Constant(", ".join(sorted(names)))
            check = ast.Expr(ast.Call(ast.Name(GUARD, ast.Load()), [named, held], []))
            loop.body.insert(0, ast.fix_missing_locations(ast.copy_location(check, loop.test)))


def new_guard() -> Callable[[str, tuple[Any, ...]], None]:
    """What a guarded loop calls on each round, with the values that its condition rests on."""
    running: list[Any] = [None, 0, 0.0]

    def guard(names: str, values: tuple[Any, ...]) -> None:
        if values and not all(type(value) in _UNCHANGING for value in values):
            return
        frame = sys._getframe(1)
        key = frame, frame.f_lasti, values  # a length may change through another name
        if running[0] != key:
            running[:] = key, 0, time.process_time()
        running[1] += 1
        if not running[1] % _ROUNDS and time.process_time() - running[2] > _SECONDS:
            running[0] = None
            why = f"nothing in it changes {names}" if names else "it has no break or return"
            raise EndlessLoop(f"this is an endless loop: {why}")

    return guard


def _may_end_a_loop(node: ast.AST) -> bool:
    """On purpose, by an exception."""
    names = (getattr(node, field, None) for field in ("id", "attr", "name", "module"))
    return isinstance(node, _CATCHING) or not _ENDING.isdisjoint(names)


def _loops(node: ast.AST, scope: ast.AST) -> Iterator[tuple[ast.AST, ast.While]]:
    """The innermost alone, since an outer one would count the time that those take."""
    for child in ast.iter_child_nodes(node):
        inner = list(_loops(child, child if isinstance(child, ast.FunctionDef) else scope))
        yield from inner
        if isinstance(child, ast.While) and not inner:
            yield scope, child


def _fixed_names(loop: ast.While, scope: ast.AST) -> set[str] | None:
    """The variables in its condition, if it has no way out and assigns none of them."""
    body = [node for statement in loop.body for node in ast.walk(statement)]
    lengths = [node for node in ast.walk(loop.test) if _is_len(node)]
    calls: set[Any] = {*lengths, *(node.func for node in lengths)}  # type: ignore[attr-defined]
    test = [node for node in ast.walk(loop.test) if node not in calls]
    if any(isinstance(n, _WAYS_OUT) for n in body) or not all(
        isinstance(node, _PURE + _PURE_PARTS) for node in test
    ):
        return None
    names = {node.id for node in test if isinstance(node, ast.Name)}
    if names and not (isinstance(scope, ast.FunctionDef) and names <= _own_variables(scope)):
        return None
    assigned = {n.id for n in body if isinstance(n, ast.Name) and not isinstance(n.ctx, ast.Load)}
    # `match`, `import` and `def` bind names in other ways.
    others = (ast.Match, ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef)
    return None if names & assigned or any(isinstance(n, others) for n in body) else names


def _own_variables(function: ast.FunctionDef) -> set[str]:
    """Those that no other function can assign."""
    nodes = list(ast.walk(function))
    if any(isinstance(node, ast.Global | ast.Nonlocal) for node in nodes):
        return set()
    stored = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    return stored | {node.arg for node in nodes if isinstance(node, ast.arg)}


def _is_len(node: ast.AST) -> bool:
    match node:
        case ast.Call(func=ast.Name(id="len"), args=[ast.Name()], keywords=[]):
            return True
    return False


def _is_only_read(name: str, function: ast.AST, loop: ast.While) -> bool:
    """Whether it is a parameter that the loop indexes, and that is otherwise only measured."""
    nodes = list(ast.walk(function))
    measured = {node.args[0] for node in nodes if isinstance(node, ast.Call) and _is_len(node)}
    indexed = {n.value for n in nodes if isinstance(n, ast.Subscript) and type(n.ctx) is ast.Load}
    uses = {node for node in nodes if isinstance(node, ast.Name) and node.id == name}
    return not (uses & indexed).isdisjoint(ast.walk(loop)) and uses <= measured | indexed
