"""A failed check's call, written as Python source that can be run again in a fresh process."""

import keyword
from dataclasses import dataclass, field
from itertools import chain, count, takewhile
from typing import Any

from grader.remote.calls import Call, Origin
from grader.remote.failure import Failure
from grader.remote.standins import parameter_names, remote_of

_LONGEST_LITERAL = 40


@dataclass
class FailingCall:
    source: str = ""
    """Empty if the check made no call."""
    names: dict[str, Any] = field(default_factory=dict)
    """The values that `source` and `setup` use."""
    setup: list[str] = field(default_factory=list)
    """Statements to run first, such as one that makes the object whose method failed."""
    function: str = ""
    """The name of the module's function, where the call is to one."""
    argv: tuple[str, ...] = ()
    """Where the check ran the module as a script, with `stdin`."""
    stdin: bytes = b""


def failing_call(failure: Failure | None) -> FailingCall:
    if failure and failure.steps:
        return FailingCall(failure.steps[-1], setup=list(failure.steps[:-1]))
    if not failure or not (call := failure.call):
        return FailingCall()
    if call.script:
        return FailingCall(argv=call.script[0], stdin=call.script[1])
    writer = _Writer(reserved=call.origin.name)
    source = writer.call(call, name_all=True)
    function = "" if call.origin.made_by else call.origin.name
    return FailingCall(source, writer.names, writer.setup, function)


class _Writer:
    """The learner's objects ended with their process, so each is made again from its history."""

    def __init__(self, reserved: str) -> None:
        self.names: dict[str, Any] = {}
        self.setup: list[str] = []
        self._taken = {reserved, "np"}
        self._objects: dict[Call, str] = {}

    def call(self, call: Call, *, name_all: bool = False) -> str:
        labelled = [*zip(parameter_names(call), call.args, strict=True), *call.kwargs.items()]
        values = [self._value(label, value, name_all) for label, value in labelled]
        keys = [""] * len(call.args) + [f"{key}=" for key in call.kwargs]
        arguments = ", ".join(map(str.__add__, keys, values))
        target = self._path(call.origin, until=call)
        return target if call.is_read else f"{target}({arguments})"

    def _path(self, origin: Origin, until: Call | None = None, label: str = "obj") -> str:
        if not (maker := origin.made_by):
            return origin.prefix + origin.name
        if maker not in self._objects:
            made = self.call(maker)
            name = self._objects[maker] = self._fresh(label)
            self.setup.append(f"{name} = {made}")
            for attribute, value in origin.assigned.items():
                self.setup.append(f"{name}.{attribute} = {self._value(attribute, value)}")
            for earlier in takewhile(lambda call: call is not until, origin.history):
                self.setup.append(self.call(earlier))
        return ".".join(filter(None, (self._objects[maker], origin.name)))

    def _value(self, label: str, value: Any, must_name: bool = False) -> str:
        if remote := remote_of(value):
            return self._path(remote.origin, label="other")
        if type(value) in (list, tuple) and any(map(remote_of, value)):
            items = "".join(f"{self._value(label, item)}, " for item in value)
            return f"[{items[:-2]}]" if type(value) is list else f"({items[:-1]})"
        is_simple = (
            value is None or type(value) in (bool, str) or (type(value) is int and abs(value) < 1e9)
        )
        if is_simple and not must_name and len(repr(value)) <= _LONGEST_LITERAL:
            return repr(value)
        name = self._fresh(label)
        self.names[name] = value
        return name

    def _fresh(self, label: str) -> str:
        stem = label if label.isidentifier() and not keyword.iskeyword(label) else "value"
        candidates = chain([stem], (f"{stem}_{number}" for number in count(2)))
        name = next(name for name in candidates if name not in self._taken)
        self._taken.add(name)
        return name
