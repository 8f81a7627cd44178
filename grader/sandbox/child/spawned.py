"""A learner's process where there is no fork server: on macOS and Windows. It is not confined."""

import os
import pickle
import socket
import sys
import threading
from contextlib import suppress

from grader.sandbox.child import libraries
from grader.sandbox.child.serving import Service
from grader.sandbox.limits import Limits, MissingPackage

_NO_ERROR_DIALOGS = 0x8003


def main() -> None:
    settings, port, token = pickle.load(sys.stdin.buffer)
    try:
        service = Service(settings)
    except MissingPackage as error:
        sys.exit(f"MissingPackage: {error}")
    libraries.restrict_imports(libraries.importable(settings))
    connection = socket.socket()
    connection.connect(("127.0.0.1", port))
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    connection.sendall(token)
    service.enter(pickle.load(sys.stdin.buffer))
    lifeline = os.dup(0)
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(nowhere, descriptor)
    _limit(settings.limits)
    threading.Thread(target=_exit_when_closed, args=[lifeline], daemon=True).start()
    service.run(connection)


def _limit(limits: Limits) -> None:
    """What the system offers. The trusted side watches time, memory and the folder."""
    if sys.platform == "win32":
        import msvcrt

        msvcrt.SetErrorMode(_NO_ERROR_DIALOGS)  # a crash would wait for a click
    else:
        with suppress(ImportError, ValueError):
            import resource

            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_FSIZE, (limits.folder_mib * 2**20,) * 2)


def _exit_when_closed(lifeline: int) -> None:
    os.read(lifeline, 1)
    os._exit(1)
