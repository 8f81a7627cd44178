"""Numbers the objects that stay in this process, and stands in for those that stay in the suite's.

What `refer` gives is read by `remote.objects`, and `resolve` reads what that writes.
"""

import itertools
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import reduce
from types import FunctionType, ModuleType
from typing import Any

from grader.sandbox.protocol import SPECIAL_METHODS
from grader.sandbox.tracebacks import message_of
from grader.sandbox.wire import SCALARS, as_data

_ERROR_FIELDS = ("filename", "filename2", "name", "value")


class SuiteFunction:
    """A function of the suite's, which runs on the trusted side."""

    def __init__(self, call: Callable[..., Any], name: str) -> None:
        self._call, self.__name__, self.__qualname__ = call, name, name

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._call(self, args, tuple(kwargs.items()))

    def __repr__(self) -> str:
        return f"<function {self.__name__}>"

    def __deepcopy__(self, memo: object) -> "SuiteFunction":
        return self


SuiteFunction.__name__ = "function"  # as the learner's errors call it


class Objects:
    def __init__(
        self,
        introduce: Callable[[Any], None],
        call_suite: Callable[..., Any],
        import_module: Callable[[str], ModuleType],
        prefix: str,
    ) -> None:
        self._introduce, self._call_suite, self._import = introduce, call_suite, import_module
        self._prefix = prefix
        self._fresh = itertools.count()
        self._classes: dict[int, type] = {}
        self._objects: dict[int, Any] = {}
        self._numbers: dict[int, int] = {}
        self._copies: dict[int, Any] = {}
        """Of the suite's objects, by the suite's numbers."""
        self._originals: dict[int, int] = {}

    def keep_only(self, lasting: Collection[int]) -> None:
        """Let go of all objects but those with these ids."""
        for key in self._numbers.keys() - lasting:
            if self._numbers[key] in self._objects:  # else it is a class
                del self._objects[self._numbers.pop(key)]

    def refer(self, value: Any) -> tuple[Any, ...]:
        kind = type(value)
        if id(value) in self._originals:
            return "suite", self._originals[id(value)]
        if issubclass(kind, type):
            return "class", self._class_number(value)
        if id(value) not in self._numbers:
            number = self._numbers[id(value)] = next(self._fresh)
            self._objects[number] = value
        numbers = self._numbers[id(value)], self._class_number(kind)
        if issubclass(kind, BaseException):
            fields = {name: getattr(value, name, None) for name in _ERROR_FIELDS} | vars(value)
            known = tuple((name, field) for name, field in fields.items() if field is not None)
            return "error", *numbers, message_of(value), value.args, known
        if isinstance(kind.__hash__, FunctionType):  # a set of these is rebuilt without asking
            with suppress(Exception):
                return "object", *numbers, hash(value)
        elif isinstance(value, int | float | str | bytes | tuple):
            with suppress(Exception):
                return "object", *numbers, _hashed_as(value)
        return "object", *numbers

    def resolve(self, *parts: Any) -> Any:
        match parts:
            case "object", number:
                return self._objects[number]
            case "object", number, method:
                return getattr(self._objects[number], method, None)
            case "class", number:
                return self._classes[number]
            case "name", module, name:
                return reduce(getattr, name.split(".") if name else (), self._import(module))
            case "function", number, name:
                return self._copy(number, lambda: SuiteFunction(self._call_suite, name))
            case "error", number, kind, args:
                return self._copy(number, lambda: _error(kind, args))
            case "instance", number, kind, attributes:
                instance = self._copy(number, lambda: object.__new__(kind))
                object.__setattr__(instance, "__dict__", attributes)
                return instance
        raise ValueError(parts)

    def _copy(self, number: int, make: Callable[[], Any]) -> Any:
        if number not in self._copies:
            made = self._copies[number] = make()
            self._originals[id(made)] = number
        return self._copies[number]

    def _class_number(self, kind: type) -> int:
        if id(kind) not in self._numbers:
            bases = [self._class_number(base) for base in kind.__mro__[1:-1]]
            number = self._numbers[id(kind)] = next(self._fresh)
            self._classes[number] = kind
            members = {n: m for base in reversed(kind.__mro__[:-1]) for n, m in vars(base).items()}
            members["__hash__"] = kind.__hash__  # also where it is `object`'s
            special = [name for name in SPECIAL_METHODS & members.keys() if members[name]]
            module = str(kind.__module__)
            is_own = module.startswith(f"{self._prefix}.")
            # A method that is known to be one is called in one round trip, not two.
            methods = [n for n, m in members.items() if is_own and type(m) is FunctionType]
            names = [module.removeprefix(f"{self._prefix}."), kind.__qualname__, is_own]
            self._introduce({"remote": ["new class", number, *names, bases, special, methods]})
        return self._numbers[id(kind)]


def _hashed_as(value: Any) -> Any:
    """A kind of string must hash as the string does over there, where the hash seed differs."""
    hashed, data = hash(value), as_data(value)
    return data if _is_flat(data) else hashed


def _is_flat(data: Any) -> bool:
    return all(map(_is_flat, data)) if type(data) is tuple else type(data) in (*SCALARS, bytes)


def _error(kind: type[BaseException], args: tuple[Any, ...]) -> BaseException:
    try:
        return kind(*args)
    except TypeError:  # its constructor takes other arguments than it keeps
        return kind.__new__(kind, *args)
