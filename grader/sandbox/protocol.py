"""The messages between the trusted side and a learner's process.

Either side may send a `Request`, and gets one `Reply`. While the learner's process works on one,
it may send `Statement`s, and requests of its own: calls to the suite's functions.
"""

import copy
import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple, get_args, get_origin

from grader.sandbox.values import ValueType


class Request(NamedTuple):
    operation: str
    """The name of one of the other side's operations."""
    args: tuple[Any, ...] = ()
    shared: bool = False
    """Whether all is to be as in one process: see `channel`, and `surroundings`."""
    surroundings: tuple[Any, ...] = ()
    """Pairs of a name and a value: what the suite has changed, such as `sys.argv`."""


class Frame(NamedTuple):
    file: str
    line: int
    function: str
    code: str


class Facts(NamedTuple):
    """What the line that raised an exception shows. Any part may be empty."""

    cause: str = ""
    """A sentence for the learner."""
    seen: str = ""
    """A sentence on what the line worked on, such as the shapes of its arrays."""
    signature: str = ""
    """The error and its operands, without the code's own names: for comparing two programs."""


class Raised(NamedTuple):
    """An account of an exception. With no class name, `message` is a sentence of the grader's."""

    classes: tuple[str, ...]
    message: str
    frames: tuple[Frame, ...] = ()
    """The learner's own alone."""
    facts: Facts = Facts()


class Printed(NamedTuple):
    text: str
    to_stderr: bool = False


class Reply(NamedTuple):
    value: Any = None
    """The exception, if one was raised."""
    raised: Raised | None = None
    printed: tuple[Printed, ...] = ()
    warnings: tuple[Raised, ...] = ()
    skipped: tuple[Raised, ...] = ()
    """The top-level statements that failed."""
    loaded: tuple[str, ...] = ()
    """The modules that were loaded."""
    random_states: Any = None


class Statement(NamedTuple):
    """A top-level statement starts or, with no file, has ended."""

    file: str = ""
    line: int = 0
    column: int = 0


class Stuck(NamedTuple):
    """The last words of a process that is being stopped."""

    frames: tuple[Frame, ...] = ()
    printed: tuple[Printed, ...] = ()


def _test_of(hint: Any) -> Callable[[Any], object]:
    if hint is Any:
        return type
    if get_origin(hint) is tuple:
        kind = get_args(hint)[0]
        return lambda items: type(items) is tuple and (kind is Any or {*map(type, items)} <= {kind})
    kinds = get_args(hint) or (hint,)
    return lambda value: type(value) in kinds


def _record_type(kind: Any) -> ValueType:
    tests = [_test_of(hint) for hint in kind.__annotations__.values()]
    defaults = [kind._field_defaults.get(name, kind) for name in kind._fields]

    def split(record: Any) -> Any:
        count = len(record)
        while count and record[count - 1] is defaults[count - 1]:  # most replies are just a value
            count -= 1
        return record[:count]

    def join(*parts: Any) -> Any:
        if not all(map(operator.call, tests, parts)):
            raise ValueError(kind.__name__)
        return kind(*parts)

    return ValueType(kind.__name__, kind, split, join)


RECORDS = [
    _record_type(kind) for kind in (Request, Frame, Facts, Raised, Printed, Reply, Statement, Stuck)
]

ARITHMETIC = "add sub mul matmul truediv floordiv mod pow and or xor lshift rshift".split()  # noqa: SIM905
OPERATORS: dict[str, Callable[..., Any]] = {
    f"__{name}__": getattr(operator, f"__{name}__")
    for name in (
        *ARITHMETIC,
        *(f"i{name}" for name in ARITHMETIC),
        *("eq", "ne", "lt", "le", "gt", "ge", "neg", "pos", "abs", "invert", "index"),
        *("contains", "getitem", "setitem", "delitem"),
    )
} | {
    f"__{function.__name__}__": function
    for function in (
        *(bool, int, float, complex, str, bytes, repr, format, hash, round, divmod),
        *(len, iter, next, reversed, dir, getattr, setattr, delattr),
        *(math.floor, math.ceil, math.trunc, copy.copy, copy.deepcopy),
    )
}
"""What Python does for each special method. Each is an operation of the learner's process."""
REFLECTED = {f"__r{name}__": f"__{name}__" for name in (*ARITHMETIC, "divmod")}
SPECIAL_METHODS = {*OPERATORS, *REFLECTED, "__call__", "__enter__", "__exit__", "__array__"}
