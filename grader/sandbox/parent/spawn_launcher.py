"""Starts learner processes where there is no fork server: on macOS and Windows."""

import json
import os
import socket
import subprocess
from contextlib import suppress

from grader.sandbox.limits import End, Interference, MissingPackage
from grader.sandbox.parent.interpreter import last_error, start_python
from grader.sandbox.settings import Settings

_START_SECONDS = 120


class SpawnLauncher:
    """Keeps one process warming up ahead of need. It connects back over loopback."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._spawn()

    def wait_until_ready(self) -> bool:
        while self._connection is None:
            if self._next.poll() is not None:
                reason = last_error(self._next)
                self.close()
                self._spawn()
                if reason.startswith("MissingPackage: "):
                    raise MissingPackage(reason.partition(": ")[2])
                raise Interference(f"a process for the code could not be started: {reason}")
            with suppress(TimeoutError):
                self._accept()
        return False

    def launch(self) -> tuple[socket.socket, End]:
        self.wait_until_ready()
        connection, process = self._connection, self._next
        assert connection is not None
        self._listener.close()
        self._spawn()
        return connection, lambda pid: (_kill(process), 0.0)

    def branch(self) -> "SpawnLauncher":
        return SpawnLauncher(self._settings)

    def close(self) -> None:
        _kill(self._next)
        self._listener.close()
        if self._connection:
            self._connection.close()

    def _spawn(self) -> None:
        self._connection: socket.socket | None = None
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._listener.settimeout(0.1)
        self._token = os.urandom(16).hex()
        self._next = start_python("spawned", subprocess.PIPE)
        port = self._listener.getsockname()[1]
        settings = {"packages": self._settings.packages, "port": port, "token": self._token}
        assert self._next.stdin is not None
        self._next.stdin.write(json.dumps(settings).encode() + b"\n")
        self._next.stdin.flush()

    def _accept(self) -> None:
        connection, _ = self._listener.accept()
        connection.settimeout(_START_SECONDS)
        if connection.recv(len(self._token)) == self._token.encode():
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._connection = connection
        else:
            connection.close()


def _kill(process: subprocess.Popen[bytes]) -> int:
    with process:
        process.kill()
    return process.returncode
