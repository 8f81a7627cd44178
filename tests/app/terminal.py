"""Runs a program on a real pseudo-terminal."""

import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import termios
import time

from support import ENVIRONMENT

_ESCAPES = re.compile(rb"\x1b\[[0-9;?<>$ ]*[a-zA-Z]")


class Terminal:
    def __init__(self, command, cwd, env=None, size=(120, 40)):
        self._master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", size[1], size[0], 0, 0))
        unset = ("NO_COLOR", "COLUMNS", "LINES", "VISUAL", "EDITOR")
        inherited = {name: value for name, value in ENVIRONMENT.items() if name not in unset}
        self.raw = b""
        self._seen = 0
        self.process = subprocess.Popen(
            list(map(str, command)),
            cwd=cwd,
            env=inherited | {"TERM": "xterm-256color"} | (env or {}),
            stdin=slave,
            stdout=slave,
            stderr=slave,
            start_new_session=True,
        )
        os.close(slave)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.process.kill()
        self.process.wait()
        os.close(self._master)

    def type(self, keys):
        os.write(self._master, keys.encode())

    def expect(self, text, seconds=60):
        """Wait until this is written, after whatever was last waited for."""
        deadline = time.monotonic() + seconds
        while text.encode() not in (written := _ESCAPES.sub(b"", self.raw[self._seen :])):
            assert time.monotonic() < deadline and self._read(1) is not None, (
                f"{text!r} did not come:\n{written.decode(errors='replace')[-3000:]}"
            )
        self._seen = len(self.raw)

    def settle(self, seconds):
        """Wait until nothing has been written for this long."""
        while self._read(seconds):
            pass
        self._seen = len(self.raw)

    def exit_code(self):
        deadline = time.monotonic() + 60
        while self._read(1) is not None and time.monotonic() < deadline:
            pass
        return self.process.wait(10)

    def _read(self, seconds):
        """None once the program has gone."""
        if not select.select([self._master], [], [], seconds)[0]:
            return b""
        try:
            data = os.read(self._master, 2**16)
        except OSError:
            return None
        self.raw += data
        return data or None
