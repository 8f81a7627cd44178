"""Finds and describes the values of a failed line's expressions, running none of their own code."""

import ast
import inspect
import operator
from collections.abc import Callable
from types import GetSetDescriptorType, MemberDescriptorType, ModuleType
from typing import Any

import numpy as np
from pure_eval import CannotEval, Evaluator

UNKNOWN: Any = object()
"""The value of an expression that can't be had safely."""

_MAX_ENTRIES = 250_000
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.MatMult: operator.matmul,
    ast.USub: operator.neg,
}
_FUNCTIONS = (np.dot, np.array, np.asarray, np.zeros, np.ones, np.eye, np.transpose, np.reshape)
_REDUCTIONS = (np.sum, np.max, np.min, np.mean)
_METHODS = {"dot", "flatten", "ravel", "reshape", "transpose", "squeeze", "copy"}
_KINDS = {
    "NoneType": "None",
    "str": "a string",
    "int": "a whole number",
    "int64": "a whole number",
    "float": "a float",
    "float64": "a float",
    "bool": "True or False",
    "ndarray": "an array",
    "type": "a class",
    "bytes": "bytes",
    **dict.fromkeys(("function", "method", "builtin_function_or_method"), "a function"),
    **dict.fromkeys(("ufunc", "_ArrayFunctionDispatcher"), "a function"),
    "cython_function_or_method": "a function",
    **{name: f"a {name}" for name in ("list", "tuple", "dict", "set", "range", "module")},
    "generator": "a generator",
}


class ArrayEvaluator(Evaluator):
    """pure_eval knows Python's own types. This adds arithmetic on plain NumPy arrays."""

    def __getitem__(self, node: ast.expr) -> Any:
        match node:
            case ast.Attribute(attr="T" | "shape" | "size" | "ndim") if is_array(self[node.value]):
                return getattr(self[node.value], node.attr)
        try:
            return super().__getitem__(node)
        except CannotEval:
            # Kept, or each level of a long expression would work out all those below it again.
            value = self._cache[node] = self._with_arrays(node)
            return value

    def _with_arrays(self, node: ast.expr) -> Any:
        match node:
            case ast.BinOp() if type(node.op) in _OPERATORS:
                return _OPERATORS[type(node.op)](self._plain(node.left), self._plain(node.right))
            case ast.UnaryOp() if type(node.op) in _OPERATORS:
                return _OPERATORS[type(node.op)](self._plain(node.operand))
            case ast.Slice():
                return slice(*(p and self._plain(p) for p in (node.lower, node.upper, node.step)))
            case ast.Subscript() if is_a(self[node.value], list, tuple, np.ndarray):
                return self[node.value][self._plain(node.slice)]
            case ast.Call(func=ast.Name(id="len"), args=[array]) if self[node.func] is len:
                return len(self._plain(array))
            case ast.Call():
                return self._call(node)
        raise CannotEval

    def _call(self, node: ast.Call) -> Any:
        args = [*map(self._plain, node.args)]
        named = {str(keyword.arg): self._plain(keyword.value) for keyword in node.keywords}
        # Any other argument could be `out`, which the call would write to.
        if not named.keys() <= {"axis", "keepdims"} or len(args) > 2:
            raise CannotEval
        if isinstance(node.func, ast.Attribute) and is_array(self[node.func.value]):
            name = node.func.attr
            if name not in _METHODS | {"sum", "max", "min", "mean"} or (name == "dot" and args[1:]):
                raise CannotEval
            return getattr(self._plain(node.func.value), name)(*args, **named)
        function = self[node.func]
        is_ufunc = type(function) is np.ufunc and vars(np).get(function.__name__) is function
        is_listed = any(function is each for each in (*_FUNCTIONS, *_REDUCTIONS))
        if not (is_listed or (is_ufunc and len(args) == function.nin)):
            raise CannotEval
        return function(*args, **named)

    def _plain(self, node: ast.expr) -> Any:
        if not _is_plain(value := self[node]):
            raise CannotEval
        return value


def _is_plain(value: Any, depth: int = 2) -> bool:
    if is_array(value):
        return bool(value.dtype.kind in "biufc" and value.size <= _MAX_ENTRIES)
    if is_a(value, list, tuple):
        return depth > 0 and len(value) < 100 and all(_is_plain(v, depth - 1) for v in value)
    if is_a(value, slice):
        return _is_plain((value.start, value.stop, value.step))
    return value is None or is_number(value)


def is_a(value: Any, *kinds: type) -> bool:
    """Exactly. `isinstance` would ask the object, and a subclass may run code of its own."""
    return any(type(value) is kind for kind in kinds)


def is_array(value: Any) -> bool:
    return type(value) is np.ndarray


def is_whole(value: Any) -> bool:
    return is_a(value, int, np.int64, np.int32)


def is_number(value: Any) -> bool:
    return is_whole(value) or is_a(value, float, bool, np.float64, np.float32, np.bool_)


def is_function(value: Any) -> bool:
    return kind(value) == "a function"


def is_module(value: Any) -> bool:
    return issubclass(type(value), ModuleType)


def class_name(value: Any) -> str:
    return str(vars(type)["__name__"].__get__(type(value)))


def attributes(value: Any) -> dict[str, Any]:
    """What `dir` would list, without asking the object."""
    found: dict[str, Any] = {}
    kind = value if issubclass(type(value), type) else type(value)
    for base in reversed(vars(type)["__mro__"].__get__(kind)):
        found |= vars(type)["__dict__"].__get__(base)
    slot = inspect.getattr_static(value, "__dict__", None)
    if kind is not value and is_a(slot, GetSetDescriptorType, MemberDescriptorType):
        found |= slot.__get__(value)
    return found


def kind_named(name: str) -> str:
    """For a class as an error's message names it: "a string" for `str`."""
    name = name.rpartition(".")[2]
    return _KINDS.get(name) or f"{'an' if name[:1] in 'AEIOUaeiou' else 'a'} {name} object"


def kind(value: Any) -> str:
    return kind_named(class_name(value))


def described(value: Any) -> str:
    """Completes a sentence that starts with the expression: "has shape (3, 2)"."""
    if is_array(value):
        return f"has shape {value.shape}"
    if is_a(value, list, tuple, set, dict):
        return f"is {kind(value)} of {len(value):,} item{'s' * (len(value) != 1)}"
    if is_a(value, str):
        return f"is the string {value[:40]!r}{'…' * (len(value) > 40)}"
    if is_number(value) and abs(value) < 1e15:
        return f"is {value}" if is_whole(value) or is_a(value, bool) else f"is {float(value):.6}"
    return f"is {kind(value)}"


def outline(value: Any) -> str:
    """What two programs with one mistake have in common, though their random draws differ."""
    if is_number(value):
        return str(int(value)) if abs(value) < 1e15 and value == int(value) else "a number"
    return "?" if value is UNKNOWN else described(value)
