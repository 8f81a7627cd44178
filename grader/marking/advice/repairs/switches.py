"""Writes source with edits made, or with all of them behind switches, to be compiled only once."""

import ast
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from typing import Any

from grader.marking.advice.repairs.edits import Edit

_Change = Callable[[Any, Any], Any]
"""Given a node or block and its copy, whose parts are changed already, what takes its place."""


def edited(tree: ast.Module, edits: Iterable[Edit]) -> str:
    new = {id(edit.site): _replacement(edit) for edit in edits}
    return ast.unparse(_rebuilt(tree, lambda node, same: new.get(id(node), same)))


def switched(
    statements: list[ast.stmt], edits: Sequence[Edit]
) -> tuple[str, list[tuple[int, int]]]:
    """The source, and for each edit the key and value in `_on_` that turn it on.

    Each loop and function calls `_turn_`, which can stop one that an edit has made endless.
    """
    sites: dict[int, tuple[int, list[Edit]]] = {}
    switches = []
    for edit in edits:
        number, variants = sites.setdefault(id(edit.site), (len(sites), []))
        variants.append(edit)
        switches.append((number, len(variants)))

    def switch(node: Any, same: Any) -> Any:
        same = _counting(node, same)
        if id(node) not in sites:
            return same
        number, variants = sites[id(node)]
        on = f"_on_[{number}]"
        if isinstance(node, ast.expr):
            chain = "".join(f"({e.new}) if {on} == {n} else " for n, e in enumerate(variants, 1))
            return ast.IfExp(ast.Name(on), ast.Name(f"({chain}0)"), same)
        branches: list[ast.stmt] = [
            ast.If(ast.Name(f"{on} == {n}"), _rebuilt(_replacement(edit), _counting), [])
            for n, edit in enumerate(variants, 1)
        ]
        return [ast.If(ast.Name(on), branches, same if isinstance(same, list) else [same])]

    return ast.unparse(ast.Module(_rebuilt(statements, switch), [])), switches


def _replacement(edit: Edit) -> Any:
    """`unparse` writes a name as it is, so one can hold any text."""
    if not isinstance(edit.new, str):
        return edit.new
    is_value = isinstance(edit.site, ast.expr)
    return ast.Name(f"({edit.new})") if is_value else [ast.Expr(ast.Name(edit.new))]


def _counting(node: Any, same: Any) -> Any:
    if isinstance(node, ast.For | ast.While | ast.FunctionDef):
        same.body = [ast.Expr(ast.Name("_turn_()")), *same.body]
    elif isinstance(node, ast.comprehension):
        same.ifs = [ast.Name("_turn_()"), *same.ifs]
    return same


def _rebuilt(node: Any, change: _Change) -> Any:
    if isinstance(node, list):
        parts = (_rebuilt(item, change) for item in node)
        return change(node, [x for part in parts for x in (part if type(part) is list else [part])])
    if not isinstance(node, ast.AST):
        return node
    same = copy(node)
    vars(same).update((name, _rebuilt(value, change)) for name, value in ast.iter_fields(node))
    return change(node, same)
