"""Starts learner processes: from a fork server on Linux, by spawning elsewhere.

This imports no NumPy, so that the server can warm up while the trusted side is still importing.
"""

import os
import sys
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol

from grader.sandbox.limits import CannotConfine, Interference
from grader.sandbox.parent.folder import Files, Folder, Folders
from grader.sandbox.parent.fork_server import ForkServer
from grader.sandbox.parent.process import Child, Process
from grader.sandbox.parent.spawner import Spawner
from grader.sandbox.settings import Confinement, Settings

_WAYS_ON = {
    "win32": "run `wsl --install` once, then install and run grader in its Ubuntu",
    "darwin": "install and run grader in a Linux container, such as\n"
    '`docker run --rm -it -v "$PWD":/work -w /work python:3 bash`',
    "linux": "install libseccomp (`apt-get install libseccomp2`), on a host that has Landlock\n"
    "or lets a process trace its children",
}
HOW_TO_GO_ON = (
    "To check your own work, use `grader check`.\n"
    f"To mark other people's, {_WAYS_ON.get(sys.platform, 'use a Linux host')}.\n"
    "If you trust the code, pass --unconfined: it can then reach your files."
)
"""For the message that goes with `CannotConfine`."""


class _Starter(Protocol):
    def wait_until_ready(self) -> str | None: ...

    def start(self, folder: Path) -> Child: ...

    def branch(self, root: Path) -> "_Starter": ...

    def close(self) -> None: ...


class Launcher:
    """Gives working folders and processes, any number at a time."""

    def __init__(self, settings: Settings, folders: Folders, starter: _Starter) -> None:
        self.settings = settings
        self._folders = folders
        self._starter = starter

    def wait_until_ready(self) -> str | None:
        """How processes will be confined, or None if not. Raises if none can be started."""
        return self._starter.wait_until_ready()

    def folder(
        self, files: Files | None = None, protected: bool = True
    ) -> AbstractContextManager[Folder]:
        """A private working folder; `protected` files are read-only. Its processes end with it."""
        return self._folders.open(files or {}, protected)

    def launch(self, folder: Folder) -> Process:
        try:
            return Process(self._starter.start(folder.path), folder, self.settings.limits)
        except OSError as error:
            raise Interference(f"a process for the code could not be started: {error}") from error

    def branch(self) -> "Launcher":
        """One of its own, for a worker that was forked after this one was ready."""
        folders = Folders(self._folders.root)
        return Launcher(self.settings, folders, self._starter.branch(folders.root))

    def close(self) -> None:
        try:
            self._starter.close()
        finally:
            self._folders.close()


def start_launcher(settings: Settings) -> Launcher:
    forks = sys.platform == "linux" and hasattr(os, "fork")
    if not forks and settings.confinement is Confinement.REQUIRED:
        raise CannotConfine("confinement needs Linux")
    folders = Folders()
    starter = ForkServer(settings, folders.root) if forks else Spawner(settings, folders.root)
    return Launcher(settings, folders, starter)
