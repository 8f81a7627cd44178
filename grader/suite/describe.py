"""Values and calls as feedback shows them."""

import inspect
import json
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np

from grader.text import counted, shortened

_MOST_ENTRIES = 16
_INLINE_WIDTH = 28
_LINE_WIDTH = 160


def show(value: Any, depth: int = 0) -> str:
    """Like `repr`, but short, and with arrays as the nested lists that one would type."""
    if isinstance(value, np.ndarray):
        if value.size > _MOST_ENTRIES or value.size == 0:
            return f"<array of shape {value.shape}>"
        return show(value.tolist(), depth)
    if isinstance(value, np.generic):
        return show(value.item())
    if isinstance(value, float):
        return repr(float(f"{value:.6g}") + 0.0)  # adding turns -0.0 into 0.0
    if isinstance(value, str):
        return json.dumps(shortened(value, _LINE_WIDTH), ensure_ascii=False)
    if isinstance(value, list | tuple | set | dict):
        return shortened(_show_container(value, depth), _LINE_WIDTH)
    if isinstance(value, int) and value.bit_length() > 256:
        return "<a huge integer>"
    return shortened(repr(value[:_LINE_WIDTH] if isinstance(value, bytes) else value), _LINE_WIDTH)


def _show_container(value: Any, depth: int) -> str:
    if depth > 3:
        return "…"
    first = list(islice(value, _MOST_ENTRIES))
    parts = [show(item, depth + 1) for item in first]
    if isinstance(value, dict):
        parts = [
            f"{part}: {show(value[k], depth + 1)}" for part, k in zip(parts, first, strict=True)
        ]
    elif isinstance(value, set):
        parts.sort()
    body = ", ".join([*parts, "…"] if len(value) > _MOST_ENTRIES else parts)
    if isinstance(value, tuple):
        return f"({body},)" if len(value) == 1 else f"({body})"
    if isinstance(value, list):
        return f"[{body}]"
    return f"{{{body}}}" if value or isinstance(value, dict) else "set()"


def kind_of(value: Any) -> str:
    """Type first, then shape: "an array of shape (3, 1)", "a list of 2 items"."""
    if isinstance(value, np.ndarray):
        return f"an array of shape {value.shape}"
    if isinstance(value, list | tuple | set | dict):
        return f"a {type(value).__name__} of {counted(len(value), 'item')}"
    if isinstance(value, str):
        return f"the string {show(value)}"
    if isinstance(value, int | float | complex) and not isinstance(value, bool):
        return f"the number {show(value)}"
    return show(value)


def parameter_names(function: Any, count: int) -> list[str]:
    """The names of the first `count` positional arguments, as the reference spells them."""
    try:
        parameters = inspect.signature(function).parameters.values()
        names = [p.name for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD]
    except (TypeError, ValueError):
        names = []
    return (names + [f"argument{n + 1}" for n in range(len(names), count)])[:count]


def show_arguments(
    names: Sequence[str], args: Sequence[Any], kwargs: Mapping[str, Any]
) -> tuple[str, dict[str, str]]:
    """The text between a call's brackets, and the values of the arguments that it only names."""
    parts: list[str] = []
    named: dict[str, str] = {}
    for position, (name, value) in enumerate([*zip(names, args, strict=True), *kwargs.items()]):
        text = show(value)
        if len(text) > _INLINE_WIDTH or _holds_array(value):
            named |= show_named(name, value)
            text = name
        parts.append(text if position < len(args) else f"{name}={text}")
    return ", ".join(parts), named


def show_named(name: str, value: Any) -> dict[str, str]:
    """A short list of arrays is easier to read with each on a line of its own."""
    if isinstance(value, list | tuple) and _holds_array(value) and len(value) <= 4:
        return {f"{name}[{index}]": show(item) for index, item in enumerate(value)}
    return {name: show(value)}


def _holds_array(value: Any) -> bool:
    return isinstance(value, np.ndarray) or (
        isinstance(value, list | tuple) and any(isinstance(item, np.ndarray) for item in value)
    )
