"""The small edits that would mend the slips that people make."""

import ast
from collections.abc import Iterable, Iterator
from copy import copy
from enum import Enum, auto
from itertools import pairwise, permutations, product
from typing import Any, NamedTuple

from grader.sandbox.facts.nothing import can_end_without_return
from grader.sandbox.facts.scene import bound_name, name_called


class Kind(Enum):
    """What an edit changes. Where several edits would do, the first kind is the likeliest."""

    INDENTATION = auto()
    RETURN = auto()
    EXTRA = auto()
    FUNCTION = auto()
    JUMP = auto()
    OPERATOR = auto()
    NEGATION = auto()
    NUMBER = auto()
    TEXT = auto()
    ORDER = auto()
    BRACKETS = auto()
    RANGE = auto()
    NAME = auto()
    SIGN = auto()
    INDEX = auto()
    PLACE = auto()
    STATEMENT = auto()
    ARGUMENTS = auto()
    VALUE = auto()
    TERM = auto()
    STEP = auto()
    INNER_STEP = auto()
    METHOD = auto()
    UPDATE = auto()

    @property
    def is_usual(self) -> bool:
        """The others are so free that two of them may cancel out a fault that lies elsewhere."""
        steps = Kind.STEP, Kind.INNER_STEP
        return self not in (*steps, Kind.VALUE, Kind.UPDATE, Kind.PLACE, Kind.STATEMENT)


class Edit(NamedTuple):
    kind: Kind
    site: ast.expr | ast.stmt | list[ast.stmt]
    new: str | list[ast.stmt]
    about: ast.expr | ast.stmt
    """What the learner is pointed to."""


_Variants = Iterator[tuple[Kind, str]]
_SIGNS: dict[type, str] = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
_SIGNS |= {ast.MatMult: "@", ast.FloorDiv: "//", ast.Mod: "%"}
_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=", "in", "not in")
_FAMILIES = [
    family.split()
    for family in (
        "sum mean max min len prod any all count_nonzero size argmax",
        "maximum minimum max min",
        "sqrt square exp log abs tanh tan",
        "zeros ones eye",
        "zeros_like ones_like",
        "rand randn",
        "normal uniform",
        "standard_normal random",
        "dot multiply outer add",
        "hstack vstack concatenate array",
        "int float round",
        "floor ceil",
        "lower upper title",
        "strip lstrip rstrip",
        "keys values items",
        "sorted reversed list set",
    )
]
_RANGES = ("{}[1:]", "{}[:-1]", "{}[1:-1]")
# Factors are floats: a whole number would repeat a shape, and so ask for a vast array.
_STEPS = (
    "{}.T",
    "{}.flatten()",
    "{} + 1",
    "{} - 1",
    "{} * 2.0",
    "{} / 2",
    "{} ** 0.5",
    "{} ** 2",
    "1 / {}",
)
_WHOLE_STEPS = (
    *("{}[0]", "{}[-1]", "{}[::-1]", "[{}]", "sum({})", "len({})", "abs({})", "list({})"),
    *("{}.copy()", "{}.reshape(-1, 1)", "{} * 1.0", "{} * 100.0"),
    *("np.vstack({})", "np.array({})", "np.exp({})", "{}.shape"),
)
_TESTS = ("{}.all()", "{}.any()", "{}.sum()", "{} * 1.0")
_TERMS = ("{0} + {1}", "1.0 * {0} * {1}", "{0} / {1}", "{1} @ {0}", "{0} - {1}", "{0} + {1}[-1]")
_KEYWORDS = ("axis=0", "axis=1", "keepdims=True", "dtype=float", "reverse=True")
_UNEDITED = ("annotation", "returns", "decorator_list", "bases", "pattern", "type_params")
_MOST_NAMES = 16


def edits_of(statements: list[ast.stmt], solution: ast.Module) -> list[Edit]:
    """The likeliest first. The solution lends its numbers, and no edit is ever shown."""
    editor = _Editor(statements, solution)
    found = (edit for statement in statements for edit in editor.within(statement, None, []))
    return sorted(found, key=_rank)


