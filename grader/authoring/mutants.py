"""Small automatic changes to a solution. One that still earns full marks may show a hole.

The operators are our own: mutmut and Cosmic Ray would each add a test runner to every install.
"""

import ast
from collections.abc import Iterator
from copy import copy
from typing import Any, NamedTuple

from grader.course.stubs import BEGIN, END, mark_in

_SWAPS: dict[type, tuple[type, ...]] = {
    ast.Add: (ast.Sub, ast.Mult),
    ast.Sub: (ast.Add,),
    ast.Mult: (ast.Add, ast.Div),
    ast.Div: (ast.Mult, ast.FloorDiv),
    ast.FloorDiv: (ast.Div,),
    ast.Mod: (ast.FloorDiv,),
    ast.Pow: (ast.Mult,),
    ast.MatMult: (ast.Mult,),
    ast.BitAnd: (ast.BitOr,),
    ast.BitOr: (ast.BitAnd,),
    ast.And: (ast.Or,),
    ast.Or: (ast.And,),
    ast.Eq: (ast.NotEq, ast.LtE, ast.GtE),
    ast.NotEq: (ast.Eq, ast.Gt),
    ast.Lt: (ast.LtE, ast.Gt),
    ast.LtE: (ast.Lt, ast.Eq),
    ast.Gt: (ast.GtE, ast.Lt),
    ast.GtE: (ast.Gt, ast.Eq),
    ast.In: (ast.NotIn,),
    ast.NotIn: (ast.In,),
    ast.Is: (ast.IsNot,),
    ast.IsNot: (ast.Is,),
}
_OPPOSITES = {"min": "max", "any": "all", "minimum": "maximum", "lower": "upper", "sum": "max"}
_OPPOSITES |= {right: left for left, right in _OPPOSITES.items() if right != "max"} | {"max": "min"}


class Mutant(NamedTuple):
    line: int
    text: str
    """The changed line."""
    source: str


def mutants(solution: str) -> Iterator[Mutant]:
    """Each with one change between the solution marks."""
    lines, hidden = solution.encode().split(b"\n"), _hidden_lines(solution)
    tree = ast.parse(solution)
    seen = {ast.dump(tree)}
    for node in _nodes(tree):
        if not isinstance(node, ast.expr | ast.stmt) or node.lineno not in hidden:
            continue
        for variant in _variants(node):
            # Brackets only where the change would otherwise bind differently.
            text = ast.unparse(variant)
            source = _spliced(lines, node, f"({text})" if isinstance(variant, ast.expr) else text)
            meaning = _meaning(source)
            if _meaning(bare := _spliced(lines, node, text)) == meaning:
                source = bare
            if meaning and meaning not in seen:
                seen.add(meaning)
                yield Mutant(node.lineno, source.split("\n")[node.lineno - 1].strip(), source)


def _hidden_lines(solution: str) -> set[int]:
    hidden, inside = set(), False
    for number, line in enumerate(solution.split("\n"), start=1):
        inside = mark_in(line) == BEGIN or (inside and mark_in(line) != END)
        if inside:
            hidden.add(number)
    return hidden or set(range(1, solution.count("\n") + 2))  # its stub is a file of its own


def _nodes(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    if not isinstance(node, ast.Raise | ast.JoinedStr):  # wording is not marked
        for child in ast.iter_child_nodes(node):
            yield from _nodes(child)


def _variants(node: ast.AST) -> Iterator[ast.AST]:
    match node:
        case ast.BinOp(left=left, op=op, right=right):
            yield from (_but(node, op=other()) for other in _SWAPS.get(type(op), ()))
            yield from (left, right)
        case ast.BoolOp(op=op, values=values):
            yield from (_but(node, op=other()) for other in _SWAPS[type(op)])
            yield from values
        case ast.AugAssign(target=target, op=op, value=value):
            yield from (_but(node, op=other()) for other in _SWAPS.get(type(op), ()))
            yield ast.Assign([target], value, lineno=node.lineno)
        case ast.Compare(ops=[ast.Eq()], comparators=[ast.Constant(value=str())]):
            yield _but(node, ops=[ast.NotEq()])  # nobody orders names by mistake
        case ast.Compare(ops=[op, *rest]):
            yield from (_but(node, ops=[other(), *rest]) for other in _SWAPS[type(op)])
        case ast.UnaryOp(operand=operand):
            yield operand
        case ast.IfExp(body=body, orelse=orelse):
            yield from (body, orelse)
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(value) | float(value)):
            yield from (ast.Constant(value + 1), ast.Constant(value - 1))
        case ast.Tuple(elts=[first, second]):
            yield _but(node, elts=[second, first])
        case ast.Name(id=name) if name in _OPPOSITES:
            yield _but(node, id=_OPPOSITES[name])
        case ast.Attribute(attr=name) if name in _OPPOSITES:
            yield _but(node, attr=_OPPOSITES[name])
        case ast.Call():
            yield from _call_variants(node)
        case ast.Expr(value=ast.Call()) | ast.Assign() | ast.Raise() | ast.Break() | ast.Continue():
            yield ast.Pass()


def _call_variants(call: ast.Call) -> Iterator[ast.AST]:
    for dropped in call.keywords:
        yield _but(call, keywords=[word for word in call.keywords if word is not dropped])
    match call:
        case ast.Call(args=[only]):
            yield only
        case ast.Call(func=ast.Attribute(value=owner), args=[]):
            yield owner
        case ast.Call(args=[first, second, *rest]):
            yield _but(call, args=[second, first, *rest])


def _but(node: ast.AST, **changes: Any) -> ast.AST:
    changed = copy(node)
    vars(changed).update(changes)
    return changed


def _spliced(lines: list[bytes], node: ast.expr | ast.stmt, text: str) -> str:
    """Columns count bytes, not characters."""
    last = node.end_lineno or node.lineno
    before, after = (
        lines[node.lineno - 1][: node.col_offset],
        lines[last - 1][node.end_col_offset :],
    )
    changed = before + text.encode() + after
    return b"\n".join([*lines[: node.lineno - 1], changed, *lines[last:]]).decode()


def _meaning(source: str) -> str | None:
    try:
        return ast.dump(ast.parse(source))
    except SyntaxError:
        return None
