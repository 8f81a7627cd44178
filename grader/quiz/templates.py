"""Jinja formulas and templates, which drills and marked questions fill with random numbers."""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from random import Random
from typing import TYPE_CHECKING, Any

from grader.errors import CourseError

if TYPE_CHECKING:
    from jinja2 import Environment, Template

_FUNCTIONS = (math.exp, math.log, math.sqrt, math.tanh, abs, max, min, round)


def draw_values(formulas: Mapping[str, str], rng: Random, where: str) -> dict[str, Any]:
    """The values in order, together with the functions that draw."""
    names: dict[str, Any] = {
        "integer": rng.randint,
        "decimal": lambda low, high, places=1: round(rng.uniform(low, high), places),
        "choice": lambda *options: rng.choice(options),
    }
    for name, formula in formulas.items():
        with blaming(f"{where}, values, {name}"):
            names[name] = evaluate(formula, names)
    return names


@contextmanager
def blaming(where: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # an author's formula can raise anything
        raise CourseError(f"{where}: {error}: mend the formula") from None


def shown(value: object) -> object:
    """Hides the noise in 0.1 + 0.2, and the sign of -0.0."""
    return f"{value + 0.0:.6g}" if isinstance(value, float) else value


def rounded_to(tolerance: float, value: float) -> str:
    """With only as many decimals as the tolerance asks for."""
    places = max(0, math.ceil(-math.log10(2 * tolerance) - 1e-9))
    return f"{round(value, places) + 0.0:.{places}f}"


def filled(template: str, names: Mapping[str, Any]) -> str:
    text = _template(template).render(names).strip()
    for name in re.findall(r"(?<![_^])\{(\w+)\}", text):
        if name in names:
            raise ValueError(f"{{{name}}} is not filled in without two braces on each side")
    return text


def evaluate(formula: str, names: Mapping[str, Any]) -> Any:
    value = _expression(formula)(names)
    str(value)  # a misspelt name raises only once it is used
    return value


def names_in(template: str) -> set[str]:
    from jinja2.nodes import Name

    return {node.name for node in _jinja().parse(template).find_all(Name)}


def _signed(value: float) -> str:
    return f"({shown(value)})" if value < 0 else str(shown(value))


@cache
def _expression(formula: str) -> Callable[[Mapping[str, Any]], Any]:
    return _jinja().compile_expression(formula, undefined_to_none=False)


@cache
def _template(text: str) -> "Template":
    return _jinja().from_string(text)


@cache
def _jinja() -> "Environment":
    from jinja2 import StrictUndefined  # slow to import
    from jinja2.sandbox import SandboxedEnvironment

    environment = SandboxedEnvironment(undefined=StrictUndefined, finalize=shown)
    environment.globals.update({function.__name__: function for function in _FUNCTIONS})
    environment.filters["signed"] = _signed
    return environment
