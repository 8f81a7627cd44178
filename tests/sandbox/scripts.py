"""A service that runs each request as a script, to test the sandbox apart from the marker."""

import contextlib
import io

from grader.sandbox import wire
from grader.sandbox.child import refusals


def framed(text):
    data = text.encode()
    return wire.HEADER.pack(len(data), 0) + data


def text_of(message):
    return bytes(message[wire.HEADER.size :]).decode()


def warm_up():
    pass


class Handler:
    def __init__(self, send, receive):
        self._send = send
        self._names = {"__name__": "script", "refusals": refusals}

    def start(self):
        pass

    def handle(self, request):
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            try:
                exec(text_of(request), self._names)
            except BaseException as error:
                print(f"{type(error).__name__}: {error}")
        self._send(framed(printed.getvalue().strip()))

    def report_stuck(self, frame):
        self._send(framed(frame.f_code.co_name))
