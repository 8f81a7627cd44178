"""Collects what a learner's code prints and warns, and gives it something to read."""

import io
import warnings
from collections.abc import Callable
from typing import Any

from grader.sandbox.protocol import Printed, Raised

MAX_WARNINGS = 10
_MAX_PIECES = 1000


class _Sink(io.RawIOBase):
    def __init__(self, output: "Output", is_stderr: bool) -> None:
        self._output, self._is_stderr = output, is_stderr

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 1 + self._is_stderr

    def write(self, data: Any) -> int:
        self._output.keep(data, self._is_stderr)
        return len(data)

    def close(self) -> None:
        """Stays open, so that code which closes or rewraps sys.stdout can still print."""


class _Source(io.RawIOBase):
    def __init__(self, read_line: Callable[[], str]) -> None:
        self._read_line, self._left = read_line, b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        line = self._left or self._read_line().encode(errors="replace")
        given, self._left = line[: len(buffer)], line[len(buffer) :]
        buffer[: len(given)] = given
        return len(given)


def standard_input(read_line: Callable[[], str]) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BufferedReader(_Source(read_line)), encoding="utf-8")


class Output:
    def __init__(self) -> None:
        self.room = [0, 0]
        """How many more bytes are kept, of the output and of the error output."""
        self._pieces: list[tuple[bytearray, bool]] = []
        self._warned: list[Raised] = []
        self._filters: list[object] | None = None
        self.streams = [
            io.TextIOWrapper(
                _Sink(self, is_stderr),  # type: ignore[type-var]
                encoding="utf-8",
                errors="backslashreplace",
                newline="\n",
                write_through=True,
            )
            for is_stderr in (False, True)
        ]

    def catch_warnings(self) -> None:
        """From now on, as if none had been given, and whatever filters the code has set."""
        if warnings.filters != self._filters or warnings.showwarning != self._warn:
            warnings.resetwarnings()
            warnings.simplefilter("default")
            warnings.showwarning, self._filters = self._warn, [*warnings.filters]

    def keep(self, data: Any, is_stderr: bool) -> None:
        if self.room[is_stderr] <= 0:
            return
        recent = self._pieces[-1:] if len(self._pieces) < _MAX_PIECES else self._pieces[-2:]
        piece = next((kept for kept, stream in recent if stream == is_stderr), None)
        if piece is None:
            self._pieces.append((piece := bytearray(), is_stderr))
        piece += data[: self.room[is_stderr]]
        self.room[is_stderr] -= len(data)

    def take_printed(self) -> tuple[Printed, ...]:
        if not self._pieces:
            return ()
        pieces, self._pieces = self._pieces, []
        return tuple(Printed(kept.decode(errors="replace"), stream) for kept, stream in pieces)

    def take_warnings(self) -> tuple[Raised, ...]:
        warned, self._warned = self._warned, []
        return tuple(warned)

    def _warn(self, message: object, category: type, *place: object, **more: object) -> None:
        self._filters = None
        if len(self._warned) < MAX_WARNINGS:
            names = tuple(base.__name__ for base in category.__mro__)
            self._warned.append(Raised(names, str(message)[:500]))
