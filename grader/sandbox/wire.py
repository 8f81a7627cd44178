"""The format in which plain data crosses between the two sides.

A message is two lengths, a JSON tree, and the raw bytes of the arrays that the tree mentions.
JSON's own values stand for themselves; any other is a one-key object such as {"tuple": [...]}.
`decode` trusts nothing: it runs no code, and allocates only in proportion to bytes received.
"""

import json
import math
import numbers
import struct
from array import array
from collections.abc import Callable, Mapping, Sequence, Set
from typing import Any

import numpy as np

HEADER = struct.Struct("<II")
MAX_TREE_BYTES = 4 * 2**20
MAX_ARRAY_BYTES = 32 * 2**20
MAX_DEPTH = 64

_SCALARS = frozenset({type(None), bool, int, float, str})
_FLOATS = frozenset({float, np.float64})
_DTYPES = {np.dtype(code).str: np.dtype(code) for code in "?bhiqlBHIQLefdFD"}
_CODES = {dtype: code for code, dtype in _DTYPES.items()}
_TOO_LARGE = (
    f"is too large (the limit is {MAX_ARRAY_BYTES // 2**20} MiB of arrays "
    f"and {MAX_TREE_BYTES // 2**20} MiB of other data)"
)
_to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode

Refer = Callable[[object], Any]
Resolve = Callable[[Any], object]


class WireError(Exception):
    """A value that can't be sent, or bytes that are no message."""


def encode(value: object, refer: Refer) -> bytes:
    """`refer` gives the JSON that stands for an object which is not plain data."""
    encoder = _Encoder(refer)
    try:
        tree = _to_json(encoder.tree(value, 0)).encode()
    except ValueError as error:
        raise WireError("holds an integer with thousands of digits") from error
    _check_sizes(len(tree), encoder.array_bytes)
    return b"".join([HEADER.pack(len(tree), encoder.array_bytes), tree, *encoder.arrays])


def message_size(header: bytes | bytearray) -> int:
    """The length of the whole message that starts with these bytes."""
    tree_bytes, array_bytes = HEADER.unpack_from(header)
    _check_sizes(tree_bytes, array_bytes)
    return int(HEADER.size + tree_bytes + array_bytes)


def decode(message: bytes | bytearray, resolve: Resolve) -> Any:
    try:
        if message_size(message) != len(message):
            raise WireError("is cut short")
        tree_end = HEADER.size + HEADER.unpack_from(message)[0]
        decoder = _Decoder(memoryview(message)[tree_end:], resolve)
        return json.loads(message[HEADER.size : tree_end].decode(), object_hook=decoder.value)
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError, struct.error) as error:
        raise WireError("is not in the grader's format") from error


def _check_sizes(tree_bytes: int, array_bytes: int) -> None:
    if tree_bytes > MAX_TREE_BYTES or array_bytes > MAX_ARRAY_BYTES:
        raise WireError(_TOO_LARGE)


class _Encoder:
    def __init__(self, refer: Refer) -> None:
        self.refer = refer
        self.arrays: list[bytes] = []
        self.array_bytes = 0
        self.items = 0

    def tree(self, value: Any, depth: int) -> Any:
        kind = type(value)
        if kind in _SCALARS:
            return value
        if depth > MAX_DEPTH:
            raise WireError(f"is nested more than {MAX_DEPTH} deep, or contains itself")
        if kind is list:
            return self._items(value, depth)
        if isinstance(value, np.ndarray):
            return self._array(np.asarray(value), depth)
        if isinstance(value, tuple):
            return {"tuple": self._items(value, depth)}
        if kind is dict and not value:
            return value
        if isinstance(value, Mapping):
            return {"dict": [self._items(list(part), depth) for part in (value, value.values())]}
        return self._rare(value, depth)

    def _rare(self, value: Any, depth: int) -> Any:
        if isinstance(value, np.bool_):
            return bool(value)
        if isinstance(value, numbers.Integral):
            return int(value)
        if isinstance(value, complex | np.complexfloating):
            return {"complex": [float(value.real), float(value.imag)]}
        if isinstance(value, numbers.Number):
            return float(value)  # type: ignore[arg-type]
        if isinstance(value, str):
            return str.__str__(value)
        if isinstance(value, bytes | bytearray):
            self._reserve(len(value))
            self.arrays.append(bytes(value))
            return {"bytes": len(value)}
        if isinstance(value, Set):
            return {"set": self._items(list(value), depth)}
        if isinstance(value, Sequence):
            return self._items(value, depth)
        return {"object": self.refer(value)}

    def _items(self, items: Sequence[Any], depth: int) -> Any:
        self.items += len(items)
        if self.items > MAX_TREE_BYTES:
            raise WireError(_TOO_LARGE)
        if len(items) > 8 and set(map(type, items)) <= _FLOATS:  # far quicker than printing each
            self._reserve(8 * len(items))
            self.arrays.append(array("d", items).tobytes())
            return {"floats": len(items)}
        return [item if type(item) in _SCALARS else self.tree(item, depth + 1) for item in items]

    def _array(self, value: np.ndarray[Any, Any], depth: int) -> Any:
        if (code := _CODES.get(value.dtype)) is None:
            _check_sizes(value.size, 0)
            return self.tree(value.tolist(), depth + 1)
        self._reserve(value.nbytes)
        self.arrays.append(value.tobytes())
        return {"array": [code, *value.shape]}

    def _reserve(self, size: int) -> None:
        self.array_bytes += size
        if self.array_bytes > MAX_ARRAY_BYTES:
            raise WireError(_TOO_LARGE)


class _Decoder:
    def __init__(self, arrays: memoryview, resolve: Resolve) -> None:
        self.arrays = arrays
        self.resolve = resolve

    def value(self, tagged: dict[str, Any]) -> object:
        if not tagged:
            return tagged
        ((tag, content),) = tagged.items()
        if tag == "array":
            return self._array(*content)
        match tag, content:
            case "floats", int(count):
                return self._take(8 * count).cast("d").tolist()
            case "tuple", list(items):
                return tuple(items)
            case "dict", [list(keys), list(values)]:
                return dict(zip(_hashable(keys), values, strict=True))
            case "set", list(items):
                return set(_hashable(items))
            case "complex", [float(real), float(imaginary)]:
                return complex(real, imaginary)
            case "bytes", int(count):
                return bytes(self._take(count))
            case "object", _:
                return self.resolve(content)
        raise ValueError(tag)

    def _array(self, code: str, *shape: int) -> object:
        # This allocates nothing, and NumPy refuses a shape that the bytes do not fill.
        view = np.ndarray(shape, _DTYPES[code], self.arrays)
        # Shape (10**9, 0) takes no bytes, yet looping over its rows would take all memory.
        if not view.size and math.prod(n or 1 for n in shape) > 2**16:
            raise ValueError(shape)
        self._take(view.nbytes)
        return view.copy()

    def _take(self, size: int) -> memoryview:
        if not 0 <= size <= len(self.arrays):
            raise ValueError(size)
        taken, self.arrays = self.arrays[:size], self.arrays[size:]
        return taken


def _hashable(keys: list[Any]) -> list[Any]:
    """The keys, unless they were chosen to collide, which makes a dict take quadratic time."""
    if len(keys) > 64 and len(set(map(hash, keys))) < len(keys) - 64:
        raise ValueError("colliding keys")
    return keys
