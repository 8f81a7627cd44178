"""The trusted side's handle on a learner's process."""

import select
import signal
import socket
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, NoReturn, Protocol

from grader.sandbox.framing import HEADER, WireError, message_size
from grader.sandbox.limits import TICK_SECONDS, Interference, Limits, Overrun, Stopped
from grader.sandbox.parent.folder import Folder
from grader.sandbox.parent.meter import Meter
from grader.sandbox.usage import Usage, check_folder, check_process

GARBLED = "wrote to the grader's own connection"

_LOST = "lost its process earlier"
_LAST_WORDS_SECONDS = 1.0
_FOLDER_CHECK_SECONDS = 0.003
"""Too short to fill a folder in."""
_FROM_OUTSIDE = ("SIGKILL", "SIGTERM", "SIGINT", "SIGHUP", "SIGQUIT", "SIGXCPU")
_WINDOWS_CRASHES = {
    0xC0000005: "access violation",
    0xC000001D: "illegal instruction",
    0xC0000094: "division by zero",
    0xC00000FD: "stack overflow",
    0xC0000374: "heap corruption",
    0xC0000409: "abort",
}


class Ending(NamedTuple):
    exit_code: int
    cpu_seconds: float = 0.0
    overrun: str | None = None
    """Why the fork server killed it, if it did."""


class Child(Protocol):
    """A process, as whatever started it knows it."""

    connection: socket.socket
    memory_at_start: int

    def usage(self) -> Usage | None: ...

    def signal(self, number: int) -> None: ...

    def end(self) -> Ending: ...


def carry_on() -> None:
    pass


class Process:
    """Never blocks for longer than a tick without checking the limits.

    After an `Overrun` the process may still be alive, until it is closed.
    """

    def __init__(self, child: Child, folder: Folder, limits: Limits) -> None:
        self._child, self._folder, self._limits = child, folder, limits
        self._connection = child.connection
        self._meter, self._cancel = Meter(limits), carry_on
        self._received = bytearray()
        self._ending: Ending | None = None
        self._interrupted = self._used = False
        self._cpu_charged = 0.0
        folder.closers.add(self.close)
        # The process sends this once it is confined, and before it has seen any untrusted code.
        self._connection.settimeout(None)
        if not self._connection.recv(1):
            self.close()
            raise Interference("a process for the code could not be started")
        self._connection.settimeout(TICK_SECONDS)
        self._looked = self._sent = self._folder_due = time.monotonic()

    def __enter__(self) -> "Process":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def watch(self, meter: Meter, interrupt: Callable[[], None] = carry_on) -> None:
        """Charge `meter` from now on. `interrupt` is called at each tick, and may raise."""
        if self._used and (usage := self.usage()):
            self._meter.charge(self._new_cpu(usage.cpu_seconds))
        self._meter, self._cancel = meter, interrupt

    def usage(self) -> Usage | None:
        """None once it has ended."""
        return None if self._ending else self._child.usage()

    def send(self, message: bytes) -> None:
        if self._ending:
            raise Stopped(_LOST)
        self._used, self._sent = True, time.monotonic()
        unsent = memoryview(message)
        while True:
            try:
                if not (unsent := unsent[self._connection.send(unsent) :]):
                    return
            except TimeoutError:
                pass
            except ConnectionError:
                self._explain_loss()
            self._check()

    def receive(self) -> bytes | bytearray:
        if self._ending:
            raise Stopped(_LOST)
        while not self._received or (message := self._take_message()) is None:
            self._check()
            if not self._read():
                self._explain_loss()
        self._check_folder()
        return message

    def interrupt(self) -> None:
        """Raise `KeyboardInterrupt` in the code, as Ctrl-C does. Not on Windows."""
        if not self._ending:
            self._interrupted = True
            self._child.signal(signal.SIGINT)

    def last_words(self) -> bytes | bytearray | None:
        """Ask a process that has overrun where it is. It ends once it has answered."""
        if sys.platform == "win32" or self._ending:
            return None
        self._child.signal(signal.SIGUSR1)
        deadline = time.monotonic() + _LAST_WORDS_SECONDS
        with suppress(Stopped):
            while time.monotonic() < deadline and self._read():
                if (message := self._take_message()) is not None:
                    return message
        return None

    def close(self) -> None:
        if self._ending is None:
            self._ending = Ending(-1)
            self._folder.closers.discard(self.close)
            with self._connection:
                self._ending = self._child.end()
            self._meter.charge(self._new_cpu(self._ending.cpu_seconds))

    def _new_cpu(self, total: float) -> float:
        used, self._cpu_charged = max(0.0, total - self._cpu_charged), total
        return used

    def _check(self) -> None:
        self._cancel()
        now = time.monotonic()
        if now - self._looked < TICK_SECONDS:
            return
        # A long gap means that we were suspended ourselves, so it isn't counted.
        waited = min(now - max(self._looked, self._sent), 4 * TICK_SECONDS)
        self._looked = now
        if (usage := self._child.usage()) is None:
            self._meter.charge(0.0, 0.0, waited)
        else:
            check_process(usage, self._limits, self._child.memory_at_start)
            cpu = self._new_cpu(usage.cpu_seconds)
            # If it has answered, it is we who keep it waiting.
            asleep = usage.sleeping and not self._has_answered()
            self._meter.charge(cpu, max(0.0, waited - cpu) if asleep else 0.0, waited)
            self._check_folder()
        self._looked = time.monotonic()  # off Linux, looking can itself take longer than a tick
        self._meter.check_call()

    def _has_answered(self) -> bool:
        readable = select.select([self._connection], [], [], 0)[0]
        with suppress(ConnectionError):
            return bool(readable and self._connection.recv(1, socket.MSG_PEEK))
        return False

    def _check_folder(self) -> None:
        if (now := time.monotonic()) >= self._folder_due:
            check_folder(str(self._folder.path), self._limits)
            # Looking through many provided files must not become most of the work.
            self._folder_due = now + max(_FOLDER_CHECK_SECONDS, 10 * (time.monotonic() - now))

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
        if len(self._received) < HEADER.size:
            return None
        try:
            size = message_size(self._received)
        except WireError:
            raise Stopped(GARBLED) from None
        if len(self._received) < size:
            return None
        message, self._received = self._received, self._received[size:]
        del message[size:]
        return message

    def _explain_loss(self) -> NoReturn:
        # Code that closes its socket and lives on must not pass for a kill from outside.
        exited = self._has_exited()
        self.close()
        assert self._ending is not None
        code, _, overrun = self._ending
        if overrun:
            raise Overrun(overrun)
        if not exited:
            raise Stopped("closed the grader's own connection")
        self._meter.check_total()
        if code >= 0xC0000000:  # Windows gives a fault's status as the exit code
            raise Stopped(f"crashed Python ({_WINDOWS_CRASHES.get(code, f'status {code:#X}')})")
        if code >= 0:
            raise Stopped(f"ended the Python process (exit code {code}) instead of returning")
        name = next((s.name for s in signal.Signals if s == -code), f"signal {-code}")
        if name in _FROM_OUTSIDE and not (name == "SIGINT" and self._interrupted):
            raise Interference(f"the code's process was killed from outside ({name})")
        raise Stopped(f"crashed Python ({name})")

    def _has_exited(self) -> bool:
        while self._child.usage():
            try:
                self._check()
            except Stopped:
                return False
            time.sleep(0.002)
        return True
