"""Stand-ins for the learner's functions and objects, under the `learner` fixture's strict rules."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import partial
from inspect import signature
from typing import Any, NoReturn, Protocol

import numpy as np

from grader.remote.calls import Call, Origin, Transcript
from grader.remote.classes import RemoteClass
from grader.remote.display import show
from grader.remote.errors import failure_of
from grader.remote.failure import Failure
from grader.sandbox.protocol import ARITHMETIC, OPERATORS, REFLECTED
from grader.sandbox.wire import SCALARS, value_type

NO_DATA: Any = object()
QUESTIONS = {
    *(f"__{side}{name}__" for name in (*ARITHMETIC, "divmod") for side in ("", "r")),
    *("__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__", "__contains__"),
}
"""The operators that hand an object a value, which it could answer so as to pass any check."""
_PROBES = ("_pytest", "_ipython", "_repr_", "__array", "__cuda", "__pandas", "__test__")
_UNSHOWN = {"__setattr__", "__delattr__", "__bool__", "__dir__", "parameters", "take"}
_NEED_DATA = {"__str__", "__repr__", "__format__", "__len__", "__int__", "__float__", "__index__"}
"""Python takes no stand-in from these."""
_USED_UP = ("Generator", "StringIO", "BytesIO")


class Rules(Enum):
    STRICT = "the learner fixture's"
    PLAIN = "plain Python's"
    DATA = "plain Python's, for an object that came where the reference gives data"


class Peer(Protocol):
    """What a stand-in needs of its session."""

    transcript: Transcript

    def request(self, operation: str, *args: Any, rules: Rules = Rules.STRICT) -> Any: ...

    def data_in(self, value: "RemoteValue") -> Any: ...

    def stand_in(self, remote: "Remote") -> Any: ...

    def write_through(self, owner: object, name: str, value: object) -> None: ...

    def garbled(self) -> NoReturn: ...


@dataclass(eq=False)
class Remote:
    """What is known of an object in the learner's process."""

    peer: Peer
    reference: tuple[Any, ...]
    """How that process knows it."""
    kind: RemoteClass | None
    """None for a class or a method."""
    rules: Rules
    local_class: type | None = None
    """The nearest of its classes that exists here too."""
    hash: int | None = None
    origin: Origin = field(default_factory=Origin)

    def __str__(self) -> str:
        name = self.kind.name if self.kind else "function"
        if name in ("function", "method") and self.origin.name:
            return self.origin.name
        return f"{'an' if name[:1].lower() in 'aeiou' else 'a'} {name} object"


def remote_of(value: object) -> Remote | None:
    is_remote = issubclass(type(value), (RemoteValue, RemoteType))  # `isinstance` can be fooled
    return value._remote_ if is_remote else None  # type: ignore[attr-defined]


def is_probe(name: str) -> bool:
    """NumPy, pytest and others look for protocols by these names."""
    return name.startswith(_PROBES) or name in ("pytestmark", "_is_coroutine_marker")


class RemoteType(type):
    """Of the classes that stand for the learner's."""


class RemoteValue:
    __slots__ = ("__weakref__", "_remote_")
    _remote_: Remote

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return self._remote_.local_class or type(self)

    def __setattr__(self, name: str, value: Any) -> None:
        assign(self, name, value)

    def __delattr__(self, name: str) -> None:
        operate(self, "__delattr__", name)


class StandIn(RemoteValue):
    """Passes calls, attributes, `len`, `str`, indexing and iteration on to the real thing.

    Operators are not passed on: an object could answer `==`, `<`, `in` or `-` to pass any check.
    They work on its data, if it is a kind of list, dict, number or array.
    """

    __slots__ = ()

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        """Fails the check if the call changes an argument: use `observe` where it may."""
        call = Call(self._remote_.origin, args, kwargs)
        expect_unchanged(call, perform(self, call, watch=True))
        return call.result

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or is_probe(name):
            raise AttributeError(name)
        return attribute(self, name)

    def __repr__(self) -> str:
        return str(self._remote_)

    def __hash__(self) -> int:
        return object.__hash__(self)

    def __deepcopy__(self, memo: object) -> "StandIn":
        return self

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.asarray(plain(self), dtype)

    def __len__(self) -> int:
        return operate(self, "__len__")  # type: ignore[no-any-return]

    def __str__(self) -> str:
        return operate(self, "__str__")  # type: ignore[no-any-return]

    def __getitem__(self, key: Any) -> Any:
        return operate(self, "__getitem__", key)

    def __setitem__(self, key: Any, value: Any) -> None:
        operate(self, "__setitem__", key, value)

    def __iter__(self) -> Iterator[Any]:
        return operate(self, "__iter__")  # type: ignore[no-any-return]

    def __next__(self) -> Any:
        return operate(self, "__next__")


def on_data(name: str) -> Callable[..., Any]:
    """A special method that works here, on the object's data."""

    def method(self: RemoteValue, *others: Any) -> Any:
        if name in REFLECTED:
            return OPERATORS[REFLECTED[name]](*others, plain(self))
        return OPERATORS[name](plain(self), *others)

    return method


