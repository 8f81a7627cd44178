"""Gives each object of the learner's its stand-in, and numbers those of the suite's that cross.

What `refer` gives is read by `child.objects`, and `resolve` reads what that writes.
"""

import sys
from collections.abc import Collection
from enum import Enum
from functools import reduce
from types import ModuleType
from typing import Any

import numpy as np

from grader.remote import errors
from grader.remote.classes import RemoteClass, read_class
from grader.remote.failure import Failure
from grader.remote.proxies import NEEDS_INSIDE, Method, Proxy, mirror
from grader.remote.standins import Peer, Remote, RemoteValue, Rules, StandIn, remote_of
from grader.sandbox.values import checked
from grader.sandbox.wire import SCALARS, value_type

_DATA = (int, float, complex, str, bytes, list, tuple, dict, set, frozenset, np.ndarray)
_KINDS_OF = {base: type(base.__name__, (base,), {}) for base in (int, float, str)}
"""For a StrEnum's member where the solution gives a string: `join` and `json` take no stand-in."""


class Objects:
    """For one session, until its process is lost."""

    def __init__(
        self,
        peer: Peer,
        classes: dict[int, RemoteClass],
        packages: Collection[str],
        provided: Collection[str],
    ) -> None:
        self.rules = Rules.STRICT
        """For the stand-ins in the message that is being read."""
        self.arrivals = 0
        self._peer, self._classes = peer, classes
        self._packages, self._provided = {name.partition(".")[0] for name in packages}, provided
        self._stand_ins: dict[tuple[int, Rules], Any] = {}
        self._copies: dict[int, tuple[object, int]] = {}
        """Exceptions and kinds of scalar that were rebuilt here, and go back as the originals."""
        self._ours: dict[int, Any] = {}
        self._our_numbers: dict[int, int] = {}

    def forget(self) -> None:
        """All but the classes."""
        self._stand_ins = {k: v for k, v in self._stand_ins.items() if k[0] in self._classes}
        self._copies.clear()

    def is_ours(self, value: object) -> bool:
        """Whether it is one that the suite has passed."""
        return id(value) in self._our_numbers

    def stand_in(self, remote: Remote) -> Any:
        kind: Any = StandIn
        if remote.rules is not Rules.STRICT:
            kind = self._mirror(remote.kind, Rules.PLAIN) if remote.kind else Method
        made = object.__new__(kind if issubclass(kind, RemoteValue) else Proxy)
        object.__setattr__(made, "_remote_", remote)
        return made

    def refer(self, value: Any) -> tuple[Any, ...]:
        kind = type(value)
        if remote := remote_of(value):
            if remote.peer is not self._peer:
                raise Failure("The suite kept an object from another run: make it anew each time.")
            return remote.reference
        if id(value) in self._copies:
            return "object", self._copies[id(value)][1]
        if name := self._importable_name(value):
            return "name", *name
        number = self._our_numbers.setdefault(id(value), len(self._ours))
        self._ours[number] = value
        if isinstance(value, BaseException):
            return "error", number, next(filter(self._importable_name, kind.__mro__)), value.args
        if kind.__module__ in self._provided and hasattr(value, "__dict__"):
            return "instance", number, kind, vars(value)
        if isinstance(value, type) and issubclass(value, BaseException):
            return self.refer(next(filter(self._importable_name, value.__mro__)))
        if callable(value):
            called = getattr(value, "__name__", "")
            return "function", number, called if isinstance(called, str) else ""
        raise Failure(f"The suite passes a {kind.__name__} object, {NEEDS_INSIDE}.")

    def resolve(self, what: str, number: int, *parts: Any) -> Any:
        checked(number, lambda _: type(number) is int and type(what) is str)
        if what == "new class":
            self._classes[number] = read_class(self._classes, number, *parts)
            return None
        if what == "suite":
            return self._ours[number]
        if what == "class":
            return self._class(self._classes[number])
        kind, *details = self._classes[parts[0]], *parts[1:]
        checked(number, lambda _: number not in self._classes)
        if what == "error":
            return self._error(number, checked(kind, lambda _: kind.is_exception), *details)
        self.arrivals += 1
        base = type(details[0]) if details and self.rules is Rules.DATA else None
        is_scalar = base in _KINDS_OF and base in map(self._local, kind.bases)
        if base and is_scalar and (number, self.rules) not in self._stand_ins:
            copy = self._stand_ins[number, self.rules] = _KINDS_OF[base](details[0])
            self._copies[id(copy)] = copy, number
        if (number, self.rules) not in self._stand_ins:
            local = next(filter(None, map(self._local, (kind, *kind.bases))), None)
            if self.rules is Rules.STRICT and local and not issubclass(local, _DATA):
                local = None
            remote = Remote(self._peer, ("object", number), kind, self.rules, local)
            self._stand_ins[number, self.rules] = self.stand_in(remote)
        found = self._stand_ins[number, self.rules]
        if details and remote_of(found):
            found._remote_.hash = hash(checked(details[0], lambda key: not remote_of(key)))
        return found

    def provided_class(self, kind: RemoteClass) -> type | None:
        """Its class here, if a provided module defines it."""
        local = self._local(kind) if kind.is_own else None
        return None if local is None or issubclass(local, (*_DATA, Enum)) else local

    def _local(self, kind: RemoteClass) -> type | None:
        return kind.local(self._packages, self._provided)

    def _class(self, kind: RemoteClass) -> Any:
        local = self._local(kind)
        is_data = local in (*SCALARS, bytes) or (local and value_type(local, self._packages))
        if kind.is_exception or is_data:
            return local if is_data else self._exception_class(kind)
        self.arrivals += 1
        if self.rules is not Rules.STRICT:
            return self._mirror(kind, self.rules)
        remote = Remote(self._peer, ("class", kind.number), None, self.rules)
        return self._stand_ins.setdefault((kind.number, self.rules), self.stand_in(remote))

    def _exception_class(self, kind: RemoteClass) -> Any:
        local = self._local(kind)
        is_real = local and issubclass(local, BaseException)
        return local if is_real else self._mirror(kind, Rules.PLAIN)

    def _mirror(self, kind: RemoteClass, rules: Rules) -> Any:
        if (kind.number, rules) not in self._stand_ins:
            if kind.is_exception:
                bases = [self._exception_class(base) for base in kind.bases if base.is_exception]
            else:
                bases = [self._mirror(base, Rules.PLAIN) for base in kind.bases if base.is_own]
            remote = Remote(self._peer, ("class", kind.number), None, rules)
            self._stand_ins[kind.number, rules] = mirror(kind, remote, bases)
        return self._stand_ins[kind.number, rules]

    def _error(self, number: int, kind: RemoteClass, message: Any, args: Any, fields: Any) -> Any:
        checked(args, lambda _: (type(message), type(args), type(fields)) == (str, tuple, tuple))
        if (number, Rules.PLAIN) not in self._stand_ins:
            error = errors.rebuilt(self._exception_class(kind), args, fields)
            if remote_of(type(error)):
                vars(error)["_message_"] = message
            self._stand_ins[number, Rules.PLAIN] = error
            self._copies[id(error)] = error, number
        return self._stand_ins[number, Rules.PLAIN]

    def _importable_name(self, value: Any) -> tuple[str, str] | None:
        """A library's function runs in the learner's process, where it can do no harm."""
        name: Any
        if isinstance(value, ModuleType):
            module, name = value.__name__, ""
        elif isinstance(value, Enum):
            module, name = type(value).__module__, f"{type(value).__qualname__}.{value.name}"
        elif isinstance(value, np.ufunc):
            module, name = getattr(value, "__module__", "numpy"), value.__name__
        else:
            owner = getattr(value, "__objclass__", value)  # `str.upper` has no module of its own
            module, name = getattr(owner, "__module__", ""), getattr(value, "__qualname__", None)
        if not (isinstance(module, str) and isinstance(name, str)):
            return None
        top = module.partition(".")[0]
        is_library = top in sys.stdlib_module_names or top == "numpy" or top in self._packages
        if not (is_library or module in self._provided):
            return None
        start: Any = sys.modules.get(module)
        found = reduce(
            lambda at, part: getattr(at, part, None), filter(None, name.split(".")), start
        )
        return (module, name) if found is value else None
