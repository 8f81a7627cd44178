"""The life of a learner's process, whether it was forked or spawned.

A service is a module of this package. It is imported first, then the allowed packages. Then its
function `warm_up` is called, and one of its class `Handler` is made, all before the forks.
"""

import importlib
import os
import signal
import socket
import sys
import tempfile
from types import FrameType
from typing import NoReturn, Protocol

from grader.sandbox.child import libraries
from grader.sandbox.framing import HEADER, message_size
from grader.sandbox.settings import Settings


class Handler(Protocol):
    """Made with a function that sends a message, and one that waits for the next."""

    def start(self) -> None:
        """In each learner's process, before its first request."""

    def handle(self, request: bytes) -> None: ...

    def report_stuck(self, frame: FrameType | None) -> None: ...


class Service:
    """Answers requests. It is made before the forks: each page that a child writes is copied."""

    _connection: socket.socket

    def __init__(self, settings: Settings) -> None:
        del sys.argv[1:]
        libraries.prepare(settings)
        name = settings.service
        module = importlib.import_module(name if "." in name else f"{__package__}.{name}")
        libraries.import_ahead(settings)
        module.warm_up(**settings.options)
        self._received = bytearray()
        self._handler: Handler = module.Handler(self._send, self._receive)
        if sys.platform != "win32":
            signal.signal(signal.SIGUSR1, self._last_words)

    def enter(self, folder: str) -> None:
        os.chdir(folder)
        os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = folder
        if sys.platform == "win32":
            os.environ["USERPROFILE"] = os.environ["TEMP"] = os.environ["TMP"] = folder

    def run(self, connection: socket.socket) -> NoReturn:
        """Say that we are ready, then answer until the other side hangs up."""
        self._connection = connection
        try:
            self._handler.start()
            self._send(b"!")
            while True:
                self._handler.handle(self._receive())
        finally:
            os._exit(1)

    def _send(self, message: bytes) -> None:
        self._connection.sendall(message)

    def _receive(self) -> bytes:
        received = self._received
        while len(received) < HEADER.size or len(received) < (size := message_size(received)):
            received += self._connection.recv(2**16) or os._exit(0)
        message = bytes(received[:size])
        del received[:size]
        return message

    def _last_words(self, number: int, frame: FrameType | None) -> None:
        try:
            self._handler.report_stuck(frame)
        finally:
            os._exit(1)
