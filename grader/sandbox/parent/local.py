"""Runs trusted code in this process."""

import itertools
from collections import deque

from grader.sandbox.child.dispatcher import Host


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
