"""Stands in for ordinary calls that confinement has to refuse, where they are harmless.

This is for convenience only: code that goes round these meets the refusal itself.
"""

import ctypes
import errno
import importlib
import mmap
import os
import shutil
import struct
from collections.abc import Callable
from functools import wraps
from typing import Any

from grader.sandbox.confine.access import is_within

SIGNAL_REQUEST = struct.Struct("ii")
"""A pid and a signal's number."""


def install(programs: bool) -> None:
    if programs:
        _share_locks_without_files()
    for name, fallback in _FALLBACKS.items():
        real = getattr(os, name)
        shim = _falling_back(real, *fallback)
        setattr(os, name, shim)
        for kind in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
            if real in kind:
                kind.add(shim)


def signal_through_server(pipe: int) -> None:
    """`subprocess` and `multiprocessing` stop what they started. The server checks that it is."""

    def kill(pid: int, number: int, /) -> None:
        try:
            os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        except OSError:  # it is no child of this process
            raise PermissionError(errno.EPERM, os.strerror(errno.EPERM)) from None
        os.write(pipe, SIGNAL_REQUEST.pack(pid, number))

    os.kill = kill


def _share_locks_without_files() -> None:
    """`multiprocessing` keeps its locks in /dev/shm, which all learners would have in common."""
    import multiprocessing

    native = importlib.import_module("_multiprocessing")
    real = native.SemLock
    initialise = ctypes.CDLL(None).sem_init
    pages = []

    def make(kind: int, value: int, most: int, name: str, unlink: bool) -> Any:
        pages.append(ctypes.c_char.from_buffer(mmap.mmap(-1, mmap.PAGESIZE)))
        initialise(ctypes.byref(pages[-1]), 1, value)
        return real._rebuild(ctypes.addressof(pages[-1]), kind, most, None)

    vars(make).update(SEM_VALUE_MAX=real.SEM_VALUE_MAX, _rebuild=real._rebuild)
    vars(native)["SemLock"] = make
    multiprocessing.set_start_method("fork", force=True)  # the others need a socket or a name


def _falling_back(
    real: Callable[..., None], number: int, fallback: Callable[..., None]
) -> Callable[..., None]:
    @wraps(real)
    def shim(*args: Any, **kwargs: Any) -> None:
        try:
            real(*args, **kwargs)
        except OSError as error:
            if error.errno != number or not args or not _is_in_folder(args[0]):
                raise
            fallback(*args)

    return shim


def _is_in_folder(path: Any) -> bool:
    return is_within(os.fsdecode(os.path.realpath(path)), os.environ.get("HOME", "?"))


def _change_nothing(path: Any, *_: object) -> None:
    os.stat(path)  # noqa: PTH116


def _truncate(path: Any, length: int) -> None:
    with open(path, "r+b") as file:  # noqa: PTH123
        file.truncate(length)


def _move(source: Any, target: Any) -> None:
    """Landlock's first version can't rename from one folder to another."""
    if os.path.isdir(source):  # noqa: PTH112
        shutil.copytree(source, target)
        shutil.rmtree(source)
    else:
        shutil.copyfile(source, target)
        os.unlink(source)  # noqa: PTH108


_FALLBACKS: dict[str, tuple[int, Callable[..., None]]] = {
    "chmod": (errno.EPERM, _change_nothing),
    "utime": (errno.EPERM, _change_nothing),
    "truncate": (errno.EPERM, _truncate),
    "rename": (errno.EXDEV, _move),
    "replace": (errno.EXDEV, _move),
}
