"""The record of what a suite has asked of the learner's code, from which feedback is made."""

from collections import deque
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from grader.sandbox.limits import MAX_PRINTED_BYTES
from grader.sandbox.protocol import Printed
from grader.sandbox.wire import SCALARS

MAX_NOTES = 20
NO_RESULT: Any = object()
"""Of a call that raised."""


@dataclass
class Origin:
    """How a suite came by an object of the learner's."""

    name: str = ""
    made_by: "Call | None" = None
    """The call that made this object, or the object that this is an attribute of."""
    counterpart: Callable[[], Any] = lambda: None
    """Gives the reference's function, or its class."""
    assigned: dict[str, Any] = field(default_factory=dict)
    history: list["Call"] = field(default_factory=list)
    """The calls of that object's methods."""
    prefix: str = ""
    """For a member of a class, as in `Zipper.from_tree`, the class and a dot."""


@dataclass(eq=False)
class Call:
    origin: Origin
    """Of the function."""
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    note: str = ""
    passed: tuple[Any, ...] = ()
    """The suite's own arguments, which the call may change. `args` stay as they were given."""
    result: Any = NO_RESULT
    printed: str = ""
    function: Any = None
    """Its stand-in. None where an attribute was read, or an operator used."""
    is_read: bool = False
    script: tuple[tuple[str, ...], bytes] | None = None
    """If the module ran as a script: its `argv` and its input."""

    def expected(self) -> Any:
        """What the reference gives."""
        return self.origin.counterpart()(*copied(self.args), **copied(self.kwargs))


class Transcript:
    """Of one exercise."""

    def __init__(self) -> None:
        self.printed = ""
        self.notes: dict[str, None] = {}
        """In order, and each once."""
        self.is_sealed = False
        """Whether the process holds hidden tests, so that nothing which it says is kept."""
        self.modules_used: set[str] = set()
        self.last_output: list[Printed] = []
        self.last_warnings: list[Warning] = []
        self.begin_check()

    def begin_check(self) -> None:
        self.last_call: Call | None = None
        self.recent: deque[Call] = deque(maxlen=8)
        """The last few that gave a result, with attributes and operators."""
        self.last_error: BaseException | None = None
        """What the last call raised."""
        self.crash: Any = None
        """The failure that ended a script."""
        self.cases = 0
        """Calls so far. One that repeats, as in drawing a sample of any size, counts once."""
        self._last_case = b""

    def count_case(self, request: bytes) -> None:
        self.cases += request != self._last_case
        self._last_case = request

    @property
    def last_printed(self) -> str:
        return "".join(piece.text for piece in self.last_output) if self.last_output else ""

    def keep_printed(self, printed: Sequence[Printed]) -> None:
        self.last_output += printed
        if len(self.printed) <= MAX_PRINTED_BYTES:
            self.printed += "".join(piece.text for piece in printed)[: MAX_PRINTED_BYTES + 1]

    def note(self, note: str) -> None:
        if len(self.notes) < MAX_NOTES:
            self.notes[note] = None


def copied(value: Any) -> Any:
    """`deepcopy`, with a short cut for the usual lists of arrays. Stand-ins stay themselves."""
    if type(value) is np.ndarray:
        return value.copy()
    if type(value) in (list, tuple):
        return type(value)(map(copied, value))
    if type(value) is dict:
        return {key: copied(item) for key, item in value.items()}
    return value if type(value) in SCALARS or hasattr(type(value), "_remote_") else deepcopy(value)
