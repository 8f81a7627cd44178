"""Works out a typed sum such as `5*4+5`, without running it as Python."""

import ast
import math
import operator
import re
from collections.abc import Callable

from grader.course.answers import read_number
from grader.text import shortened

_LONGEST = 200
_OPERATORS: dict[type, Callable[..., float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
}
_FUNCTIONS = {function.__name__: function for function in (math.sqrt, math.exp, math.tanh)}
_SIGNS = str.maketrans({"×": "*", "·": "*", "÷": "/", "−": "-", "^": "**", "²": "**2"})
_NUMBER = re.compile(r"[.,]?\d[\d.,]*(e[+-]?\d+)?")


def calculate(typed: str) -> float:
    """Raises `ValueError`, with the cause."""
    if len(typed) > _LONGEST:
        raise ValueError(f"a sum may have {_LONGEST} characters at most")
    text = re.sub(r"x(?!p)", "*", typed.strip().lower().translate(_SIGNS))
    if not re.search(r"[(√*/]|[\d ][+-]", text):
        return read_number(typed)
    text = _NUMBER.sub(lambda number: repr(read_number(number[0])), text)
    text = re.sub(r"√\s*([\d.]+)", r"sqrt(\1)", text).replace("√", "sqrt")
    text = re.sub(r"(?<=[\d)])\s*\(", "*(", text)
    try:
        value = _value(ast.parse(text, mode="eval").body)
    except ZeroDivisionError:
        raise ValueError(f"{shortened(typed, 40)} divides by zero") from None
    except (SyntaxError, ValueError, OverflowError, MemoryError):
        value = math.nan
    if not math.isfinite(value):
        raise ValueError(f"{shortened(typed, 40)} is no sum that can be worked out")
    return value


def _value(node: ast.expr) -> float:
    match node:
        case ast.Constant(float(number)):
            return number
        case ast.Name("e"):
            return math.e
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)](_value(left), _value(right))
        case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)](_value(operand))
        case ast.Call(ast.Name(name), [argument], []) if name in _FUNCTIONS:
            return _FUNCTIONS[name](_value(argument))
    raise ValueError
