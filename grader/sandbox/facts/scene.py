"""The expression at which a learner's code failed, and what surrounds it."""

import ast
import re
import warnings
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from functools import cached_property, lru_cache
from itertools import islice
from types import TracebackType
from typing import Any

from grader.sandbox.facts.evaluation import UNKNOWN, ArrayEvaluator, is_module

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
Function = ast.FunctionDef | ast.AsyncFunctionDef
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_MAX_QUOTED = 50


@lru_cache(maxsize=32)
def parsed(text: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ast.Module([], [])


@lru_cache(maxsize=32)
def walked(node: ast.AST) -> tuple[ast.AST, ...]:
    """All its nodes. Walking takes longer than parsing, and each adviser looks at the same few."""
    return tuple(ast.walk(node))


def nearest(name: str, candidates: Iterable[object]) -> str | None:
    """The name that this may be a slip for. One of a letter or two is near all too many."""
    public = (c for c in islice(candidates, 5000) if type(c) is str and c != name)
    by_letters = {c.lower(): c for c in public if c[:1] != "_" or name[:1] == "_"}
    if len(name) < 3 or name.lower() in by_letters:
        return by_letters.get(name.lower())
    close = get_close_matches(name.lower()[:100], by_letters, 1, cutoff=0.75)
    return by_letters[close[0]] if close else None


def bindings(scope: ast.AST, name: str) -> list[ast.AST]:
    """Where this function or module gives the name a value."""
    return [node for node in within(scope) if bound_name(node) == name]


def within(scope: ast.AST) -> Iterator[ast.AST]:
    """Its nodes, without those inside the functions and classes that it defines."""
    nodes = list(ast.iter_child_nodes(scope))
    for node in nodes:
        yield node
        if not isinstance(node, (*FUNCTIONS, ast.ClassDef, ast.Lambda)):
            nodes += ast.iter_child_nodes(node)


def bound_name(node: ast.AST) -> str | None:
    match node:
        case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name):
            return name
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return name
        case ast.alias():
            return node.asname or node.name.partition(".")[0]
    return None


