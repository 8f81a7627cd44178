"""A working folder, and the connection to the process in it."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from grader.remote.classes import RemoteClass
from grader.remote.objects import Objects
from grader.sandbox.channel import Channel
from grader.sandbox.framing import WireError
from grader.sandbox.limits import Overrun, Stopped
from grader.sandbox.parent.folder import Folder
from grader.sandbox.parent.launch import Launcher
from grader.sandbox.parent.process import GARBLED, Process
from grader.sandbox.protocol import RECORDS
from grader.sandbox.source import Modules
from grader.sandbox.wire import Codec

MAX_REQUESTS = 100_000
MAX_RECEIVED_BYTES = 96 * 2**20
"""For one check, which may keep all that it gets."""


class Connection:
    objects: Objects = None  # type: ignore[assignment]
    """Of the session whose turn it is."""

    def __init__(self, process: Process, packages: tuple[str, ...]) -> None:
        self.process = process
        self.classes: dict[int, RemoteClass] = {}
        self.sources: list[Modules] = []
        """Of each program that has been loaded."""
        self.is_patched = False
        """Whether a suite has set or deleted an attribute there."""
        self.is_reading = False
        self.messages = self._received = 0
        refer: Callable[[Any], Any] = lambda value: self.objects.refer(value)  # noqa: E731
        codec = Codec(packages, refer, lambda *parts: self.objects.resolve(*parts), RECORDS)
        self.channel = Channel(codec, trusted=True)

    def begin_check(self) -> None:
        self.messages = self._received = 0
        self.channel.clear()

    def receive(self) -> Any:
        message = self.process.receive()
        self.messages += 1
        self._received += len(message)
        if self._received > MAX_RECEIVED_BYTES or self.messages > MAX_REQUESTS:
            raise Overrun("gave back far more than this check asks for")
        return self.read(message)

    def read(self, message: bytes | bytearray) -> Any:
        self.is_reading = True
        try:
            return self.channel.unpack(message)
        except WireError as error:
            is_garbled = str(error).startswith("is not in")
            raise Stopped(GARBLED if is_garbled else f"gave back data that {error}") from None
        finally:
            self.is_reading = False


class Sandbox:
    """A folder with at most one process in it. Each is made when it is first needed."""

    def __init__(
        self, launcher: Launcher, packages: tuple[str, ...], files: Mapping[str, Path | bytes]
    ) -> None:
        self.connection: Connection | None = None
        self.last_path = ""
        """Of its folder, if it has had one."""
        self._launcher, self._packages, self._files = launcher, packages, files
        self._folder: Folder | None = None
        self._stack = ExitStack()

    def __enter__(self) -> "Sandbox":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @property
    def folder(self) -> Folder:
        if self._folder is None:
            self._folder = self._stack.enter_context(self._launcher.folder(self._files))
            self.last_path = str(self._folder.path)
        return self._folder

    def connect(self) -> Connection:
        if self.connection is None:
            self.connection = Connection(self._launcher.launch(self.folder), self._packages)
        return self.connection

    def tidy(self) -> None:
        """Leave the folder as it was provided."""
        if self._folder:
            self._folder.reset(self._files)

    def end_process(self) -> None:
        connection, self.connection = self.connection, None
        if connection:
            connection.process.close()

    def close(self) -> None:
        self.connection = self._folder = None
        self._stack.close()  # which ends the process
