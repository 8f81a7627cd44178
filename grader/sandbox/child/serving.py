"""The life of a learner's process, whether it was forked or spawned."""

import importlib
import os
import signal
import socket
import sys
from collections.abc import Iterable
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import FrameType, ModuleType
from typing import NoReturn

import numpy as np

from grader.sandbox import wire
from grader.sandbox.child.dispatcher import Host
from grader.sandbox.limits import MissingPackage
from grader.sandbox.loader import PACKAGE
from grader.sandbox.source import Chunk

# Imported once, ahead of time, and not by each submission.
_COMMON = ["numpy.random", "dataclasses", "fractions", "functools", "itertools", "math", "typing"]
_REHEARSAL = """
import numpy as np

def rehearse(arrays):
    z = np.dot(arrays[0], np.random.randn(2, 2)) @ np.random.default_rng().normal(0, 1, (2, 2)) + 1
    z = np.tanh(np.maximum(z, 0)) * np.sqrt(2 / 3) - np.random.uniform(-1, 1, z.shape)
    return [np.exp(z - z.max(axis=0)) / np.where(z > 0, 1, z).sum(axis=0), np.zeros((2, 1))]
"""


def warm_up(packages: Iterable[str]) -> None:
    """Import the course's packages, then forget where they came from and the environment."""
    for name in (*_COMMON, *packages):
        try:
            importlib.import_module(name)
        except ImportError as error:
            raise MissingPackage(f"{name} can't be imported ({error})") from error
    _rehearse()
    standard = Path(os.__file__).parent
    sys.path[:] = [
        entry
        for entry in sys.path
        if Path(entry) == standard or Path(entry).name in ("lib-dynload", "DLLs")
    ]
    sys.dont_write_bytecode = True
    del sys.argv[1:]
    if sys.platform != "win32":  # Windows needs SYSTEMROOT to load a library
        os.environ.clear()
    os.putenv("OPENBLAS_NUM_THREADS", "1")  # for a BLAS that a package loads later


def _rehearse() -> None:
    """Python and NumPy set much up on first use. Do that here, and not in every child."""
    replies: list[bytes] = []
    for _ in range(8):
        host = Host(replies.append, bytes)
        source = {"rehearsal": [Chunk("rehearsal.py", _REHEARSAL)]}
        host.handle(wire.encode(["load", "rehearsal", source, [], 0, [], {}], id))
        function = wire.decode(replies[-1], lambda found: found)[1][1]["rehearse"][0]
        call = ["call", ..., ([np.ones((2, 2))],), {}, True]
        host.handle(wire.encode(call, lambda _, number=function: number))  # type: ignore[misc]
        host.loader.close()


class Service:
    """Answers requests. It is made before the forks: each page that a child writes is copied."""

    _connection: socket.socket

    def __init__(self) -> None:
        self._host = Host(self._send, self._receive)
        sys.meta_path.append(_OwnModules(self._host))
        if sys.platform != "win32":
            signal.signal(signal.SIGUSR1, self._last_words)

    def run(self, connection: socket.socket) -> NoReturn:
        """Say that we are ready, then answer until the other side hangs up."""
        self._connection = connection
        try:
            self._send(os.getpid().to_bytes(4))
            while True:
                self._host.handle(self._receive())
        finally:
            os._exit(1)

    def _send(self, message: bytes) -> None:
        self._connection.sendall(message)

    def _receive(self) -> bytes:
        """The other side sends one message at a time, so all that comes belongs to this one."""
        parts, size, wanted = [], 0, wire.HEADER.size
        while size < wanted:
            parts.append(self._connection.recv(2**16) or os._exit(0))
            size += len(parts[-1])
            if wanted == wire.HEADER.size <= size:
                wanted = wire.message_size(b"".join(parts))
        return b"".join(parts)

    def _last_words(self, number: int, frame: FrameType | None) -> None:
        try:
            self._host.report_stuck(frame)
        finally:
            os._exit(1)


class _OwnModules:
    """Lets `importlib.import_module` find the learner's modules, as `import` does."""

    def __init__(self, host: Host) -> None:
        self._host = host

    def find_spec(self, name: str, *search: object, **more: object) -> ModuleSpec | None:
        own = name.removeprefix(f"{PACKAGE}.")
        return ModuleSpec(name, self) if self._host.loader.is_own(own) else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return self._host.loader.load(spec.name.removeprefix(f"{PACKAGE}."))

    def exec_module(self, module: ModuleType) -> None:
        """`create_module` has run it."""
