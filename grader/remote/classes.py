"""What is known of a class in the learner's process, and which class here stands for it."""

import builtins
import sys
import types
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from grader.sandbox.protocol import SPECIAL_METHODS
from grader.sandbox.values import checked
from grader.text import one_line

MAX_CLASSES = 5000
# A test runner takes some of its own exceptions for a skip, or for no failure at all.
_NEVER_LOCAL = {"unittest", "doctest", "bdb", "abc", "typing", "pytest", "_pytest", "grader"}
_UNNAMED = {kind.__name__: kind for kind in vars(types).values() if isinstance(kind, type)}


@dataclass(frozen=True, eq=False)
class RemoteClass:
    number: int
    module: str
    qualname: str
    is_own: bool
    """Whether the learner's modules, or the provided ones, define it."""
    bases: tuple["RemoteClass", ...]
    """All of them, nearest first."""
    special: frozenset[str]
    methods: frozenset[str]

    @property
    def name(self) -> str:
        return self.qualname.rpartition(".")[2]

    @cached_property
    def is_exception(self) -> bool:
        return any((k.module, k.name) == ("builtins", "BaseException") for k in (self, *self.bases))

    def local(self, packages: Collection[str], provided: Collection[str]) -> type | None:
        """The very same class in this process, if it is imported here. Nothing is imported."""
        top = self.module.partition(".")[0]
        is_library = top in sys.stdlib_module_names or top == "numpy" or top in packages
        if not (self.module in provided if self.is_own else is_library) or top in _NEVER_LOCAL:
            return None
        found: Any = sys.modules.get(self.module)
        if found is builtins and self.qualname in _UNNAMED:
            return _UNNAMED[self.qualname]
        for name in self.qualname.split("."):
            found = getattr(found, "__dict__", {}).get(name)
        is_right = isinstance(found, type) and found.__module__ == self.module
        return found if is_right else None


def read_class(known: Mapping[int, RemoteClass], *parts: Any) -> RemoteClass:
    """From the parts that `child.objects` sends. Raises on any others."""
    checked(parts, lambda _: [*map(type, parts)] == [int, str, str, bool, list, list, list])
    number, module, qualname, is_own, bases, special, methods = parts
    checked(number, lambda _: number not in known and len(known) < MAX_CLASSES and len(bases) < 64)
    return RemoteClass(
        number,
        one_line(module[:200]),
        one_line(qualname[-200:]),
        is_own,
        tuple(known[base] for base in bases),
        frozenset(SPECIAL_METHODS.intersection(special)),
        frozenset(methods),
    )
