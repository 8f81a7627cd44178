"""Collects what a learner's code prints and warns."""

import io
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from grader.sandbox.child.tracebacks import lineage
from grader.sandbox.limits import MAX_PRINTED_BYTES

MAX_WARNINGS = 10


class _Capped(io.RawIOBase):
    def __init__(self) -> None:
        self.kept = bytearray()

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        if len(self.kept) <= MAX_PRINTED_BYTES:
            self.kept += data[: MAX_PRINTED_BYTES + 1]
        return len(data)

    def close(self) -> None:
        """Stays open, so that code which closes or rewraps sys.stdout can still print."""


class Output:
    def __init__(self) -> None:
        self._sink = _Capped()
        self._stream = io.TextIOWrapper(
            self._sink,  # type: ignore[type-var]
            encoding="utf-8",
            errors="backslashreplace",
            newline="\n",
            write_through=True,
        )
        self._warned: list[tuple[list[str], str]] = []

    @contextmanager
    def captured(self) -> Iterator[None]:
        streams = sys.stdout, sys.stderr
        sys.stdout = sys.stderr = self._stream
        try:
            with warnings.catch_warnings(action="default"):
                warnings.showwarning = self._warn
                yield
        finally:
            sys.stdout, sys.stderr = streams

    def take(self) -> tuple[str, list[tuple[list[str], str]]]:
        """The prints and warnings since the last time."""
        taken = self._sink.kept.decode(errors="replace"), self._warned
        self._sink.kept.clear()
        self._warned = []
        return taken

    def _warn(self, message: object, category: type, *place: object, **more: object) -> None:
        if len(self._warned) < MAX_WARNINGS:
            self._warned.append((lineage(category), str(message)[:500]))
