"""Notes what confinement refuses, so that a learner who loses a mark to it can be flagged.

The notes come from Python's audit events. They enforce nothing, and the code could erase them.
"""

import os
import shutil
import socket
import sys
from contextlib import suppress
from typing import Any

from grader.sandbox.confine.access import OWN_PROC_FILES, Access

ACCESS: Access | None = None
"""Set by the fork server, if it confines."""

_MAX_NOTES = 20
_NETWORK = {"socket.getaddrinfo", "socket.gethostbyname", "socket.connect", "socket.bind"}
_CHANGING = {"os.mkdir", "os.remove", "os.rmdir", "os.rename", "os.truncate"}
_STARTING = {"subprocess.Popen", "os.exec", "os.posix_spawn", "os.system", "os.fork"}
_WATCHED = {"open", "os.listdir", "os.scandir", "socket.__new__", "os.symlink", "os.link"}
_WATCHED |= _NETWORK | _CHANGING | _STARTING


def watch() -> list[str]:
    """A list that grows by a phrase, such as "read /data/x.csv", for each refusal from now on."""
    notes: list[str] = []
    access, folder = ACCESS, os.environ["HOME"]

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event in _WATCHED and access and len(notes) < _MAX_NOTES:
            with suppress(Exception):
                if (note := _refusal(access, folder, event, arguments)) and note not in notes:
                    notes.append(note)

    if access:
        sys.addaudithook(hook)
    return notes


def _refusal(access: Access, folder: str, event: str, arguments: tuple[Any, ...]) -> str | None:
    if event in _NETWORK or event == "socket.__new__":
        return None if socket.AF_UNIX in arguments[1:2] else "use the network"
    if event in ("os.symlink", "os.link"):
        return "make a link"
    if event in _STARTING:
        if event in ("os.fork", "os.system"):
            return None if access.programs else "start a process"
        program = shutil.which(os.fsdecode(arguments[0]))
        allowed = program and os.path.realpath(program) in access.programs
        return None if allowed else f"run {os.fsdecode(arguments[0])}"
    path = os.path.realpath(os.fsdecode(arguments[0] or "."))
    if event == "os.rename" and access.may_write(path, folder):
        path = os.path.realpath(os.fsdecode(arguments[1]))
    if event in _CHANGING or (event == "open" and arguments[2] & os.O_ACCMODE):
        harmless = event == "os.mkdir" and os.access(path, os.F_OK)
        return None if harmless or access.may_write(path, folder) else f"write {path}"
    own = path in (f"/proc/{os.getpid()}/{name}" for name in OWN_PROC_FILES)
    if own or path in sys.path or access.may_read(path, folder) or not os.access(path, os.F_OK):
        return None
    return f"read {path}"
