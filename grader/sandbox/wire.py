"""The format in which values cross between the two sides.

JSON's own values stand for themselves. Any other is a one-key object such as {"tuple": [...]},
which holds the parts that its row in the table of value types gives. Decoding trusts nothing.
"""

import json
import keyword
from array import array
from collections import namedtuple
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence, Set
from functools import lru_cache
from numbers import Number
from typing import Any

import numpy as np

from grader.sandbox.framing import (
    HEADER,
    MAX_ARRAY_BYTES,
    MAX_TREE_BYTES,
    WireError,
    check_sizes,
    message_size,
)
from grader.sandbox.library_values import LIBRARIES
from grader.sandbox.values import VALUE_TYPES, Inexact, ValueType, checked

MAX_DEPTH = 64
MAX_INT_BITS = 2**17
MAX_NAMED_TUPLES = 64

SCALARS = frozenset({type(None), bool, int, float, str})
_PACKED = {float: "floats", np.float64: "np.floats"}
_NUMERIC = {np.dtype(code): np.dtype(code).str for code in "?bhiqBHIQefdFD"}
_DTYPES = {code: np.dtype(code) for code in _NUMERIC.values()}
_ROWS = {row.kind: row for row in VALUE_TYPES}
_TUPLE_MEMBERS = {*vars(namedtuple("T", [])), "__annotations__", "__orig_bases__"}
_TUPLE_MEMBERS |= {"__firstlineno__", "__static_attributes__", "__annotate_func__"}
_TUPLE_MEMBERS |= {"__annotations_cache__", "__classdictcell__"}
_NOTHING = memoryview(b"")
# What `json.dumps` makes anew for each call, which takes longer than writing most messages.
_JSON_PIECES = json.encoder.c_make_encoder(  # type: ignore[attr-defined]
    None, None, json.encoder.encode_basestring_ascii, None, ":", ",", False, False, True
)


def value_type(kind: type, packages: Collection[str] = LIBRARIES) -> ValueType | None:
    """The type's row in the table."""
    if row := _ROWS.get(kind):
        return row
    package = str(kind.__module__).partition(".")[0]
    if package in LIBRARIES and package in packages:
        return next((row for row in LIBRARIES[package]() if row.kind is kind), None)
    return None


def as_data(value: Any) -> Any:
    """The data in an object that stays remote, such as a kind of list. Else raises `Inexact`."""
    base: Any
    for base in (int, float, complex, bytes):
        if isinstance(value, base):
            return base(value)
    if isinstance(value, memoryview) and value.format == "B":
        return value.tobytes()
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, Number):
        return float(value)  # type: ignore[arg-type]
    if isinstance(value, np.ndarray):
        return np.asarray(value).tolist() if value.dtype.names else np.asarray(value)
    if any(base.__module__ == "torch" for base in type(value).__mro__) and hasattr(value, "detach"):
        return value.detach().clone()
    for kind, plain in ((tuple, tuple), (Mapping, dict), (Set, set), (Sequence, list)):
        if isinstance(value, kind):
            return plain(value)
    if hasattr(type(value), "__array__"):
        return np.asarray(value)
    raise Inexact


def _no_remote(value: object) -> Any:
    raise WireError(f"holds a {type(value).__name__}, which is not plain data")


