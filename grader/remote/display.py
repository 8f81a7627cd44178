"""Values as feedback shows them."""

import json
from itertools import islice
from typing import Any

import numpy as np

from grader.sandbox.wire import value_type
from grader.text import shortened

_MOST_ENTRIES = 16
_LINE_WIDTH = 160
_BRACKETS: dict[type, str] = {list: "[{}]", tuple: "({})", dict: "{{{}}}", set: "{{{}}}"}


def show(value: Any, depth: int = 0) -> str:
    """Like `repr`, but short, and with arrays as the nested lists that one would type."""
    kind = type(value)
    if hasattr(kind, "_remote_"):  # asking it would run the learner's code
        return str(value._remote_)
    if isinstance(value, np.ndarray):
        if value.size > _MOST_ENTRIES or value.size == 0:
            return f"<array of shape {value.shape}>"
        return show(value.tolist(), depth)
    if isinstance(value, np.generic) and not isinstance(value.item(), np.generic):
        return str(value) if value.dtype.kind in "Mm" else show(value.item())
    if isinstance(value, float):
        return repr(float(f"{value:.6g}") + 0.0)  # adding turns -0.0 into 0.0
    if isinstance(value, str):
        return json.dumps(shortened(value, _LINE_WIDTH), ensure_ascii=False)
    if isinstance(value, int) and value.bit_length() > 256:
        return "<a huge integer>"
    row = value_type(kind)
    if isinstance(value, list | tuple | set | frozenset | dict) or (row and row.tag == "deque"):
        return shortened(_show_container(value, depth), _LINE_WIDTH)
    text = row.show(value) if row else repr(value[:_LINE_WIDTH] if kind is bytes else value)
    return shortened(" ".join(text.split()), _LINE_WIDTH)


def _show_container(value: Any, depth: int) -> str:
    if depth > 3:
        return "…"
    kind, first = type(value), list(islice(value, _MOST_ENTRIES))
    parts = [show(item, depth + 1) for item in first]
    if isinstance(value, dict):
        pairs = zip(parts, value.values(), strict=False)
        parts = [f"{key}: {show(item, depth + 1)}" for key, item in pairs]
    elif isinstance(value, set | frozenset):
        parts.sort()
    elif fields := getattr(value, "_fields", None):
        return f"{kind.__name__}({', '.join(map('{}={}'.format, fields, parts))})"
    body = ", ".join([*parts, "…"] if len(value) > _MOST_ENTRIES else parts)
    if kind not in _BRACKETS or (kind is set and not value):
        inner = f"{{{body}}}" if isinstance(value, dict | set | frozenset) else f"[{body}]"
        return f"{kind.__name__}({inner if value else ''})"
    return _BRACKETS[kind].format(f"{body}," if kind is tuple and len(value) == 1 else body)
