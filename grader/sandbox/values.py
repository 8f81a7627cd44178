"""The table of value types: how each one crosses, and how it is compared and shown.

A value crosses as exactly itself, or stays remote. A row splits it into parts that can cross, and
joins them again. The parts may come from anyone, so a join runs no code that they choose, and
allocates only in proportion to them.
"""

import io
import math
import re
from array import array
from collections import ChainMap, Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from itertools import chain
from operator import attrgetter
from pathlib import Path, PurePosixPath, PureWindowsPath
from types import EllipsisType, NotImplementedType
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np

# Larger values stay remote: a few bytes would stand for hours of the suite's work.
MAX_RANGE = 2**22
MAX_FRACTION_BITS = 2**14
MAX_EXPONENT = 10_000

_DTYPE = re.compile(r"[<>|][biufcSUMm][1-9]\d{0,7}(\[\d{0,4}[a-zA-Z]{1,2}\])?")
_BIT_GENERATORS = {
    kind.__name__: kind for kind in (np.random.PCG64, np.random.PCG64DXSM, np.random.SFC64)
}


class Inexact(Exception):
    """This value would not come out as itself, so it stays remote."""


@dataclass(frozen=True)
class ValueType:
    tag: str
    kind: type
    split: Callable[[Any], Sequence[Any]]
    join: Callable[..., Any]
    parts: tuple[Any, ...] | None = None
    """The type of each part. None for a container, whose parts are any values of the user's."""
    assign: Callable[[Any, Any], object] | None = None
    """For a type that can change: makes one value hold what another does."""
    compared: Callable[[Any], Any] | None = None
    """What stands for the value when it is compared within a tolerance."""
    show: Callable[[Any], str] = repr


def exactly(condition: object, *parts: Any) -> Sequence[Any]:
    if not condition:
        raise Inexact
    return parts


def checked(value: Any, is_allowed: Callable[[Any], object]) -> Any:
    if not is_allowed(value):
        raise ValueError("not a value that our own encoder would send")
    return value


def hashable(keys: Sequence[Any]) -> Sequence[Any]:
    """The keys, unless they were chosen to collide, which makes a dict take quadratic time."""
    if len(keys) > 64 and len(set(map(hash, keys))) < len(keys) - 64:
        raise ValueError("colliding keys")
    return keys


def _pairs(mapping: Any) -> list[Any]:
    return list(chain.from_iterable(mapping.items()))


def _dict(*pairs: Any) -> dict[Any, Any]:
    return dict(zip(hashable(pairs[::2]), pairs[1::2], strict=True))


def _assign_items(old: Any, new: Any) -> None:
    old[:] = new


def _refill(add: str) -> Callable[[Any, Any], None]:
    def assign(old: Any, new: Any) -> None:
        old.clear()
        getattr(old, add)(new)

    return assign


def _fields(*names: str) -> Callable[[Any], Sequence[Any]]:
    return attrgetter(*names)


def _is_short(numbers: range) -> bool:
    return not numbers[MAX_RANGE:] and abs(numbers.start) + abs(numbers.stop) < 2**1024


def _is_small_fraction(*terms: int) -> bool:
    return max(map(int.bit_length, terms)) <= MAX_FRACTION_BITS


def _fraction(*terms: int) -> Fraction:
    return Fraction(*checked(terms, lambda _: terms[1] and _is_small_fraction(*terms)))


def _is_small_decimal(number: Decimal) -> bool:
    size = abs(number.adjusted()) + len(number.as_tuple().digits)
    return size <= MAX_EXPONENT and not number.is_snan()


def _is_small_pattern(text: object, flags: int) -> bool:
    """A wide range of characters takes milliseconds to compile."""
    is_short = isinstance(text, str) and len(text) <= 2000 and text.isascii()
    return is_short and not (flags & re.DEBUG or re.search(r"\\[uUN]", str(text)))


def _is_plain_zone(moment: datetime | time) -> bool:
    zone = moment.tzinfo
    return zone is None or type(zone) is timezone or bool(type(zone) is ZoneInfo and zone.key)


def _zone(offset: timedelta, *name: str) -> timezone:
    return timezone(offset, *name)


def _split_array(value: np.ndarray[Any, Any]) -> Sequence[Any]:
    dtype = value.dtype
    if dtype.hasobject and dtype.kind in "OT":
        return (dtype.kind, list(value.shape), *value.flat)
    return exactly(dtype.kind != "V" and dtype.itemsize, dtype.str, value.tobytes(), *value.shape)


