"""A learner's process where there is no fork server: on macOS and Windows. It is not confined."""

import json
import os
import socket
import sys
import threading

from grader.sandbox.child.serving import Service, warm_up
from grader.sandbox.limits import MissingPackage


def main() -> None:
    settings = json.loads(sys.stdin.buffer.readline())
    try:
        warm_up(settings["packages"])
    except MissingPackage as error:
        sys.exit(f"MissingPackage: {error}")
    lifeline = os.dup(0)
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(nowhere, descriptor)
    threading.Thread(target=_exit_when_closed, args=[lifeline], daemon=True).start()
    connection = socket.socket()
    connection.connect(("127.0.0.1", settings["port"]))
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    connection.sendall(settings["token"].encode())
    Service().run(connection)


def _exit_when_closed(lifeline: int) -> None:
    os.read(lifeline, 1)
    os._exit(1)
