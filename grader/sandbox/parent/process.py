"""The trusted side's end of a learner's process."""

import itertools
import os
import signal
import socket
import sys
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn, Protocol

from grader.sandbox import wire
from grader.sandbox.child.dispatcher import Host
from grader.sandbox.limits import End, Interference, Stopped
from grader.sandbox.parent.meter import TICK_SECONDS, Meter
from grader.sandbox.parent.usage import usage_of

_LAST_WORDS_SECONDS = 1.0
_FROM_OUTSIDE = ("SIGKILL", "SIGTERM", "SIGINT", "SIGHUP", "SIGQUIT")
GARBLED = "wrote to the grader's own connection"


class Process(Protocol):
    def send(self, message: bytes) -> None: ...

    def receive(self) -> bytes | bytearray: ...

    def last_words(self) -> bytes | bytearray | None:
        """Ask a process that has overrun where it is."""

    def close(self) -> None: ...


class RemoteProcess:
    """Never blocks for longer than a tick without checking the limits and `interrupt`."""

    def __init__(
        self,
        connection: socket.socket,
        end: End,
        meter: Meter,
        interrupt: Callable[[], None],
    ) -> None:
        self._connection = connection
        self._end = end
        self._meter = meter
        self._interrupt = interrupt
        self._received = bytearray()
        self._exit_code: int | None = None
        # The process sends this before it has seen any untrusted code.
        greeting = connection.recv(4)
        if len(greeting) != 4:
            connection.close()
            raise Interference("a process for the code could not be started")
        self._pid = int.from_bytes(greeting)
        connection.settimeout(TICK_SECONDS)

    def send(self, message: bytes) -> None:
        unsent = memoryview(message)
        while unsent:
            self._check()
            try:
                unsent = unsent[self._connection.send(unsent) :]
            except TimeoutError:
                continue
            except ConnectionError:
                self._explain_loss()

    def receive(self) -> bytes | bytearray:
        while (message := self._take_message()) is None:
            self._check()
            if not self._read():
                self._explain_loss()
        return message

    def last_words(self) -> bytes | bytearray | None:
        if sys.platform == "win32" or self._exit_code is not None:
            return None
        deadline = time.monotonic() + _LAST_WORDS_SECONDS
        with suppress(Stopped, ProcessLookupError):
            os.kill(self._pid, signal.SIGUSR1)
            while time.monotonic() < deadline and self._read():
                if (message := self._take_message()) is not None:
                    return message
        return None

    def close(self) -> None:
        if self._exit_code is None:
            self._exit_code = -1
            try:
                self._exit_code, cpu = self._end(self._pid)
            finally:
                self._connection.close()
            self._meter.cpu_of_ended_processes += cpu

    def _check(self) -> None:
        self._interrupt()
        self._meter.check(self._pid)

    def _read(self) -> bool:
        """Wait up to a tick for more bytes. False once the other side has hung up."""
        try:
            data = self._connection.recv(2**16)
        except TimeoutError:
            return True
        except ConnectionError:
            return False
        self._received += data
        return bool(data)

    def _take_message(self) -> bytearray | None:
        if len(self._received) < wire.HEADER.size:
            return None
        try:
            size = wire.message_size(self._received)
        except wire.WireError:
            raise Stopped(GARBLED) from None
        if len(self._received) < size:
            return None
        message, self._received = self._received[:size], self._received[size:]
        return message

    def _explain_loss(self) -> NoReturn:
        # Code that closes its socket and lives on must not pass for a kill from outside.
        if not self._has_exited():
            self.close()
            raise Stopped("closed the grader's own connection")
        self.close()
        self._meter.check_total()
        code = self._exit_code or 0
        if code >= 0:
            raise Stopped(f"ended the Python process (exit code {code}) instead of returning")
        name = next((s.name for s in signal.Signals if s == -code), f"signal {-code}")
        if name in _FROM_OUTSIDE:
            raise Interference(f"the code's process was killed from outside ({name})")
        raise Stopped(f"crashed Python ({name})")

    def _has_exited(self) -> bool:
        while usage_of(self._pid):
            try:
                self._check()
            except Stopped:
                return False
            time.sleep(0.002)
        return True


class LocalProcess:
    """Runs trusted code, a reference or a known mistake, in this process by the same protocol."""

    _numbers = itertools.count()

    def __init__(self) -> None:
        self._messages: deque[bytes] = deque()
        self._host = Host(self._messages.append, bytes, f"_trusted{next(self._numbers)}")

    def send(self, message: bytes) -> None:
        self._host.handle(message)

    def receive(self) -> bytes:
        return self._messages.popleft()

    def last_words(self) -> None:
        return None

    def close(self) -> None:
        self._host.loader.close()
