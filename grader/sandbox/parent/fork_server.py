"""The trusted side's end of a fork server. `child.server` lists the commands."""

import json
import os
import pickle
import signal
import socket
import subprocess
from contextlib import suppress
from copy import copy
from pathlib import Path
from typing import Any

from grader.sandbox.limits import CannotConfine, Interference, MissingPackage
from grader.sandbox.parent.interpreter import last_error, start_python
from grader.sandbox.parent.process import Ending
from grader.sandbox.settings import Settings
from grader.sandbox.usage import Usage, usage_of

_ERRORS = {error.__name__: error for error in (CannotConfine, MissingPackage, Interference)}


class ForkServer:
    """Starts the server again if it is lost."""

    _server: subprocess.Popen[bytes] | None
    """None for a branch, which is the child of another server."""
    _method: str | None
    _ready: bool
    memory_at_start: int

    def __init__(self, settings: Settings, root: Path) -> None:
        self.settings = settings
        self._root = root
        self._start()

    def wait_until_ready(self) -> str | None:
        if self._ready and self._has_hung_up():
            self._restart()
        if not self._ready:
            self._method, self.memory_at_start = self.read()
            self._ready = True
        return self._method

    def start(self, folder: Path) -> "_Forked":
        self.wait_until_ready()
        connection = self._connect(socket.SOCK_STREAM, "learner", str(folder))
        try:
            return _Forked(self, connection, *self.read())
        except BaseException:
            connection.close()
            raise

    def branch(self, root: Path) -> "ForkServer":
        """The server forks a copy of itself, which is far quicker than starting another."""
        branch = copy(self)
        branch._server, branch._root, branch._unread = None, root, 0
        branch.control = self._connect(socket.SOCK_SEQPACKET, "branch", str(root), os.getpid())
        return branch

    def close(self) -> None:
        with self.control, suppress(OSError):
            if self._server and not self._ready:
                self._server.kill()
            self.tell("quit")
            while self.control.recv(2**12):  # it hangs up once its children are gone
                pass
        if self._server:
            self._server.communicate()

    def tell(self, *command: object) -> None:
        with suppress(ConnectionError):
            self.control.send(json.dumps(command).encode())

    def read(self) -> Any:
        """The reply to the last command, past those that Ctrl-C kept us from reading."""
        self._unread += 1
        reply = b"?"
        while self._unread and reply:
            try:
                reply = self.control.recv(2**16)
            except ConnectionError:
                reply = b""
            self._unread -= 1
        if not reply:
            reason = (self._server and last_error(self._server)) or "it was killed"
            self._restart()
            raise Interference(f"the fork server stopped: {reason}")
        match json.loads(reply):
            case {"error": kind, "reason": reason}:
                if not self._ready:
                    self._restart()  # so that asking again gives the same answer
                raise _ERRORS[kind](reason)
            case values:
                return values

    def _start(self) -> None:
        self._ready, self._unread = False, 0
        self._root.mkdir(0o700, parents=True, exist_ok=True)
        (self._root / "settings").write_bytes(pickle.dumps(self.settings))
        self.control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            self._server = start_python("server", theirs, self.settings, self._root)

    def _restart(self) -> None:
        self.close()
        self._start()

    def _connect(self, kind: socket.SocketKind, *command: object) -> socket.socket:
        """A connection to a new process. If the server is gone, it hangs up at once."""
        ours, theirs = socket.socketpair(type=kind)
        with theirs, suppress(ConnectionError):
            socket.send_fds(self.control, [json.dumps(command).encode()], [theirs.fileno()])
        return ours

    def _has_hung_up(self) -> bool:
        try:
            return not self.control.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT)
        except OSError as error:
            return not isinstance(error, BlockingIOError)


class _Forked:
    def __init__(self, server: ForkServer, connection: socket.socket, pid: int) -> None:
        self.connection = connection
        self.memory_at_start = server.memory_at_start
        self._server, self._control, self._pid = server, server.control, pid
        self._has_programs = bool(server.settings.programs)

    def usage(self) -> Usage | None:
        return usage_of(self._pid, self._has_programs)

    def signal(self, number: int) -> None:
        if self._has_its_server():
            self._server.tell("signal", self._pid, number)

    def end(self) -> Ending:
        try:
            if not self._has_its_server():
                raise Interference("the fork server stopped")
            self._server.tell("end", self._pid)
            return Ending(*self._server.read())
        except Interference:
            if self._has_programs:  # the process died with its server, but they didn't
                with suppress(OSError):
                    os.killpg(self._pid, signal.SIGKILL)
            return Ending(-signal.SIGKILL)

    def _has_its_server(self) -> bool:
        return self._server.control is self._control and self._control.fileno() >= 0
