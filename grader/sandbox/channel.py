"""Packs messages, and keeps the lists, dicts and arrays that both sides hold equal.

A value that can change gets a number when it crosses in a shared message. From then on it is known
again on either side, and each message brings the changes to it, which are found by comparing its
encodings. That ends once one side has let go of it.
"""

import itertools
import marshal
import sys
from collections.abc import Callable
from typing import Any

from grader.sandbox.framing import WireError
from grader.sandbox.values import ValueType, checked
from grader.sandbox.wire import SCALARS, Codec, Encoder, value_type

MAX_SHARED = 1000
"""Each costs time in every message. Those nested beyond it are copied with what holds them."""
_UNHELD = 2
"""The references to a value that nobody holds: the table's, and the one that is being counted."""


class Channel:
    def __init__(self, codec: Codec, *, trusted: bool) -> None:
        self.codec = codec
        self.introductions: list[Any] = []
        """JSON that the next message starts with. The codec's `refer` may add to it."""
        self.accepts: Callable[[bool], bool] = lambda is_ours: True
        """Asked before the other side's change is made to a value, which may have been ours."""
        self._parity = int(trusted)
        self._fresh = itertools.count(self._parity, 2)
        self._values: dict[int, Any] = {}
        self._numbers: dict[int, int] = {}
        self._encodings: dict[int, bytes] = {}
        self._dropped: list[int] = []
        self._arrived: list[int] = []
        self._repeats = 0
        codec.readers |= {"new": self._read_new, "same": self._read_same}

    def clear(self) -> None:
        """Share nothing any longer. The other side learns of it with the next message."""
        self._dropped += self._values
        self._values, self._numbers, self._encodings = {}, {}, {}

    def pack(self, body: object, *, shared: bool = False) -> bytes:
        encoder, known = Encoder(self.codec), len(self._values)
        unheld, changed, changes = [], [], []
        try:
            if known:
                unheld = [n for n in self._values if sys.getrefcount(self._values[n]) <= _UNHELD]
                changed = [n for n in self._values if self._encoding(n) != self._encodings[n]]
                encoder.link = self._write
                changes = [[n, self._content(encoder, n)] for n in changed]
            encoder.link = self._write if shared else None
            tree = encoder.tree(body, 0)
            message = encoder.message([self.introductions, changes, tree, self._dropped + unheld])
        except BaseException:
            self._drop(list(self._values)[known:])
            raise
        self.introductions, self._dropped = [], []
        if self._values:
            self._settle([*changed, *itertools.islice(self._values, known, None)], unheld)
        return message

    def unpack(self, message: bytes | bytearray) -> Any:
        self._arrived, self._repeats = [], 0
        match self.codec.decode(message):
            case [_, [], body, []] if not (self._arrived or self._repeats):
                return body
            case [_, list(changes), body, list(dropped)] if {*map(type, dropped)} <= {int}:
                try:
                    changed = [self._change(*change) for change in changes]
                except (TypeError, ValueError, KeyError, RuntimeError) as error:
                    raise WireError("changes a value in a way that can't be followed") from error
                if self._repeats and self._parity:  # a few bytes could describe an endless value
                    self.codec.encode([body, *self._values.values()])
                self._settle([*filter(self._values.__contains__, changed), *self._arrived], dropped)
                return body
        raise WireError("is not in the grader's format")

    def _change(self, number: int, new: Any) -> int | None:
        old = self._values.get(number)
        if old is None:  # it was let go of while this was on its way
            return None
        row = value_type(type(checked(new, lambda _: type(new) is type(old))))
        if row and row.assign and self.accepts(number % 2 == self._parity):
            row.assign(old, new)
        return number

    def _settle(self, numbers: list[Any], dropped: list[int]) -> None:
        self._drop(dropped)
        for number in filter(self._values.__contains__, numbers):
            self._encodings[number] = self._encoding(number)

    def _drop(self, numbers: list[int]) -> None:
        for number in filter(self._values.__contains__, numbers):
            del self._numbers[id(self._values.pop(number))]
            self._encodings.pop(number, None)

    def _encoding(self, number: int) -> bytes:
        """Shared values within it are only named, since each has an encoding of its own."""
        value = self._values[number]
        parts = (*value, *value.values()) if type(value) is dict else value
        if type(value) in (list, dict) and SCALARS.issuperset(map(type, parts)):
            return marshal.dumps(value, 2)  # as exact, and far quicker; it is never loaded
        encoder = Encoder(self.codec)
        encoder.link = self._name
        return encoder.message(self._content(encoder, number))

    def _name(self, encoder: Encoder, value: Any, row: ValueType, depth: int) -> Any:
        if id(value) in self._numbers:
            return {"same": self._numbers[id(value)]}
        return encoder.content(value, row, depth)

    def _content(self, encoder: Encoder, number: int) -> Any:
        value = self._values[number]
        row = value_type(type(value))
        assert row is not None
        return encoder.content(value, row, 0)

    def _write(self, encoder: Encoder, value: Any, row: ValueType, depth: int) -> Any:
        if id(value) in self._numbers:
            return {"same": [self._numbers[id(value)]]}
        has_room = len(self._values) < MAX_SHARED
        content = encoder.content(value, row, depth)
        if not has_room:
            return content
        number = next(self._fresh)
        self._values[number], self._numbers[id(value)] = value, number
        return {"new": [number, content]}

    def _read_new(self, number: int, value: Any) -> Any:
        row = value_type(type(value))
        is_free = number not in self._values and id(value) not in self._numbers
        has_room = len(self._values) < 4 * MAX_SHARED
        if not (type(number) is int and is_free and has_room and row and row.assign):
            raise ValueError(number)
        self._values[number], self._numbers[id(value)] = value, number
        self._arrived.append(number)
        return value

    def _read_same(self, number: int) -> Any:
        self._repeats += 1
        return self._values[number]
