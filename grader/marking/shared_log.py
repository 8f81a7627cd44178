"""A list that forked workers append to, so that none repeats another's work."""

import os
import pickle
import struct
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

_LENGTH = struct.Struct("<I")


class SharedLog:
    """Its file has no name, and only processes that are forked from this one have it open."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115
        self._position = 0

    def close(self) -> None:
        self._file.close()

    def append(self, entry: object) -> None:
        """An entry that can't be stored is left out: the others will work it out themselves."""
        with suppress(Exception):
            content = pickle.dumps(entry)
            self._file.write(_LENGTH.pack(len(content)) + content)

    def unread(self) -> Iterator[Any]:
        while len(head := self._read(0, _LENGTH.size)) == _LENGTH.size:
            (length,) = _LENGTH.unpack(head)
            if len(content := self._read(len(head), length)) < length:  # it is being written
                return
            self._position += len(head) + length
            yield pickle.loads(content)

    def _read(self, offset: int, size: int) -> bytes:
        return os.pread(self._file.fileno(), size, self._position + offset)
