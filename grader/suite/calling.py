"""The learner's module as the `learner` fixture gives it, and ways to call what is in it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from types import SimpleNamespace
from typing import Any

import numpy as np

from grader.remote.calls import Call, Origin
from grader.remote.failure import Failure
from grader.remote.session import Program, Session
from grader.remote.standins import assign, attribute, is_probe, perform, remote_of
from grader.suite.describe import kind_of


@dataclass(frozen=True)
class Observed:
    """All that a call did."""

    result: Any
    args: tuple[Any, ...]
    """The arguments as the call left them."""
    kwargs: dict[str, Any]
    printed: str
    warnings: list[Warning]


class ModuleStandIn:
    """The `learner` fixture. `reference` gives the reference solution's module."""

    _session: Session
    _reference: Callable[[], object]

    def __init__(self, session: Session, reference: Callable[[], object] = lambda: None) -> None:
        vars(self).update(_session=session, _reference=reference)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or is_probe(name):
            raise AttributeError(name)
        session = self._session
        module, functions = session.module()
        try:
            value = functions[name] if name in functions else attribute(module, name)
        except AttributeError:
            session.transcript.last_call = None
            raise missing(session.program, name, functions) from None
        ours = getattr(self._reference(), name, None)
        if isinstance(ours, type) and issubclass(ours, Exception) and not isinstance(value, type):
            session.transcript.last_call = None
            raise Failure(f"{name} should be an exception class, as in `class {name}(Exception):`.")
        if remote := remote_of(value):
            remote.origin = Origin(name, counterpart=lambda: ours)
        elif callable(ours) and not callable(value):
            raise Failure(f"{name} should be a function or class, but is {kind_of(value)}.")
        return value

    def __setattr__(self, name: str, value: Any) -> None:
        module, functions = self._session.module()
        assign(module, name, value)
        functions.pop(name, None)

    def __delattr__(self, name: str) -> None:
        module, functions = self._session.module()
        delattr(module, name)
        functions.pop(name, None)


def missing(program: Program, name: str, defined: Iterable[object], module: str = "") -> Failure:
    chunks = program.modules[module or program.name]
    file = chunks[0].file if len(chunks) == 1 else "The notebook"
    names = [found[:100] for found in list(defined)[:500] if isinstance(found, str)]
    close = get_close_matches(name, names, 1, cutoff=0.75)
    advice = f"It defines {close[0]}: is that a misspelling?" if close else ""
    return Failure(f"{file} does not define {name}. {advice}".strip(), symptom=("missing", name))


def new_call(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Call:
    if not (remote := remote_of(function)):
        raise Failure(f"Expected a function, but got {kind_of(function)}.")
    return Call(remote.origin, args, kwargs)


def observe(function: Any, /, *args: Any, **kwargs: Any) -> Observed:
    """Call the learner's function, and see its prints, warnings and changes to its arguments."""
    call = new_call(function, args, kwargs)
    changed = perform(function, call, watch=True)
    after = [changed.get(n, value) for n, value in enumerate([*args, *kwargs.values()])]
    warned = function._remote_.peer.transcript.last_warnings
    named = dict(zip(kwargs, after[len(args) :], strict=True))
    return Observed(call.result, tuple(after[: len(args)]), named, call.printed, warned)


def special(owner: Any, name: str, /, *args: Any) -> Any:
    """Call a special method of the learner's object, as in `special(a, "__add__", b)`."""
    if not remote_of(owner):
        raise Failure(f"Expected an object with {name}, but got {kind_of(owner)}.")
    return attribute(owner, name)(*args)


def repeat(function: Any, /, *args: Any, times: int) -> Any:
    """The results of many calls with the same arguments, in one round trip.

    Arrays of one shape come stacked in one array, and anything else in a list.
    """
    call = new_call(function, args, {})
    peer = function._remote_.peer
    peer.transcript.last_call, call.function = call, function
    results = peer.request("repeat", function, args, times)
    is_sized = type(results) is list or (type(results) is np.ndarray and results.ndim)
    if not is_sized or len(results) != times:
        peer.garbled()
    return results


def drawn(function: Any, /, *args: Any, **kwargs: Any) -> list[SimpleNamespace]:
    """Call the learner's function, and give the data in each of the axes that it drew."""
    call = new_call(function, args, kwargs)
    peer = function._remote_.peer
    peer.request("pictures", False)
    perform(function, call)
    found = peer.request("figures", call.result if remote_of(call.result) else None)
    if type(found) is not list or {*map(type, found)} - {dict}:
        peer.garbled()
    if not found:
        raise Failure("Nothing was drawn.", "There is no figure: draw one, and leave it open.")
    return [SimpleNamespace(**axes) for axes in found]
