"""Removes what untrusted code has written, however it has arranged it."""

# pathlib would take longer than the system calls do.
# ruff: noqa: PTH101, PTH104, PTH106, PTH108, PTH118, PTH208

import os
import stat
import sys
from contextlib import suppress

_MAX_PATH = 1024


def remove(path: str) -> None:
    """Remove a file or a tree, following no link. Unlike `shutil.rmtree`, at any depth."""
    pending = [path]
    while pending:
        current = pending.pop()
        with suppress(FileNotFoundError):
            mode = os.lstat(current).st_mode
            if not stat.S_ISDIR(mode):
                if sys.platform == "win32" and not mode & stat.S_IWRITE:
                    os.chmod(current, stat.S_IWRITE)
                os.unlink(current)
                continue
            if mode & stat.S_IRWXU != stat.S_IRWXU:
                os.chmod(current, stat.S_IRWXU)
            if len(current) > len(path) + _MAX_PATH:  # move it up, while it can still be named
                pending.append(os.path.join(path, os.urandom(8).hex()))
                os.rename(current, pending[-1])
            elif names := os.listdir(current):
                pending += [current, *(os.path.join(current, name) for name in names)]
            else:
                os.rmdir(current)
