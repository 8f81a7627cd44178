"""A call to the learner's code: what the reference gives for it, and how feedback shows it."""

from copy import deepcopy
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from grader.suite.comparison import difference
from grader.suite.describe import parameter_names, show_arguments, show_named

if TYPE_CHECKING:
    from grader.suite.standins import StandIn

_MOST_EARLIER_CALLS = 6
NO_RESULT: Any = object()
"""Of a call that raised."""


@dataclass
class Origin:
    """How a suite came by a stand-in, for feedback."""

    name: str = ""
    made_by: "Call | None" = None
    """The call that made this object, or the object that this is an attribute of."""
    twin: Any = None
    """The reference's function, or its class."""
    assigned: dict[str, Any] = field(default_factory=dict)
    history: list["Call"] = field(default_factory=list)
    """The calls of that object's methods."""


@dataclass
class Call:
    function: "StandIn"
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    note: str = ""
    result: Any = NO_RESULT

    @property
    def names(self) -> list[str]:
        return parameter_names(self.function._origin.twin, len(self.args))

    def expected(self) -> Any:
        """What the reference gives."""
        return self.function._origin.twin(*_copied(self.args), **_copied(self.kwargs))

    def steady_expectation(self) -> tuple[Any] | None:
        """The same, if this is a plain function whose reference gives one result every time."""
        if self.function._origin.made_by:  # a method: the reference has no such object
            return None
        try:
            expected = self.expected()
            return None if difference(self.expected(), expected) else (expected,)
        except Exception:
            return None

    def parts(self) -> tuple[str, dict[str, str]]:
        origin = self.function._origin
        owner, earlier = origin.made_by.parts() if origin.made_by else ("", {})
        for name, value in origin.assigned.items():
            earlier |= show_named(f"(assigned) {name}", value)
        text, named = self.own_text()
        dot = "." if owner and origin.name else ""
        return owner + dot + text, earlier | named

    def own_text(self) -> tuple[str, dict[str, str]]:
        arguments, named = show_arguments(self.names, self.args, self.kwargs)
        return f"{self.function._origin.name}({arguments})", named

    def __str__(self) -> str:
        text, named = self.parts()
        lines = [f"  {name} = {value}" for name, value in named.items()]
        history = self.function._origin.history
        if before := [call for call in history if call is not self][-_MOST_EARLIER_CALLS - 1 :]:
            shown = [call.own_text()[0] for call in before[-_MOST_EARLIER_CALLS:]]
            more = ["…"] if len(before) > _MOST_EARLIER_CALLS else []
            lines.insert(0, f"  after {', '.join(more + shown)} on the same object")
        return "\n".join([f"{text}   {self.note}".rstrip(), *lines])


def _copied(value: Any) -> Any:
    """`deepcopy`, with a short cut for the usual lists of arrays."""
    if type(value) in (list, tuple):
        return type(value)(map(_copied, value))
    return value.copy() if type(value) is np.ndarray else deepcopy(value)