def _rank(edit: Edit) -> tuple[int, int]:
    """A missing step can often be made up for earlier, where nobody would look for it."""
    return edit.kind.value, -edit.about.lineno if edit.kind is Kind.STEP else 0


class _Editor:
    def __init__(self, statements: list[ast.stmt], solution: ast.Module) -> None:
        nodes = [node for statement in statements for node in ast.walk(statement)]
        constants = [n.value for n in (*ast.walk(solution), *nodes) if isinstance(n, ast.Constant)]
        self._numbers = _few([0, 1, 2, 0.5, *(c for c in constants if type(c) in (int, float))])
        self._words = _few(c for c in constants if type(c) is str and c.isidentifier())
        self._functions = _few(n.name for n in statements if isinstance(n, ast.FunctionDef))
        stored = (n for n in nodes if isinstance(n, ast.Attribute) and type(n.ctx) is ast.Store)
        self._attributes = _few(node.attr for node in stored)

    def within(self, node: ast.AST, parent: ast.AST | None, names: list[str]) -> Iterator[Edit]:
        if isinstance(node, ast.Raise | ast.Assert | ast.JoinedStr) or _is_only_shown(node):
            return
        if isinstance(node, ast.FunctionDef | ast.Lambda):
            own = (name for part in ast.walk(node) if (name := bound_name(part)))
            yield from _returns(node) if isinstance(node, ast.FunctionDef) else ()
            names = _few(n for n in (*own, *names) if n not in ("self", getattr(node, "name", "")))
        if isinstance(node, ast.stmt) and names:
            yield from (Edit(k, node, new, node) for k, new in _of_statement(node, names))
        elif _is_value(node, parent):
            assert isinstance(node, ast.expr)
            variants = (*self._of_value(node, names), *_added_to(node, parent, names))
            yield from (Edit(kind, node, new, node) for kind, new in variants)
        for field, value in ast.iter_fields(node):
            if field in ("body", "orelse") and isinstance(value, list) and names:
                yield from _of_block(value)
            if field == "body" and isinstance(node, ast.For | ast.While):
                yield from _updates(node, names)
            for child in value if isinstance(value, list) else [value]:
                if isinstance(child, ast.AST) and field not in _UNEDITED:
                    usable = [name for name in names if field != "args" or name != _grown(node)]
                    yield from self.within(child, node, usable)

    def _of_value(self, node: ast.expr, names: list[str]) -> _Variants:
        match node:
            case ast.Constant(value=bool(value)):
                yield Kind.VALUE, str(not value)
            case ast.Constant(value=int(value) | float(value)):
                near = (value + 1, value - 1, -value, *self._numbers)
                yield from ((Kind.NUMBER, str(n)) for n in dict.fromkeys(near) if n != value)
                yield from ((Kind.VALUE, name) for name in names)
            case ast.Constant(value=str(value)):
                yield from ((Kind.TEXT, repr(word)) for word in self._words if word != value)
            case ast.Name(id=name) if name in names:
                yield from ((Kind.NAME, other) for other in (*names, "1") if other != name)
            case ast.Name(id=name) if name in self._functions:
                yield from ((Kind.FUNCTION, other) for other in self._functions if other != name)
            case ast.Attribute(attr="any" | "all" | "sum" | "max" | "min" | "copy"):
                yield Kind.TERM, f"{_text(node)}()"
            case ast.Attribute(attr="T", value=owner):
                yield Kind.EXTRA, _text(owner)
            case ast.Attribute(attr="shape", value=owner):
                yield Kind.EXTRA, _text(owner)
                yield Kind.VALUE, f"{_text(node)}[0], 1"
                yield Kind.VALUE, f"{_text(node)}[::-1]"
            case ast.Attribute(attr=name) if name in self._attributes:
                others = (other for other in self._attributes if other != name)
                yield from ((Kind.NAME, _with(node, attr=other)) for other in others)
            case ast.BinOp():
                yield from _of_arithmetic(node)
            case ast.Compare(left=left, ops=[_], comparators=[right]):
                is_text = any(type(getattr(side, "value", None)) is str for side in (left, right))
                for sign in _COMPARISONS[:2] if is_text else _COMPARISONS:
                    yield Kind.OPERATOR, f"{_text(left)} {sign} {_text(right)}"
                yield from ((Kind.VALUE, f"{_text(left)} {sign} 0") for sign in ("==", "!="))
            case ast.BoolOp(op=op, values=values):
                other = ast.Or() if isinstance(op, ast.And) else ast.And()
                yield Kind.OPERATOR, _with(node, op=other)
                yield Kind.ORDER, _with(node, values=values[::-1])
                yield from ((Kind.EXTRA, _text(value)) for value in values)
            case ast.UnaryOp(operand=operand):
                yield Kind.OPERATOR, _text(operand)
            case ast.IfExp(body=body, orelse=otherwise):
                yield Kind.ORDER, _with(node, body=otherwise, orelse=body)
                yield from ((Kind.EXTRA, _text(value)) for value in (body, otherwise))
            case ast.Tuple(elts=items) | ast.List(elts=items):
                yield from ((Kind.ORDER, _with(node, elts=other)) for other in _swaps(items))
                yield from ((Kind.EXTRA, _with(node, elts=other)) for other in _fewer(items))
                plain = (item for item in items[:4] if not isinstance(item, ast.Starred))
                yield from ((Kind.EXTRA, _text(item)) for item in plain)
                for name in (*names, "1") if len(items) < 2 else ():
                    yield Kind.TERM, _with(node, elts=[*items, ast.Name(name)])
            case ast.Subscript():
                yield from _of_subscript(node, names)
            case ast.Call():
                yield from _of_call(node, names)
                yield from ((Kind.VALUE, name) for name in names)


