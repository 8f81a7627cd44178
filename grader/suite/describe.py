"""Kinds of value, and calls, as feedback words them."""

from typing import Any

import numpy as np

from grader.remote.calls import Call
from grader.remote.display import show
from grader.remote.standins import parameter_names, remote_of
from grader.text import counted, shortened

_INLINE_WIDTH = 28
_MOST_EARLIER_CALLS = 6
_MOST_LINKS = 4
_SIGNS = {
    "add": "+",
    "sub": "-",
    "mul": "*",
    "matmul": "@",
    "truediv": "/",
    "floordiv": "//",
    "mod": "%",
    "pow": "**",
    "and": "&",
    "or": "|",
    "xor": "^",
    "lshift": "<<",
    "rshift": ">>",
    "eq": "==",
    "ne": "!=",
    "lt": "<",
    "le": "<=",
    "gt": ">",
    "ge": ">=",
}
_OPERATORS = {
    **{f"__r{name}__": f"({{1}} {sign} {{0}})" for name, sign in _SIGNS.items()},
    **{f"__i{name}__": f"({{0}} {sign}= {{1}})" for name, sign in _SIGNS.items()},
    **{f"__{name}__": f"({{0}} {sign} {{1}})" for name, sign in _SIGNS.items()},
    "__getitem__": "{0}[{1}]",
    "__contains__": "({1} in {0})",
    "__neg__": "-{0}",
}


def kind_of(value: Any) -> str:
    """Type first, then shape: "an array of shape (3, 1)", "a list of 2 items"."""
    if remote_of(value):
        return show(value)
    if isinstance(value, np.ndarray):
        return f"an array of shape {value.shape}"
    if isinstance(value, list | tuple | set | frozenset | dict):
        return f"a {type(value).__name__} of {counted(len(value), 'item')}"
    if isinstance(value, str):
        return f"the string {show(value)}"
    if isinstance(value, int | float | complex | np.number) and not isinstance(value, bool):
        return f"the number {show(value)}"
    return show(value)


def describe_call(call: Call) -> str:
    """The call, what went before it on the same object, and then its larger arguments."""
    text, named = _with_owner(call, _MOST_LINKS)
    lines = [f"  {name} = {value}" for name, value in named.items()]
    history = call.origin.history
    if before := [each for each in history[-_MOST_EARLIER_CALLS - 2 :] if each is not call]:
        shown = [_alone(each, 1)[0] for each in before[-_MOST_EARLIER_CALLS:]]
        more = ["…"] if len(before) > _MOST_EARLIER_CALLS else []
        lines.insert(0, f"  after {', '.join(more + shown)} on the same object")
    return "\n".join([f"{text}   {call.note}".rstrip(), *lines])


def _with_owner(call: Call, links: int) -> tuple[str, dict[str, str]]:
    origin = call.origin
    earlier: dict[str, str] = {}
    owner = "…" if origin.made_by else ""
    if origin.made_by and links:
        owner, earlier = _with_owner(origin.made_by, links - 1)
    for name, value in origin.assigned.items():
        earlier |= _named(f"(assigned) {name}", value)
    if origin.name.startswith("__") and not call.is_read:
        arguments, named = _arguments(call, links)
        plain = f"{origin.name.strip('_')}({{0}}{', {1}' * bool(arguments)})"
        form = _OPERATORS.get(origin.name, plain)
        return form.format(owner or "…", arguments), earlier | named
    text, named = _alone(call, links)
    return owner + "." * bool(owner and origin.name) + text, earlier | named


def _alone(call: Call, links: int) -> tuple[str, dict[str, str]]:
    arguments, named = _arguments(call, links)
    return call.origin.prefix + call.origin.name + ("" if call.is_read else f"({arguments})"), named


def _arguments(call: Call, links: int) -> tuple[str, dict[str, str]]:
    """The text between a call's brackets, and the values of the arguments that it only names."""
    parts: list[str] = []
    named: dict[str, str] = {}
    for position, value in enumerate([*call.args, *call.kwargs.values()]):
        text, key = show(value), [*[""] * len(call.args), *call.kwargs][position]
        if (remote := remote_of(value)) and remote.origin.made_by and not remote.origin.name:
            text = (
                shortened(_with_owner(remote.origin.made_by, links - 1)[0], 80) if links else text
            )
        elif callable(value) and not remote:
            text = getattr(value, "__name__", "a function")
        elif len(text) > _INLINE_WIDTH or _holds_array(value):
            text = key or parameter_names(call)[position]
            named |= _named(text, value)
        parts.append(f"{key}={text}" if key else text)
    return ", ".join(parts), named


def _named(name: str, value: Any) -> dict[str, str]:
    """A short list of arrays is easier to read with each on a line of its own."""
    if type(value) in (list, tuple) and _holds_array(value) and len(value) <= 4:
        return {f"{name}[{index}]": show(item) for index, item in enumerate(value)}
    return {name: show(value)}


def _holds_array(value: Any) -> bool:
    return np.ndarray in map(type, value if type(value) in (list, tuple) else [value])
