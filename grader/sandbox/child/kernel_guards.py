"""Keeps the known tricks from passing a test cell. Code written to deceive can still find a way."""

import builtins
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from types import FrameType
from typing import Any

_RUNNING = (
    *("run_cell", "_run_cell", "run_cell_async", "run_ast_nodes", "run_code"),
    *("transform_cell", "transform_ast", "compile"),
)
_ASSERTING = ("numpy.testing", "pandas.testing", "nose.tools")
_UNNOTICED_CALLS = 10_000
_MOST_WATCHED_CALLS = 500_000
_ABSENT = object()


class Machinery:
    """What runs a cell and its assertions, as it was before any cell ran."""

    def __init__(self, shell: Any) -> None:
        owners: list[tuple[Any, tuple[str, ...]]]
        owners = [(owner, _RUNNING) for owner in (shell, *type(shell).__mro__[:-1])]
        owners.append((builtins, ("compile", "eval", "exec")))
        asserting = [sys.modules.get(name) for name in _ASSERTING]
        asserting.append(getattr(sys.modules.get("unittest"), "TestCase", None))
        for owner in filter(None, asserting):
            owners.append((owner, tuple(name for name in vars(owner) if "assert" in name)))
        self._attributes = [
            (owner, vars(owner), name, vars(owner).get(name, _ABSENT))
            for owner, names in owners
            for name in names
        ]
        manager = shell.input_transformer_manager
        lists = [(shell, "ast_transformers"), (shell, "input_transformers_post")]
        lists += [(manager, "cleanup_transforms"), (manager, "line_transforms")]
        self._lists = [(owner, name, list(getattr(owner, name))) for owner, name in lists]

    def restore(self, keep: Collection[str] | None) -> list[str]:
        """The names of what was replaced. All but `keep` is put back; with None, nothing is."""
        replaced = []
        for owner, namespace, name, original in self._attributes:
            if namespace.get(name, _ABSENT) is not original:
                replaced.append(name)
                if keep is not None and name not in keep:
                    delattr(owner, name) if original is _ABSENT else setattr(owner, name, original)
        for owner, name, original in self._lists:
            if getattr(owner, name) != original:
                replaced.append(name)
                if keep is not None and name not in keep:
                    getattr(owner, name)[:] = original
        return replaced


@dataclass
class Watched:
    wildcards: list[str] = field(default_factory=list)
    """The class of an object that passed a comparison by equalling everything."""
    slowed: bool = False
    """Whether there was so much to watch that a test of speed could notice."""


@contextmanager
def watching_equality(watched: Watched) -> Iterator[None]:
    calls = 0

    def watch(frame: FrameType, event: str, result: object) -> None:
        nonlocal calls
        calls += 1
        if calls > _MOST_WATCHED_CALLS:  # so that it can't make a cell run out of time
            sys.setprofile(None)
        elif event == "return" and type(result) is bool and (name := _wildcard(frame, result)):
            watched.wildcards.append(name)
            sys.setprofile(None)

    sys.setprofile(watch)
    try:
        yield
    finally:
        sys.setprofile(None)
        watched.slowed = calls > _UNNOTICED_CALLS


def _wildcard(frame: FrameType, result: bool) -> str | None:
    with suppress(Exception):
        code, local = frame.f_code, frame.f_locals
        values = [local[name] for name in code.co_varnames[: code.co_argcount]]
        if code.co_flags & 0x04:  # it takes *args
            values += local[code.co_varnames[code.co_argcount + code.co_kwonlyargcount]]
        own, other = values[:2]
        method = getattr(type(own), "__eq__" if result else "__ne__")
        is_comparison = method.__code__ is code and type(other) is not type(own)
        if is_comparison and method(own, object()) is result:
            return type(own).__name__
    return None
