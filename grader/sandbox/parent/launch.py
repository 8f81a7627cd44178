"""Starts learner processes: from a fork server on Linux, by spawning elsewhere.

This imports no NumPy, so that the server can warm up while the trusted side is still importing.
"""

import os
import socket
import sys
from typing import Protocol

from grader.sandbox.limits import CannotConfine, End
from grader.sandbox.parent.fork_launcher import ForkLauncher
from grader.sandbox.parent.spawn_launcher import SpawnLauncher
from grader.sandbox.settings import Confinement, Settings


class Launcher(Protocol):
    def wait_until_ready(self) -> bool:
        """Whether the processes will be confined. Raises if none can be started."""

    def launch(self) -> tuple[socket.socket, End]: ...

    def branch(self) -> "Launcher":
        """One of its own, for a worker that was forked after this one was ready."""

    def close(self) -> None: ...


def start_launcher(settings: Settings) -> Launcher:
    if sys.platform == "linux" and hasattr(os, "fork"):
        return ForkLauncher(settings)
    if settings.confinement is Confinement.REQUIRED:
        raise CannotConfine("confinement needs Linux")
    return SpawnLauncher(settings)