class Scene:
    """With no `entry`, the suite's own call or read failed, and there is no node."""

    def __init__(
        self, error: BaseException, message: str, entry: TracebackType | None, texts: dict[str, str]
    ) -> None:
        self.error, self.message, self.texts = error, message, texts
        self.frame = entry and entry.tb_frame
        self.is_direct = not (entry and entry.tb_next)
        """False if it was raised in a library's Python code, about that code's own values."""
        self.text = texts[entry.tb_frame.f_code.co_filename] if entry else ""
        self.tree = parsed(self.text)
        self.node = _node_at(entry, self.tree) if entry else None
        self._values = self.frame and ArrayEvaluator.from_frame(self.frame)

    @classmethod
    def at(cls, node: ast.AST, text: str) -> "Scene":
        """For questions about the source alone. The node is one of `parsed(text)`."""
        scene = cls(Exception(), "", None, {"": text})
        scene.text, scene.tree, scene.node = text, parsed(text), node
        return scene

    def said(self, pattern: str) -> re.Match[str] | None:
        return re.search(pattern, self.message)

    def value(self, node: ast.expr | None) -> Any:
        try:
            return self._values[node] if self._values and node else UNKNOWN
        except Exception:
            return UNKNOWN

    def code(self, node: ast.AST | None, otherwise: str = "a value here") -> str:
        """As the learner wrote it, in backticks."""
        text = node and ast.get_source_segment(self.text, node)
        return f"`{text}`" if text and len(text) <= _MAX_QUOTED and "\n" not in text else otherwise

    @cached_property
    def parents(self) -> dict[ast.AST, ast.AST]:
        return {child: node for node in ast.walk(self.tree) for child in ast.iter_child_nodes(node)}

    def around(self, node: ast.AST | None) -> Iterator[ast.AST]:
        while node in self.parents:
            yield (node := self.parents[node])

    @property
    def parent(self) -> ast.AST | None:
        return next(self.around(self.node), None)

    @property
    def function(self) -> Function | None:
        return next((node for node in self.around(self.node) if isinstance(node, FUNCTIONS)), None)

    def definitions(self, name: str) -> list[Function | ast.ClassDef]:
        """Of a function or class of this name, at any depth, in any of the learner's files."""
        trees = (parsed(text) for text in self.texts.values() if name in text)
        kinds = (*FUNCTIONS, ast.ClassDef)
        return [n for t in trees for n in ast.walk(t) if isinstance(n, kinds) and n.name == name]

    @property
    def iterated(self) -> ast.expr | None:
        """What a failed loop or unpacking ran over. Pythons differ in which node they blame."""
        match self.node, self.parent:
            case (ast.For(iter=source), _) | (_, ast.Assign(targets=[self.node], value=source)):
                return source
            case _, ast.For(iter=self.node) | ast.comprehension(iter=self.node):
                node = self.node
                return node if isinstance(node, ast.expr) and type(node) is not ast.Call else None
        if isinstance(self.node, _COMPREHENSIONS) and len(self.node.generators) == 1:
            return self.node.generators[0].iter
        return None

    @cached_property
    def operands(self) -> list[ast.expr]:
        match self.node:
            case ast.BinOp(left=left, right=right) | ast.AugAssign(target=left, value=right):
                return [left, right]
            case ast.Compare(left=left, comparators=others):
                return [left, *others]
            case ast.Subscript(value=whole, slice=index):
                stored = self.parent.value if isinstance(self.parent, ast.Assign) else None
                is_stored = stored and type(self.node.ctx) is ast.Store
                return [whole, index, stored] if stored and is_stored else [whole, index]
            case ast.UnaryOp(operand=operand) | ast.Attribute(value=operand):
                return [operand]
            case ast.Call(func=function, args=args, keywords=keywords):
                given = [*args, *(keyword.value for keyword in keywords)]
                if (
                    self.is_direct
                    and self.said("object is not callable")
                    and (self.value(function) is UNKNOWN or not callable(self.value(function)))
                ):
                    return [function]
                if isinstance(function, ast.Attribute) and not is_module(
                    self.value(function.value)
                ):
                    return [function.value, *given]
                return given
        return [self.iterated] if self.iterated else []

    @property
    def division_hint(self) -> str:
        """For a float where a whole number is needed, if a `/` here may have made it."""
        names = {n.id for n in ast.walk(self.node or self.tree) if isinstance(n, ast.Name)}
        sources = (self.parents[b] for n in names for b in bindings(self.function or self.tree, n))
        parts = (part for each in (self.node, *sources) if each for part in ast.walk(each))
        divides = any(isinstance(part, ast.Div) for part in parts)
        return ": `/` gives a float, and `//` does not" if divides else ""

    @property
    def values(self) -> list[Any]:
        return [*map(self.value, self.operands)]

    @property
    def called(self) -> str:
        """The last part of the name of the function whose call failed."""
        return name_called(self.node)


def name_called(node: ast.AST | None) -> str:
    match node:
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
            return name
    return ""


def _node_at(entry: TracebackType, tree: ast.Module) -> ast.AST | None:
    positions = entry.tb_frame.f_code.co_positions()
    line, end_line, column, end_column = next(islice(positions, entry.tb_lasti // 2, None))
    ending = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.expr | ast.stmt)
        and (node.end_lineno, node.end_col_offset) == (end_line, end_column)
    ]
    exact = [node for node in ending if (node.lineno, node.col_offset) == (line, column)]
    # In a chain of methods over several lines, Python's position starts at the method's name.
    chained = [node for node in ending if isinstance(node, ast.Call | ast.Attribute)]
    return exact[-1] if exact else chained[0] if len(chained) == 1 else None