def _of_arithmetic(node: ast.BinOp) -> _Variants:
    left, right, sign = _text(node.left), _text(node.right), _SIGNS.get(type(node.op))
    power = ["**"] if isinstance(node.right, ast.Constant) else []  # any other could take hours
    for other in (*_SIGNS.values(), ",", *power):
        if other != sign:
            yield Kind.OPERATOR, f"{left} {other} {right}"
    yield from ((Kind.EXTRA, left), (Kind.EXTRA, right))
    if not sign:
        return
    yield Kind.ORDER, f"{right} {sign} {left}"
    match node.left, node.right:  # in a longer sum, brackets round the two middle operands
        case ast.BinOp(right=first) as start, ast.BinOp(left=second) as end if not isinstance(
            end.op, ast.Pow
        ) and not isinstance(start.op, ast.Pow):
            middle = _raw(f"{_text(first)} {sign} {_text(second)}")
            yield Kind.BRACKETS, _with(start, right=_but(end, left=middle))
            yield Kind.BRACKETS, _with(end, left=_but(start, right=middle))
    for side, form in ((node.left, f"{{}} {sign} {right}"), (node.right, f"{left} {sign} {{}}")):
        match side:  # the operation moves into its operand
            case ast.BinOp(left=first, right=second, op=op) if not isinstance(op, ast.Pow):
                yield Kind.BRACKETS, _with(side, left=_raw(form.format(_text(first))))
                yield Kind.BRACKETS, _with(side, right=_raw(form.format(_text(second))))
            case ast.Call(args=args):
                for n, arg in _plain(args):
                    inside = [*args[:n], _raw(form.format(_text(arg))), *args[n + 1 :]]
                    yield Kind.BRACKETS, _with(side, args=inside)