def _join_array(code: str, content: Any, *rest: Any) -> np.ndarray[Any, Any]:
    shape = tuple(content if code in ("O", "T") else rest)
    checked(shape, lambda _: len(shape) <= 64 and set(map(type, shape)) <= {int})
    # Shape (10**9, 0) takes no bytes, yet looping over its rows would take all memory.
    checked(shape, lambda _: min(shape, default=1) > 0 or 0 < _rows(shape) <= 2**16)
    if code in ("O", "T"):
        items = np.fromiter(rest, object, len(rest)).reshape(shape)
        return items if code == "O" else checked(items, _holds_text).astype("T")
    dtype = np.dtype(checked(code, _DTYPE.fullmatch))
    values = np.frombuffer(checked(content, lambda _: type(content) is bytes), dtype)
    if dtype.kind == "U":
        checked(values.view(f"{code[0]}u4"), lambda points: points.max(initial=0) < 0x110000)
    return values.reshape(shape).copy()


def _rows(shape: Iterable[int]) -> int:
    return math.prod(n or 1 for n in shape) if min(shape) >= 0 else 0


def _holds_text(items: np.ndarray[Any, Any]) -> bool:
    return set(map(type, items.flat)) <= {str}


def _assign_array(old: np.ndarray[Any, Any], new: np.ndarray[Any, Any]) -> None:
    if old.shape != new.shape:
        old.resize(new.shape, refcheck=old.size != new.size)
    np.copyto(old, new, casting="no")


def _scalar_type(kind: Any) -> ValueType:
    def join(values: np.ndarray[Any, Any]) -> Any:
        scalar = checked(values, lambda _: values.shape == () and values.dtype.kind != "O")[()]
        return scalar if kind in (np.datetime64, np.timedelta64) else kind(scalar)

    return ValueType(f"np.{kind.__name__}", kind, lambda x: [np.array(x)], join, (np.ndarray,))


def _split_generator(generator: np.random.Generator) -> Sequence[Any]:
    state = generator.bit_generator.state
    return exactly(state["bit_generator"] in _BIT_GENERATORS, state)


def _join_generator(state: dict[str, Any]) -> np.random.Generator:
    bits = _BIT_GENERATORS[state["bit_generator"]](0)
    bits.state = state  # type: ignore[assignment]
    return np.random.Generator(bits)


def _assign_generator(old: np.random.Generator, new: np.random.Generator) -> None:
    old.bit_generator.state = new.bit_generator.state


def _stream_type(kind: Any, content: type) -> ValueType:
    def split(stream: Any) -> Sequence[Any]:
        return (content(), 0, True) if stream.closed else (stream.getvalue(), stream.tell(), False)

    def fill(stream: Any, text: Any, position: int, closed: bool) -> Any:
        if closed:
            stream.close()
        else:
            kind.__init__(stream, text)
            stream.seek(min(position, len(text)))
        return stream

    return ValueType(
        kind.__name__,
        kind,
        split,
        lambda *parts: fill(kind(), *parts),
        (content, int, bool),
        assign=lambda old, new: fill(old, *split(new)),
        compared=lambda stream: split(stream)[0],
        show=lambda stream: f"{kind.__name__}({split(stream)[0][:160]!r})",
    )


def _constant(kind: type, value: object) -> ValueType:
    return ValueType(kind.__name__, kind, lambda _: (), lambda: value, ())


def _path_type(tag: str, kind: Any) -> ValueType:
    return ValueType(tag, kind, lambda path: [str(path)], kind, (str,))


_CLOCK = ("hour", "minute", "second", "microsecond", "tzinfo")
_ZONE = timezone | ZoneInfo | None
_NUMPY_SCALARS = {np.dtype(code).type for code in "?bhilqBHILQefgFDGSUMm"}

