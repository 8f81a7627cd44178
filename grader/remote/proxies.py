"""Stand-ins that behave as in plain Python, for tests that import the learner's module.

Each class of the learner's gets a class here with the same name, bases and special methods. But an
object is never asked whether it equals a value of the suite's, and one that came where the
reference gives data is asked nothing at all: its data answers for it.
"""

import inspect
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import repeat
from typing import Any

from grader.remote.calls import Call
from grader.remote.classes import RemoteClass
from grader.remote.display import show
from grader.remote.failure import Failure
from grader.remote.standins import (
    QUESTIONS,
    Remote,
    RemoteType,
    RemoteValue,
    Rules,
    StandIn,
    as_data,
    assign,
    attribute,
    is_probe,
    on_data,
    operate,
    perform,
    plain,
    remote_of,
)
from grader.sandbox.protocol import OPERATORS, REFLECTED
from grader.sandbox.wire import SCALARS

NEEDS_INSIDE = "which works only in the learner's process: set `inside = true` for this exercise"
_ON_EVERY_OBJECT = ("__bool__", "__repr__", "__str__", "__format__", "__dir__", "__copy__")
_DATA = ("int", "float", "complex", "str", "bytes", "list", "tuple", "ndarray")
_BATCH = 1000
_IN_PLACE = {"add", "append", "clear", "discard", "extend", "insert", "remove", "reverse", "update"}
_NOT_FORWARDED = ("__getattr__", "__setattr__", "__delattr__", "__hash__", "__eq__", "__ne__")


def _call(self: Any, /, *args: Any, **kwargs: Any) -> Any:
    remote = self._remote_
    if remote.rules is Rules.DATA and (args or kwargs):
        return plain(self)(*args, **kwargs)
    call = Call(remote.origin, args, kwargs)
    perform(self, call, rules=remote.rules)
    return call.result


def _change(owner: Any, name: str, /, *args: Any, **kwargs: Any) -> None:
    """Its data is a copy, so a change goes to the object too, which must do just the same."""
    wanted, method = plain(owner), attribute(owner, name)
    getattr(wanted, name)(*args, **kwargs)
    perform(method, Call(method._remote_.origin, args, kwargs), rules=Rules.DATA)
    with suppress(ValueError):  # arrays within it have no truth value
        if plain(owner) != wanted:
            raise Failure(f"`{name}` does not change {owner._remote_} as it would a plain one.")


class Proxy(RemoteValue):
    __slots__ = ()

    def __getattr__(self, name: str) -> Any:
        if is_probe(name):
            raise AttributeError(name)
        if self._remote_.rules is Rules.DATA and not remote_of(data := as_data(self)):
            if name in _IN_PLACE and type(data) in (list, dict, set) and hasattr(data, name):
                return partial(_change, self, name)
            with suppress(AttributeError):
                return getattr(data, name)
        return attribute(self, name)

    def __eq__(self, other: object) -> Any:
        return _equality(self, "__eq__", other)

    def __ne__(self, other: object) -> Any:
        return _equality(self, "__ne__", other)

    def __hash__(self) -> int:
        remote = self._remote_
        return hash(remote.reference) if remote.hash is None else remote.hash

    def __deepcopy__(self, memo: object) -> Any:
        return operate(self, "__deepcopy__")

    @property
    def __dict__(self) -> Any:  # type: ignore[override]
        return attribute(self, "__dict__")

    @property
    def __signature__(self) -> inspect.Signature:
        kinds: Any = type(inspect.Parameter.KEYWORD_ONLY)
        return inspect.Signature(
            [
                inspect.Parameter(name, kinds(kind), default=(*default, inspect.Parameter.empty)[0])
                for name, kind, default in operate(self, "parameters")
            ]
        )


def _equality(self: Proxy, name: str, other: Any) -> Any:
    theirs = remote_of(other)
    if theirs and self._remote_.rules is theirs.rules is Rules.PLAIN:
        with suppress(ConnectionError):
            return operate(self, name, other)
    with suppress(ConnectionError):
        if not remote_of(data := as_data(self)):
            return OPERATORS[name](data, other)
        if _claims_to_equal(self, other) and name == "__ne__":
            raise Failure(f"Your `__eq__` says that {self._remote_} equals {show(other)}.")
    return NotImplemented


def _claims_to_equal(self: Proxy, other: Any) -> bool:
    """A claim to equal a value of the suite's can fail a check, but never pass one."""
    kind, parts = self._remote_.kind, other if type(other) in (tuple, list) else [other]
    is_asked = (
        kind and kind.is_own and "__eq__" in kind.special and self._remote_.rules is Rules.PLAIN
    )
    is_plain = SCALARS.issuperset(map(type, parts))
    return bool(is_asked and is_plain) and operate(self, "__eq__", other) is True


