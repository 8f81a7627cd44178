"""Starts learner processes where there is no fork server: on macOS and Windows."""

import os
import pickle
import socket
import subprocess
import sys
from collections import deque
from contextlib import suppress
from pathlib import Path

from grader.sandbox.limits import Interference, MissingPackage
from grader.sandbox.parent.interpreter import last_error, start_python
from grader.sandbox.parent.process import Ending
from grader.sandbox.settings import Settings
from grader.sandbox.usage import Usage, usage_of

_READY_AHEAD = 3
"""A wrong answer takes several: the learner's, the reference's and the known mistakes'."""
_TOKEN_SECONDS = 5


class Spawner:
    """Keeps processes warming up ahead of need."""

    def __init__(self, settings: Settings, root: Path) -> None:
        self._settings, self._root = settings, root
        self._waiting = deque([_Spawned(settings, root)])

    def wait_until_ready(self) -> None:
        if self._waiting[0].died_waiting():
            self._take().end()
        try:
            self._waiting[0].wait_until_ready()
        except (Interference, MissingPackage):
            self._take().end()
            raise
        # Only now, so that the first has had the machine to itself.
        while len(self._waiting) < _READY_AHEAD:
            self._waiting.append(_Spawned(self._settings, self._root))

    def start(self, folder: Path) -> "_Spawned":
        self.wait_until_ready()
        child = self._take()
        child.enter(folder)
        return child

    def branch(self, root: Path) -> "Spawner":
        return Spawner(self._settings, root)

    def close(self) -> None:
        for child in self._waiting:
            child.end()

    def _take(self) -> "_Spawned":
        self._waiting.append(_Spawned(self._settings, self._root))
        return self._waiting.popleft()


class _Spawned:
    """Reads its orders from standard input, and connects back over loopback."""

    connection: socket.socket

    def __init__(self, settings: Settings, root: Path) -> None:
        self.memory_at_start = 0
        self._start: Usage | None = None
        self._token = os.urandom(16)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._listener.settimeout(0.1)
        self._process = start_python("spawned", subprocess.PIPE, settings, root)
        self._order((settings, self._listener.getsockname()[1], self._token))

    def died_waiting(self) -> bool:
        return self._start is not None and self._process.poll() is not None

    def wait_until_ready(self) -> None:
        while self._start is None:
            if self._process.poll() is not None:
                reason = last_error(self._process) or "it was killed"
                if reason.startswith("MissingPackage: "):
                    raise MissingPackage(reason.partition(": ")[2])
                raise Interference(f"a process for the code could not be started: {reason}")
            with suppress(TimeoutError, ConnectionError):
                self._accept()
        self._listener.close()
        self.memory_at_start = self._start.memory_bytes

    def enter(self, folder: Path) -> None:
        self._order(str(folder))

    def usage(self) -> Usage | None:
        usage = usage_of(self._process.pid) if self._process.poll() is None else None
        if usage is None or self._start is None:
            return None
        return usage._replace(cpu_seconds=usage.cpu_seconds - self._start.cpu_seconds)

    def signal(self, number: int) -> None:
        if sys.platform != "win32":
            self._process.send_signal(number)

    def end(self) -> Ending:
        usage = self.usage()
        self._listener.close()
        if self._start is not None:
            self.connection.close()
        with suppress(OSError), self._process:
            self._process.kill()
        return Ending(self._process.wait(), usage.cpu_seconds if usage else 0.0)

    def _order(self, value: object) -> None:
        assert self._process.stdin is not None
        with suppress(OSError):  # its death is found when it fails to answer
            self._process.stdin.write(pickle.dumps(value))
            self._process.stdin.flush()

    def _accept(self) -> None:
        connection, _ = self._listener.accept()
        with connection:
            connection.settimeout(_TOKEN_SECONDS)
            if connection.recv(len(self._token)) == self._token:
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._start = usage_of(self._process.pid)
                if self._start is not None:
                    self.connection = connection.dup()