VALUE_TYPES = [
    # JSON has None, bool, int, float and str, and `wire` writes lists and bytes itself.
    ValueType("list", list, list, lambda *items: [*items], assign=_assign_items),
    ValueType("tuple", tuple, tuple, lambda *items: items),
    ValueType("dict", dict, _pairs, _dict, assign=_refill("update")),
    ValueType("set", set, list, lambda *items: set(hashable(items)), assign=_refill("update")),
    ValueType("frozenset", frozenset, list, lambda *items: frozenset(hashable(items))),
    ValueType("bytearray", bytearray, lambda b: [bytes(b)], bytearray, (bytes,), _assign_items),
    ValueType("complex", complex, _fields("real", "imag"), complex, (float, float)),
    ValueType(
        "range",
        range,
        lambda r: exactly(_is_short(r), r.start, r.stop, r.step),
        lambda *parts: checked(range(*parts), _is_short),
        (int, int, int),
    ),
    ValueType("slice", slice, _fields("start", "stop", "step"), slice),
    _constant(EllipsisType, ...),
    _constant(NotImplementedType, NotImplemented),
    ValueType(
        "Fraction",
        Fraction,
        lambda f: exactly(_is_small_fraction(*f.as_integer_ratio()), *f.as_integer_ratio()),
        _fraction,
        (int, int),
    ),
    ValueType(
        "Decimal",
        Decimal,
        lambda number: exactly(_is_small_decimal(number), str(number)),
        lambda text: checked(Decimal(text), _is_small_decimal),
        (str,),
    ),
    ValueType("date", date, _fields("year", "month", "day"), date, (int, int, int)),
    ValueType(
        "time",
        time,
        lambda t: exactly(_is_plain_zone(t), *_fields(*_CLOCK)(t), t.fold),
        lambda *parts: time(*parts[:-1], fold=parts[-1]),
        (int, int, int, int, _ZONE, int),
    ),
    ValueType(
        "datetime",
        datetime,
        lambda moment: exactly(_is_plain_zone(moment), moment.date(), moment.timetz()),
        datetime.combine,
        (date, time),
    ),
    ValueType(
        "timedelta", timedelta, _fields("days", "seconds", "microseconds"), timedelta, (int,) * 3
    ),
    ValueType("timezone", timezone, lambda zone: zone.__getinitargs__(), _zone),
    ValueType("ZoneInfo", ZoneInfo, lambda zone: exactly(zone.key, zone.key), ZoneInfo, (str,)),
    ValueType(
        "Pattern",
        re.Pattern,
        lambda found: exactly(
            _is_small_pattern(found.pattern, found.flags), found.pattern, found.flags
        ),
        lambda *parts: re.compile(*checked(parts, lambda _: _is_small_pattern(*parts))),
        (str, int),
    ),
    ValueType("UUID", UUID, lambda uuid: [uuid.hex], UUID, (str,)),
    _path_type("Path", type(Path())),
    _path_type("PurePosixPath", PurePosixPath),
    _path_type("PureWindowsPath", PureWindowsPath),
    ValueType("Counter", Counter, _pairs, lambda *p: Counter(_dict(*p)), assign=_refill("update")),
    ValueType(
        "OrderedDict",
        OrderedDict,
        _pairs,
        lambda *pairs: OrderedDict(_dict(*pairs)),
        assign=_refill("update"),
    ),
    ValueType(
        "defaultdict",
        defaultdict,
        lambda mapping: [mapping.default_factory, *_pairs(mapping)],
        lambda factory, *pairs: defaultdict(factory, _dict(*pairs)),
        assign=_refill("update"),
    ),
    ValueType(
        "ChainMap",
        ChainMap,
        lambda chained: exactly(all(isinstance(m, dict) for m in chained.maps), *chained.maps),
        lambda *maps: ChainMap(*(checked(m, lambda m: isinstance(m, dict)) for m in maps)),
        compared=dict,
    ),
    ValueType(
        "deque",
        deque,
        lambda items: [items.maxlen, *items],
        lambda most, *items: deque(items, most),
        assign=_refill("extend"),
        compared=list,
    ),
    ValueType(
        "array",
        array,
        lambda items: exactly(items.typecode not in "uw", items.typecode, items.tobytes()),
        lambda code, content: array(checked(code, lambda _: code not in "uw"), content),
        (str, bytes),
        _assign_items,
        compared=list,
    ),
    _stream_type(io.StringIO, str),
    _stream_type(io.BytesIO, bytes),
    ValueType("ndarray", np.ndarray, _split_array, _join_array, assign=_assign_array),
    ValueType("np.float64", np.float64, lambda x: [float(x)], np.float64, (float,)),
    *map(_scalar_type, _NUMPY_SCALARS),
    ValueType(
        "Generator",
        np.random.Generator,
        _split_generator,
        _join_generator,
        (dict,),
        _assign_generator,
        show=lambda _: "<a random generator>",
    ),
]