def _special_method(name: str) -> Callable[..., Any]:
    def method(self: Proxy, *others: Any) -> Any:
        if name in ("__enter__", "__exit__"):  # a traceback is of no use over there
            return attribute(self, name)(*others[:2], *[None] * (len(others) == 3))
        if name == "__iter__" and self._remote_.rules is Rules.DATA:
            return _in_batches(operate(self, name))
        is_question = name in QUESTIONS or name.replace("__i", "__") in QUESTIONS
        if not (is_question and self._remote_.rules is Rules.DATA):
            return operate(self, name, *others)
        if name == "__contains__" and remote_of(as_data(self)):
            return any(item == others[0] for item in iter(self))
        return on_data(name)(self, *others)

    return method


def _in_batches(items: Any) -> Iterator[Any]:
    """A generator may stand where the reference gives a list, however long that is."""
    yield from map(next, repeat(items, _BATCH))
    while batch := operate(items, "take", _BATCH):
        yield from batch


def _torch_function(cls: type, function: Any, types: Any, args: Any = (), kwargs: Any = ()) -> Any:
    def local(value: Any) -> Any:
        return type(value)(map(local, value)) if type(value) in (list, tuple) else as_data(value)

    return function(
        *local(args), **{name: local(value) for name, value in dict(kwargs or ()).items()}
    )


_SPECIAL: dict[str, Any] = {
    name: _special_method(name)
    for name in (*OPERATORS, *REFLECTED, "__enter__", "__exit__")
    if name not in (*_NOT_FORWARDED, "__deepcopy__")
} | {"__call__": _call, "__array__": StandIn.__array__}
for _name in _ON_EVERY_OBJECT:
    setattr(Proxy, _name, _SPECIAL[_name])


class _Docstring:
    def __get__(self, instance: Any, owner: Any) -> Any:
        return attribute(owner if instance is None else instance, "__doc__")


class Method(Proxy):
    __slots__ = ()
    __doc__ = _Docstring()
    __call__ = _call


class Mirror(RemoteType):
    """The class of each class that stands for one of the learner's."""

    def __new__(cls, name: str, *definition: Any, **options: Any) -> "Mirror":
        raise Failure(f"The suite's {name} is a subclass of the learner's class, {NEEDS_INSIDE}.")

    @property
    def _remote_(cls) -> Remote:
        return vars(cls)["_mirrors_"]  # type: ignore[no-any-return]

    __call__ = _call
    __setattr__ = assign

    def __getattr__(cls, name: str) -> Any:
        if is_probe(name) or (name.startswith("__") and name not in ("__members__", "__slots__")):
            raise AttributeError(name)
        return attribute(cls, name)

    def __delattr__(cls, name: str) -> None:
        operate(cls, "__delattr__", name)

    def __instancecheck__(cls, value: Any) -> bool:
        if isinstance(value, tuple) and not remote_of(value) and hasattr(value, "_fields"):
            return cls._remote_.peer.request("isinstance", value, cls) is True
        return type.__subclasscheck__(cls, type(value))

    def __bool__(cls) -> bool:
        return True

    # For an Enum.

    def __iter__(cls) -> Any:
        return operate(cls, "__iter__")

    def __len__(cls) -> Any:
        return operate(cls, "__len__")

    def __getitem__(cls, key: Any) -> Any:
        return operate(cls, "__getitem__", key)


def mirror(kind: RemoteClass, remote: Remote, bases: Iterable[type]) -> Any:
    """`bases` stand for those of the learner's class, nearest first."""
    members: dict[str, Any] = {"__module__": kind.module, "__qualname__": kind.qualname}
    members |= {"_mirrors_": remote, "__doc__": _Docstring(), "__slots__": ()}
    if kind.is_exception:
        members["__str__"] = lambda error: vars(error).get("_message_", "")
    else:
        members |= {name: _SPECIAL[name] for name in kind.special & _SPECIAL.keys()}
        members["__hash__"] = Proxy.__hash__ if "__hash__" in kind.special else None
        if any(base.module in ("builtins", "numpy") and base.name in _DATA for base in kind.bases):
            members["__array__"] = _SPECIAL["__array__"]
        if any((base.module, base.name) == ("torch", "Tensor") for base in (kind, *kind.bases)):
            members["__torch_function__"] = classmethod(_torch_function)
    nearest: list[type] = []
    for base in (*bases, Exception if kind.is_exception else Proxy):
        if not any(issubclass(other, base) for other in nearest) and (
            base is not Exception or not nearest
        ):
            nearest.append(base)
    try:
        return type.__new__(Mirror, kind.name, tuple(nearest), members)
    except TypeError:  # two built-in bases that don't fit together here
        return type.__new__(Mirror, kind.name, (nearest[0],), members)