def _of_subscript(node: ast.Subscript, names: list[str]) -> _Variants:
    whole = _text(node.value)
    match node.slice:
        case ast.Slice():
            ranges = ("{}", *_RANGES, "{}[2:]", "{}[::-1]")
            yield from ((Kind.RANGE, form.format(whole)) for form in ranges)
        case ast.Tuple(elts=[first, second]):
            yield Kind.ORDER, _with(node, slice=ast.Tuple([second, first]))
            for other in ([first, ast.Slice()], [ast.Slice(), second]):
                yield Kind.INDEX, _with(node, slice=ast.Tuple(other))
            yield Kind.EXTRA, whole
        case index:
            yield Kind.INDEX, f"{whole}[:, {_text(index)}]"
            yield from ((Kind.INDEX, f"{whole}[{end}]") for end in (0, -1))
            yield Kind.EXTRA, whole
            yield from ((Kind.VALUE, name) for name in names)


def _of_call(node: ast.Call, names: list[str]) -> _Variants:
    name, args = name_called(node), node.args
    for other in (o for family in _FAMILIES if name in family for o in family if o != name):
        is_bare = isinstance(node.func, ast.Name)
        function = ast.Name(other) if is_bare else ast.Name(_with(node.func, attr=other))
        yield Kind.FUNCTION, _with(node, func=function)
    yield from ((Kind.ORDER, _with(node, args=other)) for other in _swaps(args))
    yield from ((Kind.EXTRA, _text(arg)) for _, arg in _plain(args))
    yield from ((Kind.ARGUMENTS, _with(node, args=other)) for other in _fewer(args))
    yield from ((Kind.ARGUMENTS, _with(node, keywords=other)) for other in _fewer(node.keywords))
    if isinstance(node.func, ast.Attribute):
        owner = node.func.value
        yield Kind.EXTRA, _text(owner)
        for _, arg in _plain(args) if len(args) == 1 else ():
            yield Kind.ORDER, f"{_text(arg)}.{name}({_text(owner)})"
    if name in ("zeros", "ones") and args and isinstance(args[0], ast.Tuple):
        identity = _but(node.func, attr="eye", id="eye")
        yield Kind.FUNCTION, _with(node, func=identity, args=args[0].elts)
    if name in ("allclose", "isclose") and len(_plain(args)) > 1:
        exact = f"({_text(args[0])} == {_text(args[1])})"
        yield Kind.FUNCTION, f"{exact}.all()" if name == "allclose" else exact
    if name in ("append", "extend"):
        other = "append" if name == "extend" else "extend"
        yield Kind.METHOD, _with(node, func=_but(node.func, attr=other))
    if name in ("normal", "uniform", "standard_normal", "random"):
        yield Kind.ARGUMENTS, _with(node, args=[ast.Constant(0), *args])
        yield Kind.ARGUMENTS, _with(node, args=[ast.Constant(0), ast.Constant(1), *args])
        for size in permutations(names[:6], 2):
            yield Kind.TERM, _with(node, args=[*args, _raw(", ".join(size))])
    if name == "range" and len(args) == 1:
        yield Kind.RANGE, _with(node, args=[ast.Constant(1), *args])
    for keyword in _KEYWORDS if name not in ("range", "len", "zip", "append") else ():
        key, _, value = keyword.partition("=")
        if key not in (each.arg for each in node.keywords):
            more = [*node.keywords, ast.keyword(key, ast.Name(value))]
            yield Kind.ARGUMENTS, _with(node, keywords=more)
    for n, arg in _plain(args):  # an operation moves out of the call
        if isinstance(arg, ast.BinOp):
            for side in ("left", "right"):
                call = _with(node, args=[*args[:n], getattr(arg, side), *args[n + 1 :]])
                yield Kind.BRACKETS, _with(arg, **{side: _raw(call)})