class Codec:
    """One side's encoder and decoder.

    `refer` gives the parts that stand for a value which stays remote, and `resolve` takes them.
    """

    def __init__(
        self,
        packages: Iterable[str] = (),
        refer: Callable[[Any], Sequence[Any]] = _no_remote,
        resolve: Callable[..., Any] = _no_remote,
        records: Iterable[ValueType] = (),
    ) -> None:
        self.packages = {name.partition(".")[0] for name in packages}
        self.refer = refer
        self.rows = _ROWS | {row.kind: row for row in records}
        self._by_tag = {row.tag: row for row in self.rows.values()}
        self._named_tuples: dict[tuple[str, ...], Any] = {}
        self._unread = _NOTHING
        self.readers: dict[str, Callable[..., Any]] = {
            "bytes": lambda count: bytes(self._take(count)),
            "numbers": self._numbers,
            "floats": lambda count: self._take(8 * count).cast("d").tolist(),
            "np.floats": lambda count: list(np.frombuffer(self._take(8 * count))),
            "int": lambda digits: int(checked(digits, lambda _: len(digits) <= _MAX_DIGITS), 16),
            "namedtuple": self._named_tuple,
            "remote": resolve,
        }
        self._from_json = json.JSONDecoder(object_hook=self._value).raw_decode

    def encode(self, value: object) -> bytes:
        encoder = Encoder(self)
        return encoder.message(encoder.tree(value, 0))

    def decode(self, message: bytes | bytearray) -> Any:
        try:
            if message_size(message) != len(message):
                raise WireError("is cut short")
            tree_end = HEADER.size + HEADER.unpack_from(message)[0]
            self._unread = memoryview(message)[tree_end:] if tree_end < len(message) else _NOTHING
            return self._from_json(message[HEADER.size : tree_end].decode())[0]
        except Exception as error:  # libraries refuse bad parts in many ways
            raise WireError("is not in the grader's format") from error
        finally:
            self._unread = _NOTHING

    def is_named_tuple(self, kind: Any) -> bool:
        """Whether it is one with no methods of its own. If so, it is known again on its return."""
        if kind.__bases__ != (tuple,) or not hasattr(kind, "_fields"):
            return False
        names = (kind.__name__, *kind._fields)
        if len(self._named_tuples) < MAX_NAMED_TUPLES and _TUPLE_MEMBERS.issuperset(
            vars(kind).keys() - kind._fields
        ):
            self._named_tuples[names] = kind
        return self._named_tuples.get(names) is kind

    def _numbers(self, code: str, *shape: int) -> Any:
        # This allocates nothing, and NumPy refuses a shape that the bytes do not fill.
        view = np.ndarray(shape, _DTYPES[code], self._unread)
        if not view.nbytes:  # an empty array goes by its row, which looks at its shape
            raise ValueError(shape)
        self._unread = self._unread[view.nbytes :]
        return view.copy()

    def _named_tuple(self, names: list[str], *items: Any) -> Any:
        key = tuple(names)
        if key not in self._named_tuples:
            checked(key, lambda _: len(self._named_tuples) < 2 * MAX_NAMED_TUPLES)
            self._named_tuples[key] = _named_tuple_class(key)
        return self._named_tuples[key](*items)

    def _value(self, tagged: dict[str, Any]) -> object:
        ((tag, parts),) = tagged.items()
        if type(parts) is not list:
            raise ValueError(tag)
        if tag == "tuple":
            return tuple(parts)
        if reader := self.readers.get(tag):
            return reader(*parts)
        row = self._by_tag.get(tag) or self._library_row(tag)
        if row.parts is not None:
            for part, kind in zip(parts, row.parts, strict=True):
                if not issubclass(type(part), kind):
                    raise ValueError(tag)
        return row.join(*parts)

    def _library_row(self, tag: str) -> ValueType:
        package = checked(tag.partition(".")[0], self.packages.__contains__)
        self._by_tag |= {row.tag: row for row in LIBRARIES[package]()}
        return self._by_tag[tag]

    def _take(self, size: int) -> memoryview:
        if not 0 <= size <= len(self._unread):
            raise ValueError(size)
        taken, self._unread = self._unread[:size], self._unread[size:]
        return taken


_MAX_DIGITS = MAX_INT_BITS // 4 + 3


@lru_cache(maxsize=256)
def _named_tuple_class(names: tuple[str, ...]) -> Any:
    checked(names, lambda _: len(names) <= 256 and not keyword.iskeyword(names[0]))
    return namedtuple(names[0], names[1:], rename=True)


