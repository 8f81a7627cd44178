"""Starts learner processes: from a fork server on Linux, by spawning elsewhere.

This imports no NumPy, so that the server can warm up while the trusted side is still importing.
"""

import json
import os
import socket
import subprocess
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass
from enum import Enum
from pathlib import Path
from typing import Any, Protocol

from grader.sandbox.limits import ONE_THREAD, CannotConfine, Interference, Limits, MissingPackage

End = Callable[[int], tuple[int, float]]
"""Kills the process with this pid, and gives its exit code and CPU seconds."""

_START_SECONDS = 120
_PASSED_ON = (
    "LD_LIBRARY_PATH",
    "SYSTEMROOT",
    "PYTHONHOME",
    "OPENBLAS_CORETYPE",
    "OPENBLAS_L2_SIZE",
)
_ENVIRONMENT = ONE_THREAD | {
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "MALLOC_TRIM_THRESHOLD_": str(2**24),  # reuse freed pages: faulting in new ones is slow
    "MALLOC_MMAP_THRESHOLD_": str(2**22),
    "MALLOC_ARENA_MAX": "1",  # each arena would take 64 MiB of the memory limit
}


class Confinement(Enum):
    REQUIRED = "required"
    """For other people's code."""
    IF_POSSIBLE = "if possible"
    """For a learner's own code, and for `--unconfined`."""


@dataclass(frozen=True)
class Settings:
    packages: tuple[str, ...]
    limits: Limits
    confinement: Confinement
    secrets: tuple[str, ...] = ()
    """Paths that stay unreadable even if they lie within an allowed package."""
    landlock_rights: int | None = None


class Launcher(Protocol):
    def wait_until_ready(self) -> bool:
        """Whether the processes will be confined. Raises if none can be started."""

    def launch(self) -> tuple[socket.socket, End]: ...

    def close(self) -> None: ...


def start_launcher(settings: Settings) -> Launcher:
    if sys.platform == "linux" and hasattr(os, "fork"):
        return _ForkServer(settings)
    if settings.confinement is Confinement.REQUIRED:
        raise CannotConfine("confinement needs Linux")
    return _Spawner(settings)


def _start_python(module: str, stdin: Any) -> subprocess.Popen[bytes]:
    """A clean interpreter: our import path, but not our folder, environment or terminal."""
    here = Path.cwd()
    path = [entry for entry in sys.path if entry and Path(entry) != here]
    path.append(str(Path(__file__).parents[2]))
    code = (
        f"import sys; sys.path[:] = sys.argv[1:]; from {__package__}.{module} import main; main()"
    )
    # A Windows environment's python.exe is only a launcher, whose CPU time would tell nothing.
    python = getattr(sys, "_base_executable", "") if sys.platform == "win32" else sys.executable
    return subprocess.Popen(
        [python, "-S", "-P", "-c", code, *path],
        stdin=stdin,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        cwd=here.anchor,
        env=_ENVIRONMENT | {name: os.environ[name] for name in _PASSED_ON if name in os.environ},
        start_new_session=True,
    )


def _last_line(lines: Iterable[bytes] | None) -> str:
    return b"".join(list(lines or ())[-1:]).decode(errors="replace").strip()


class _ForkServer:
    _server: subprocess.Popen[bytes]
    _ready: bool

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._confined = True
        self._start()

    def wait_until_ready(self) -> bool:
        if self._server.poll() is not None and self._ready:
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
        ours, theirs = socket.socketpair()
        with theirs, suppress(ConnectionError):  # then no greeting comes, which tells the caller
            socket.send_fds(self._control, [b"fork"], [theirs.fileno()])
        server = self._server
        return ours, lambda pid: self._end(pid) if self._server is server else (0, 0.0)

    def close(self) -> None:
        with suppress(OSError):
            self._control.shutdown(socket.SHUT_RDWR)  # also ends a copy that a fork took along
        self._control.close()
        if not self._ready:
            self._server.kill()
        self._server.communicate()

    def _start(self) -> None:
        self._ready = False
        self._control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            self._server = _start_python("server", theirs)
        settings = asdict(self._settings) | {"confinement": None, "confine": self._confined}
        self._control.send(json.dumps(settings).encode())

    def _restart(self) -> None:
        self.close()
        self._start()

    def _end(self, pid: int) -> tuple[int, float]:
        with suppress(ConnectionError):
            self._control.send(b"%d" % pid)
        code, cpu = self._read()
        return code, cpu

    def _read(self) -> Any:
        with suppress(ConnectionError):
            if reply := self._control.recv(2**12):
                return json.loads(reply)
        reason = _last_line(self._server.stderr) or "it was killed"
        self._restart()
        raise Interference(f"the fork server stopped: {reason}")


class _Spawner:
    """Keeps one process warming up ahead of need. It connects back over loopback."""

    def __init__(self, settings: Settings) -> None:
        self._packages = settings.packages
        self._spawn()

    def wait_until_ready(self) -> bool:
        while self._connection is None:
            if self._next.poll() is not None:
                reason = _last_line(self._next.stderr)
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
        self._next = _start_python("spawned", subprocess.PIPE)
        port = self._listener.getsockname()[1]
        settings = {"packages": self._packages, "port": port, "token": self._token}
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