def _added_to(node: ast.expr, parent: ast.AST | None, names: list[str]) -> _Variants:
    if isinstance(node, ast.Constant) or isinstance(parent, ast.Expr):
        return
    if isinstance(node, ast.Name) and node.id not in names:
        return
    text, called = _text(node), name_called(parent)
    step = Kind.STEP if isinstance(parent, ast.stmt) else Kind.INNER_STEP
    if isinstance(parent, ast.Return) or getattr(parent, "test", None) is node:
        yield Kind.NEGATION, f"not {text}"
    if called == "range" or isinstance(parent, ast.Slice) or getattr(parent, "slice", None) is node:
        kind = Kind.RANGE if called == "range" else Kind.INDEX
        yield from ((kind, f"{text} {sign} 1") for sign in "+-")
    elif isinstance(node, ast.Compare | ast.BoolOp) or getattr(parent, "test", None) is node:
        yield from ((step, form.format(text)) for form in _TESTS)
    elif called in ("zip", "enumerate") or getattr(parent, "iter", None) is node:
        yield from ((Kind.RANGE, form.format(f"list({text})")) for form in _RANGES)
    else:
        yield Kind.SIGN, f"-{text}"
        yield from ((step, form.format(text)) for form in _STEPS)
        if not isinstance(parent, ast.BinOp | ast.Attribute | ast.Subscript):
            yield from ((step, form.format(text)) for form in (*_RANGES, *_WHOLE_STEPS))
        if isinstance(node, ast.Name | ast.Attribute) and not isinstance(parent, ast.Attribute):
            yield from ((step, f"{text}[{name}]") for name in names if len(name) < 3)
        if isinstance(parent, ast.stmt) or isinstance(node, ast.BinOp):
            yield from ((Kind.TERM, form.format(text, n)) for form in _TERMS for n in names)


def _of_statement(node: ast.stmt, names: list[str]) -> _Variants:
    match node:
        case ast.Assign(targets=[ast.Tuple(elts=items) as target]):
            for other in _swaps(items):
                yield Kind.ORDER, f"{_with(target, elts=other)} = {_text(node.value)}"
        case ast.Assign(targets=[target], value=value) | ast.AugAssign(target=target, value=value):
            for sign in ("=", "+=", *(("-=", "*=", "/=") if type(node) is ast.AugAssign else ())):
                yield Kind.OPERATOR, f"{ast.unparse(target)} {sign} {_text(value)}"
            if isinstance(target, ast.Subscript):  # and wherever this statement reads it
                old, whole = ast.unparse(target), ast.unparse(node)
                others = (new for kind, new in _of_subscript(target, []) if kind is not Kind.EXTRA)
                for new in others:
                    yield from ((Kind.INDEX, whole.replace(old, new, n)) for n in (1, -1))
        case ast.Break() | ast.Continue():
            yield Kind.JUMP, "continue" if isinstance(node, ast.Break) else "break"
        case ast.Expr(value=ast.Call() as call):
            used = (part.id for part in ast.walk(call) if isinstance(part, ast.Name))
            yield from ((Kind.STEP, f"{n} = {_text(call)}") for n in used if n in names)
    if isinstance(node, ast.Assign | ast.AugAssign | ast.Expr | ast.Break | ast.Continue):
        yield Kind.STATEMENT, "pass"


def _of_block(block: list[ast.stmt]) -> Iterator[Edit]:
    if any(isinstance(node, ast.Global | ast.Nonlocal) for node in block):
        return
    for n, node in enumerate(block):
        before, after = block[:n], block[n + 1 :]
        if not isinstance(node, ast.For | ast.While | ast.If):
            continue
        for shorter, last in _without_last(node):
            yield Edit(Kind.INDENTATION, block, [*before, shorter, last, *after], last)
        first = node.body[0]
        if after:
            longer = _but(node, body=[*node.body, after[0]])
            yield Edit(Kind.INDENTATION, block, [*before, longer, *after[1:]], after[0])
        if node.body[1:] and not _leaves_loop(first):
            shorter = _but(node, body=node.body[1:])
            yield Edit(Kind.PLACE, block, [*before, first, shorter, *after], first)
        for moved in (each for each in before[-3:] if isinstance(each, ast.Assign)):
            longer, rest = _but(node, body=[moved, *node.body]), [s for s in before if s != moved]
            yield Edit(Kind.PLACE, block, [*rest, longer, *after], moved)
        if isinstance(node, ast.For) and isinstance(node.target, ast.Tuple):
            for names in _swaps(node.target.elts):
                swapped = _but(node, target=_but(node.target, elts=names))
                yield Edit(Kind.ORDER, node, [swapped], node.target)
    for n, (one, other) in enumerate(pairwise(block)):
        if not (_is_only_shown(one) or isinstance(other, ast.Return)):
            yield Edit(Kind.PLACE, block, [*block[:n], other, one, *block[n + 2 :]], one)