for _name in (*QUESTIONS, "__bool__", "__abs__", "__neg__", "__float__", "__int__", "__round__"):
    setattr(StandIn, _name, on_data(_name))


def as_data(value: Any) -> Any:
    """The data in a stand-in that has any. Else the value itself."""
    remote = remote_of(value)
    data = remote.peer.data_in(value) if remote and remote.kind else NO_DATA
    return value if data is NO_DATA else data


def plain(value: RemoteValue) -> Any:
    if remote_of(data := as_data(value)):
        raise Failure(
            f"Expected plain data (numbers, strings, lists, dicts or arrays), but got {show(data)}."
        )
    return data


def operate(owner: Any, name: str, *others: Any) -> Any:
    """Apply one of Python's operators, or a function such as `len`, in the learner's process."""
    remote = owner._remote_
    request = (REFLECTED[name], *others, owner) if name in REFLECTED else (name, owner, *others)
    if name in _UNSHOWN:
        return remote.peer.request(*request, rules=remote.rules)
    value = _recorded(remote, Call(replace(remote.origin, name=name), others, {}), request)
    return as_data(value) if name in _NEED_DATA else value


def attribute(owner: Any, name: str, known: Any = None) -> Any:
    """`known` is its stand-in, where that is at hand."""
    remote: Remote = owner._remote_
    peer, own = remote.peer, remote.origin
    origin = Origin(name, own.made_by, partial(_member, own, name))
    if own.made_by:
        origin.assigned, origin.history = own.assigned, own.history
    elif own.name:
        origin.prefix = f"{own.prefix}{own.name}."
    if found := remote_of(known):
        found.origin = origin
        return known
    if remote.kind and name in remote.kind.methods and name not in own.assigned:
        method = Remote(peer, (*remote.reference, name), None, remote.rules, origin=origin)
        return peer.stand_in(method)
    value = _recorded(remote, Call(origin, (), {}, is_read=True), ("__getattr__", owner, name))
    if remote.rules is Rules.STRICT:
        peer.write_through(owner, name, value)
    return value


def _recorded(remote: Remote, call: Call, request: tuple[Any, ...]) -> Any:
    transcript = remote.peer.transcript
    try:
        call.result = remote.peer.request(*request, rules=remote.rules)
    except Exception as error:
        if (failure := failure_of(error)) and failure.frames:
            transcript.last_call = call
        raise
    if (found := remote_of(call.result)) and not (found.origin.name or found.origin.made_by):
        found.origin = call.origin if call.is_read else Origin(made_by=call)
    transcript.recent.append(call)
    return call.result


def _member(origin: Origin, name: str) -> Any:
    member = getattr(origin.counterpart(), name, None)
    if origin.made_by:  # the reference has no such object, but its class names the arguments
        return partial(member, None) if callable(member) else None
    return member


def assign(owner: Any, name: str, value: Any) -> None:
    operate(owner, "__setattr__", name, value)
    owner._remote_.origin.assigned[name] = value


def perform(function: Any, call: Call, *, watch: bool = False, rules: Rules = Rules.STRICT) -> Any:
    """Make the call. With `watch`, gives the arguments that it changed, by position."""
    peer, origin = function._remote_.peer, call.origin
    transcript = peer.transcript
    transcript.last_call, transcript.last_error = call, None
    call.function, call.passed = function, call.args
    if origin.made_by and not origin.name.startswith("__"):
        origin.history.append(call)
    pairs, changed = tuple(call.kwargs.items()), {}
    watch = watch and not SCALARS.issuperset(map(type, (*call.args, *call.kwargs.values())))
    try:
        result = peer.request("call", function, call.args, pairs, watch, rules=rules)
    finally:
        call.printed, transcript.last_call = transcript.last_printed, call
    if watch:
        try:
            result, changes = result if type(result) is tuple else ()
            changed = {range(len(call.args) + len(pairs))[n]: now for n, now in changes}
        except (TypeError, ValueError, IndexError):
            peer.garbled()
    if (found := remote_of(result)) and not (found.origin.name or found.origin.made_by):
        found.origin = Origin(made_by=call, counterpart=origin.counterpart)
    call.result = result
    transcript.recent.append(call)
    return changed


def parameter_names(call: Call) -> list[str]:
    """The names of its positional arguments, as the reference spells them."""
    try:
        parameters = signature(call.origin.counterpart()).parameters.values()
        names = [p.name for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD]
    except (TypeError, ValueError):
        names = []
    count = len(call.args)
    return (names + [f"argument{n + 1}" for n in range(len(names), count)])[:count]


def expect_unchanged(call: Call, changed: dict[int, Any]) -> None:
    for position, now in changed.items():
        if not ((row := value_type(type(now))) and row.tag in _USED_UP):
            name = [*parameter_names(call), *call.kwargs][position]
            raise Failure(
                f"After the call, {name} is {show(now)}.",
                f"Your code changes its argument {name}: work on a copy, or build a new value.",
                symptom=[name, now],
            )
