"""Stand-ins for the learner's module, functions and objects. Only plain data comes back."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from grader.suite.calls import Call, Origin
from grader.suite.comparison import difference
from grader.suite.describe import kind_of, show
from grader.suite.failure import Failure

if TYPE_CHECKING:
    from grader.suite.session import Session


@dataclass(frozen=True)
class Observed:
    """All that a call did."""

    result: Any
    args: tuple[Any, ...]
    """The arguments as the call left them."""
    kwargs: dict[str, Any]
    printed: str
    warnings: list[Warning]


class StandIn:
    """Passes calls, attributes, `len`, `str`, indexing and iteration on to the real thing.

    Operators are not passed on: an object could answer `==`, `<`, `in` or `-` to pass any check.
    """

    _session: "Session"
    _number: int
    _type_name: str
    _origin: Origin

    def __init__(self, session: "Session", number: int, type_name: str) -> None:
        vars(self).update(_session=session, _number=number, _type_name=type_name, _origin=Origin())

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        """Fails the check if the call changes an argument: use `observe` where it may."""
        call = Call(self, args, kwargs)
        expect_same_arguments(call, perform(call, watch=True))
        return call.result

    def __getattr__(self, name: str) -> Any:
        if name.startswith(("__", "_pytest")):  # NumPy and pytest probe for protocols
            raise AttributeError(name)
        return self._attribute(name)

    def __setattr__(self, name: str, value: Any) -> None:
        self._session.request("set", self, name, value)
        self._origin.assigned[name] = value

    def __repr__(self) -> str:
        return f"a {self._type_name} object"

    def __eq__(self, other: object) -> NoReturn:
        self._not_plain()

    def __bool__(self) -> NoReturn:
        self._not_plain()

    def __array__(self, *args: object, **kwargs: object) -> NoReturn:
        self._not_plain()

    __hash__ = object.__hash__

    def __len__(self) -> int:
        return self._special("__len__")  # type: ignore[no-any-return]

    def __str__(self) -> str:
        return self._special("__str__")  # type: ignore[no-any-return]

    def __getitem__(self, key: Any) -> Any:
        return self._special("__getitem__", key)

    def __iter__(self) -> Iterator[Any]:
        return self._special("__iter__")  # type: ignore[no-any-return]

    def __next__(self) -> Any:
        return self._special("__next__")

    def _attribute(self, name: str) -> Any:
        value = self._session.request("get", self, name)
        if isinstance(value, StandIn):
            own = self._origin
            method = getattr(own.twin, name, None)
            twin = partial(method, None) if callable(method) else None
            vars(value)["_origin"] = Origin(name, own.made_by, twin, own.assigned, own.history)
        return value

    def _special(self, name: str, *args: Any) -> Any:
        try:
            method = self._attribute(name)
        except AttributeError:
            raise TypeError(f"{self!r} has no {name}") from None
        shown = self._session.last_call  # feedback shows the call that the suite wrote
        try:
            return method(*args)
        finally:
            self._session.last_call = shown

    def _not_plain(self) -> NoReturn:
        raise Failure(
            f"Expected plain data (numbers, strings, lists, dicts or arrays), but got {self!r}."
        )


class ModuleStandIn:
    """The `learner` fixture."""

    def __init__(self, session: "Session", reference: object) -> None:
        self._session = session
        self._reference = reference

    def __getattr__(self, name: str) -> Any:
        if name.startswith(("__", "_pytest")):
            raise AttributeError(name)
        module, functions = self._session.module()
        try:
            value = functions[name] if name in functions else module._attribute(name)
        except AttributeError:
            raise self._missing(name, functions) from None
        twin = getattr(self._reference, name, None)
        if isinstance(twin, type) and issubclass(twin, Exception) and not isinstance(value, type):
            self._session.last_call = None
            raise Failure(f"{name} should be an exception class, as in `class {name}(Exception):`.")
        if isinstance(value, StandIn):
            value = StandIn(self._session, value._number, value._type_name)
            vars(value)["_origin"] = Origin(name, twin=twin)
        elif callable(twin) and not callable(value):
            raise Failure(f"{name} should be a function or class, but is {kind_of(value)}.")
        return value

    def _missing(self, name: str, functions: dict[str, Any]) -> Failure:
        from difflib import get_close_matches

        self._session.last_call = None
        program = self._session.program
        chunks = program.modules[program.name]
        file = chunks[0].file if len(chunks) == 1 else "The notebook"
        names = [found for found in list(functions)[:500] if isinstance(found, str)]
        close = get_close_matches(name, [found[:100] for found in names], 1, cutoff=0.75)
        advice = f"It defines {close[0]}: is that a misspelling?" if close else ""
        return Failure(
            f"{file} does not define {name}. {advice}".strip(), symptom=("missing", name)
        )


def refer(value: object) -> int:
    if not isinstance(value, StandIn):
        raise TypeError(f"only plain data can be passed to the learner, not {type(value).__name__}")
    return value._number


def perform(call: Call, *, watch: bool) -> Observed:
    function, session = call.function, call.function._session
    session.last_call = call
    if function._origin.made_by and not function._origin.name.startswith("__"):
        function._origin.history.append(call)
    match session.request("call", function, call.args, call.kwargs, watch):
        case [result, None] if not watch:
            args, kwargs = call.args, call.kwargs
        case [result, [tuple(args), dict(kwargs)]] if len(args) == len(call.args):
            pass
        case _:
            session.garbled()
    if isinstance(result, StandIn):
        vars(result)["_origin"] = Origin(made_by=call, twin=function._origin.twin)
    call.result = result
    return Observed(result, args, kwargs, session.last_printed, session.last_warnings)


def expect_same_arguments(call: Call, after: Observed) -> None:
    pairs = [*zip(after.args, call.args, strict=True)]
    pairs += [(after.kwargs.get(name), value) for name, value in call.kwargs.items()]
    for position, (now, before) in enumerate(pairs):
        if not isinstance(before, StandIn) and difference(now, before, 0.0):
            name = [*call.names, *call.kwargs][position]
            raise Failure(
                f"After the call, {name} is {show(now)}.",
                f"Your code changes its argument {name}: work on a copy, or build a new value.",
                symptom=[name, now],
            )


def observe(function: StandIn, /, *args: Any, **kwargs: Any) -> Observed:
    """Call the learner's function, and see its prints, warnings and changes to its arguments."""
    return perform(Call(function, args, kwargs), watch=True)


def special(owner: StandIn, name: str, /, *args: Any) -> Any:
    """Call a special method of the learner's object, as in `special(a, "__add__", b)`."""
    if not isinstance(owner, StandIn):
        raise Failure(f"Expected an object with {name}, but got {kind_of(owner)}.")
    return owner._attribute(name)(*args)


def repeat(function: StandIn, /, *args: Any, times: int) -> Any:
    """The results of many calls with the same arguments, in one round trip.

    Arrays of one shape come stacked in one array, and anything else in a list.
    """
    session = function._session
    session.last_call = Call(function, args, {})
    results = session.request("repeat", function, args, times)
    is_sized = isinstance(results, list) or (isinstance(results, np.ndarray) and results.ndim)
    if not is_sized or len(results) != times:
        session.garbled()
    return results