def _without_last(node: ast.For | ast.While | ast.If) -> Iterator[tuple[ast.stmt, ast.stmt]]:
    """The statement without the last line of its last block, and that line."""
    field = "orelse" if node.orelse else "body"
    *rest, last = getattr(node, field)
    if rest and not _leaves_loop(last):
        yield _but(node, **{field: rest}), last
    elif node.orelse and isinstance(last, ast.If):
        yield from ((_but(node, orelse=[*rest, short]), end) for short, end in _without_last(last))


def _returns(function: ast.FunctionDef) -> Iterator[Edit]:
    """For a function that can end without one."""
    for each in function.args.args if can_end_without_return(function) else ():
        longer = [*function.body, ast.Return(ast.Name(each.arg))]
        yield Edit(Kind.RETURN, function.body, longer, function)


def _updates(loop: ast.For | ast.While, names: list[str]) -> Iterator[Edit]:
    """A variable that the loop only reads moves on at the end of each turn."""
    used = {n.id: n for n in ast.walk(loop) if isinstance(n, ast.Name) and n.id in names}
    changing = _few(name for node in ast.walk(loop) if (name := bound_name(node)))
    for stale, fresh in product(used, changing):
        if stale not in changing:
            update = ast.parse(f"{stale} = {fresh}").body
            yield Edit(Kind.UPDATE, loop.body, [*loop.body, *update], used[stale])


def _grown(node: ast.AST) -> str | None:
    """The list that this adds to. NumPy would take for ever over one that holds itself."""
    match node:
        case ast.Call(func=ast.Attribute(value=ast.Name(id=name), attr="append" | "extend")):
            return name
    return None


def _is_value(node: ast.AST, parent: ast.AST | None) -> bool:
    """Whether any other expression could stand in its place."""
    if isinstance(node, ast.Tuple) and getattr(parent, "slice", None) is node:
        return False
    return (
        isinstance(node, ast.expr)
        and not isinstance(node, ast.Slice | ast.Starred)
        and type(getattr(node, "ctx", ast.Load())) is ast.Load
        and not (getattr(parent, "func", None) is node and isinstance(node, ast.Attribute))
    )


def _is_only_shown(node: ast.AST) -> bool:
    """A docstring, or a `print`."""
    return isinstance(node, ast.Expr) and (
        isinstance(node.value, ast.Constant) or name_called(node.value) == "print"
    )


def _leaves_loop(statement: ast.stmt) -> bool:
    return any(isinstance(node, ast.Break | ast.Continue) for node in ast.walk(statement))


def _few(values: Iterable[Any]) -> list[Any]:
    return [*dict.fromkeys(values)][:_MOST_NAMES]


def _plain(args: list[ast.expr]) -> list[tuple[int, ast.expr]]:
    return [(n, arg) for n, arg in enumerate(args[:4]) if not isinstance(arg, ast.Starred)]


def _swaps(items: list[Any]) -> list[list[Any]]:
    starts = range(len(items[:4]) - 1)
    return [[*items[:n], items[n + 1], items[n], *items[n + 2 :]] for n in starts]


def _fewer(items: list[Any]) -> list[list[Any]]:
    return [[*items[:n], *items[n + 1 :]] for n in range(len(items[:4]))]


def _but(node: Any, **changes: Any) -> Any:
    changed = copy(node)
    vars(changed).update(changes)
    return changed


def _with(node: ast.AST, **changes: Any) -> str:
    return ast.unparse(_but(node, **changes))


def _text(node: ast.AST) -> str:
    return node.id if isinstance(node, ast.Name) else f"({ast.unparse(node)})"


def _raw(text: str) -> ast.Name:
    return ast.Name(f"({text})")