class Encoder:
    """Writes one message."""

    def __init__(self, codec: Codec) -> None:
        self.codec = codec
        self.link: Callable[[Encoder, Any, ValueType, int], Any] | None = None
        """Writes a value that can change, where both sides are to share it."""
        self._arrays: list[bytes] = []
        self._array_bytes = self._items = 0
        self._is_part = False

    def message(self, tree: Any) -> bytes:
        try:
            pieces = _JSON_PIECES(tree, 0)
        except ValueError:  # Python prints no more than 4,300 digits
            pieces = _JSON_PIECES(_with_hex_ints(tree), 0)
        text = "".join(pieces).encode()
        check_sizes(len(text), self._array_bytes)
        return b"".join([HEADER.pack(len(text), self._array_bytes), text, *self._arrays])

    def tree(self, value: Any, depth: int) -> Any:
        kind: Any = type(value)
        if kind in SCALARS:
            return value
        if depth > MAX_DEPTH:
            raise WireError(f"is nested more than {MAX_DEPTH} deep, or contains itself")
        codec = self.codec
        if kind is tuple:  # the commonest, by a shorter way than its row's
            return {"tuple": value and self.trees(value, depth)}
        if kind is bytes:
            return {"bytes": [self._add_bytes(value)]}
        row = codec.rows.get(kind) or value_type(kind, codec.packages)
        try:
            if row and row.assign and self.link:
                return self.link(self, value, row, depth)
            if row:
                return self.content(value, row, depth)
            if issubclass(kind, tuple) and codec.is_named_tuple(kind):
                return {"namedtuple": [[kind.__name__, *kind._fields], *self.trees(value, depth)]}
        except Inexact:
            pass
        if self._is_part:
            raise Inexact
        return {"remote": self.trees(codec.refer(value), depth)}

    def content(self, value: Any, row: ValueType, depth: int) -> Any:
        if row.kind is list:
            return self._list(value, depth)
        if row.kind is np.ndarray and value.size and (code := _NUMERIC.get(value.dtype)):
            self._add_bytes(value.tobytes())  # by a shorter way than its row's
            return {"numbers": [code, *value.shape]}
        if row.parts is None:
            return {row.tag: self.trees(row.split(value), depth)}
        # Parts are made for the crossing, so none is shared, and none may stay behind.
        before = self.link, self._is_part, len(self._arrays), self._array_bytes
        self.link, self._is_part = None, True
        try:
            return {row.tag: self.trees(row.split(value), depth)}
        except Inexact:
            del self._arrays[before[2] :]
            self._array_bytes = before[3]
            raise
        finally:
            self.link, self._is_part = before[:2]

    def trees(self, items: Sequence[Any], depth: int) -> list[Any]:
        self._items += len(items)
        if self._items > MAX_TREE_BYTES:
            check_sizes(self._items, 0)
        trees = []
        for item in items:  # before Python 3.12, a comprehension costs a call
            trees.append(item if type(item) in SCALARS else self.tree(item, depth + 1))
        return trees

    def _list(self, items: list[Any], depth: int) -> Any:
        if len(items) > 8 and type(items[0]) in _PACKED and len(set(map(type, items))) == 1:
            self._add_bytes(array("d", items).tobytes())  # far quicker than printing each
            return {_PACKED[type(items[0])]: [len(items)]}
        return self.trees(items, depth)

    def _add_bytes(self, content: bytes) -> int:
        self._array_bytes += len(content)
        if self._array_bytes > MAX_ARRAY_BYTES:
            check_sizes(0, self._array_bytes)
        self._arrays.append(content)
        return len(content)


def _with_hex_ints(tree: Any) -> Any:
    if type(tree) is list:
        return list(map(_with_hex_ints, tree))
    if type(tree) is dict:
        return {tag: _with_hex_ints(parts) for tag, parts in tree.items()}
    if type(tree) is int and tree.bit_length() > MAX_INT_BITS:
        raise WireError(f"holds an integer of more than {MAX_INT_BITS:,} bits")
    return {"int": [hex(tree)]} if type(tree) is int and tree.bit_length() > 2048 else tree
