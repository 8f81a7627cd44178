"""Explains an exception from the values of the line that raised it, in the learner's process.

None of the learner's code runs, and none of their objects changes. A cause says only what the
values and the source show, and has no sizes in it, so that it is the same in every check.
"""

import ast
import dis
import warnings
from collections.abc import Callable
from itertools import islice
from types import TracebackType

import numpy as np

from grader.sandbox.facts import arrays, calls, containers, names, nothing, operations, syntax
from grader.sandbox.facts.evaluation import (
    UNKNOWN,
    described,
    is_a,
    is_function,
    is_module,
    is_whole,
    outline,
)
from grader.sandbox.facts.scene import Scene
from grader.sandbox.protocol import Facts

_Kinds = type[BaseException] | tuple[type[BaseException], ...]
_RULES: list[tuple[_Kinds, Callable[[Scene], str | None]]] = [
    (SyntaxError, syntax.unreadable_line),
    (BaseException, calls.stopped_in_debugger),
    (NameError, names.undefined_name),
    (ImportError, names.failed_import),
    (RecursionError, calls.endless_recursion),
    ((TypeError, ValueError, AttributeError), nothing.used_none),
    (AttributeError, names.missing_attribute),
    (TypeError, calls.not_callable),
    ((TypeError, ValueError), arrays.misuse),
    (ValueError, arrays.misfit),
    (TypeError, calls.wrong_arguments),
    (IndexError, containers.bad_index),
    (KeyError, containers.missing_key),
    (TypeError, containers.wrong_container),
    ((TypeError, ValueError, RuntimeError), containers.bad_loop),
    (TypeError, operations.mixed_types),
    (ValueError, operations.wrong_value),
    (ZeroDivisionError, operations.zero_divisor),
    (OverflowError, operations.overflow),
    (FileNotFoundError, operations.missing_file),
]
"""The first that has something to say is used."""
_RAISE = dis.opmap["RAISE_VARARGS"]
_MOST_SHOWN = 4


def gather(error: BaseException, message: str, texts: dict[str, str]) -> Facts:
    """`texts` has the learner's source, by file."""
    entry, own = error.__traceback__, None
    while entry:
        own = entry if entry.tb_frame.f_code.co_filename in texts else own
        entry = entry.tb_next
    if (own and _is_deliberate(own)) or isinstance(error, MemoryError | StopIteration):
        return Facts()
    try:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            scene = Scene(error, message, own, texts)
            said = (rule(scene) for kinds, rule in _RULES if isinstance(error, kinds))
            cause = next(filter(None, said), "")
            cause = cause if cause.startswith("np.") else cause[:1].upper() + cause[1:]
            return Facts(cause, _seen(scene), _signature(scene))
    except Exception:  # the exception itself must still be reported
        return Facts()


def _is_deliberate(entry: TracebackType) -> bool:
    """A `raise` or `assert` of the code's own, which right code has too."""
    return entry.tb_frame.f_code.co_code[entry.tb_lasti] == _RAISE


def _seen(scene: Scene) -> str:
    nodes = [*scene.operands]
    for node in ast.walk(scene.node) if isinstance(scene.node, ast.expr) else ():
        indexes = ast.walk(node.slice) if isinstance(node, ast.Subscript) else ()
        nodes += [n for n in indexes if isinstance(n, ast.Name) and is_whole(scene.value(n))]
    parts = {}
    for node in nodes:
        code, value = scene.code(node, ""), scene.value(node)
        is_literal = not any(isinstance(part, ast.Name) for part in ast.walk(node))
        is_code = is_module(value) or is_function(value)
        if code and not (is_literal or is_code or value is UNKNOWN or is_a(value, slice)):
            parts[code] = described(value)
            if is_a(value, dict) and isinstance(scene.error, KeyError) and value:
                keys = [repr(key)[:30] for key in islice(value, 6) if is_a(key, str, int)]
                more = ", …" * (len(keys) < len(value))
                parts[code] = f"has the keys {', '.join(keys)}{more}" if keys else parts[code]
            elif is_a(value, str) and isinstance(scene.error, IndexError):
                parts[code] = f"has length {len(value):,}"
            elif is_a(value, tuple) and len(value) <= 4 and all(map(is_whole, value)):
                parts[code] = f"is {(*map(int, value),)}"
            elif is_a(value, list, tuple) and value and all(is_a(v, np.ndarray) for v in value[:5]):
                shapes = ", ".join(str(item.shape) for item in value[:5])
                parts[code] += f", with shapes {shapes}{', …' * (len(value) > 5)}"
    shown = "; ".join(f"{code} {says}" for code, says in islice(parts.items(), _MOST_SHOWN))
    return shown and f"Here {shown}."


def _signature(scene: Scene) -> str:
    # `@` and np.dot word one failure differently.
    failure = "product" if arrays.is_product(scene) else scene.message[:200]
    return "; ".join([failure, *map(outline, scene.values[:_MOST_SHOWN])])
