"""Under the `learner` fixture an attribute comes as a copy. A change to that is sent back."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from grader.sandbox.wire import Codec, value_type

_WATCHED = 8
"""Each is encoded again for every request."""


@dataclass
class _Copy:
    owner: object
    name: str
    value: object
    encoding: bytes


class AttributeCopies:
    """The last few that a check has read."""

    def __init__(self) -> None:
        self._copies: deque[_Copy] = deque(maxlen=_WATCHED)

    def clear(self) -> None:
        self._copies.clear()

    def add(self, owner: object, name: str, value: object, codec: Codec) -> None:
        if (row := value_type(type(value))) and row.assign:
            self._copies.append(_Copy(owner, name, value, codec.encode(value)))

    def changed(self, codec: Codec) -> Iterator[tuple[Any, str, Any]]:
        for copy in list(self._copies):
            before, copy.encoding = copy.encoding, codec.encode(copy.value)
            if copy.encoding != before:
                yield copy.owner, copy.name, copy.value
