"""The trusted side's end of a fork server."""

import json
import os
import socket
import subprocess
from contextlib import suppress
from copy import copy
from dataclasses import asdict
from typing import Any

from grader.sandbox.limits import CannotConfine, End, Interference, MissingPackage
from grader.sandbox.parent.interpreter import last_error, start_python
from grader.sandbox.settings import Confinement, Settings


class ForkLauncher:
    _server: subprocess.Popen[bytes] | None
    """None for a branch, which is the child of another server."""
    _ready: bool

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._confined = True
        self._start()

    def wait_until_ready(self) -> bool:
        if self._ready and self._has_hung_up():
            self._restart()
        if not self._ready:
            match self._read():
                case ["MissingPackage", reason]:
                    raise MissingPackage(reason)
                case ["CannotConfine", reason]:
                    if self._settings.confinement is Confinement.REQUIRED:
                        raise CannotConfine(reason)
                    self._confined = False
                    self._restart()
                    return self.wait_until_ready()
            self._ready = True
        return self._confined

    def launch(self) -> tuple[socket.socket, End]:
        self.wait_until_ready()
        control = self._control
        connection = self._ask_for(b"learner", socket.SOCK_STREAM)
        return connection, lambda pid: self._end(pid) if self._control is control else (0, 0.0)

    def branch(self) -> "ForkLauncher":
        """The server forks a copy of itself, which is far quicker than starting another."""
        branch = copy(self)
        branch._server = None
        branch._control = self._ask_for(b"branch %d" % os.getpid(), socket.SOCK_SEQPACKET)
        return branch

    def close(self) -> None:
        with self._control, suppress(OSError):
            self._control.shutdown(socket.SHUT_WR)  # also ends a copy that a fork took along
            if self._server and not self._ready:
                self._server.kill()
            while self._control.recv(2**12):  # it hangs up once its children are gone
                pass
        if self._server:
            self._server.communicate()

    def _start(self) -> None:
        self._ready = False
        self._control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            self._server = start_python("server", theirs)
        settings = asdict(self._settings) | {"confinement": None, "confine": self._confined}
        self._control.send(json.dumps(settings).encode())

    def _restart(self) -> None:
        self.close()
        self._start()

    def _ask_for(self, command: bytes, kind: socket.SocketKind) -> socket.socket:
        """A connection to a new process. If the server is gone, it hangs up at once."""
        ours, theirs = socket.socketpair(type=kind)
        with theirs, suppress(ConnectionError):
            socket.send_fds(self._control, [command], [theirs.fileno()])
        return ours

    def _has_hung_up(self) -> bool:
        try:
            return not self._control.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT)
        except OSError as error:
            return not isinstance(error, BlockingIOError)

    def _end(self, pid: int) -> tuple[int, float]:
        with suppress(ConnectionError):
            self._control.send(b"end %d" % pid)
        code, cpu = self._read()
        return code, cpu

    def _read(self) -> Any:
        with suppress(ConnectionError):
            if reply := self._control.recv(2**12):
                return json.loads(reply)
        reason = (self._server and last_error(self._server)) or "it was killed"
        self._restart()
        raise Interference(f"the fork server stopped: {reason}")
