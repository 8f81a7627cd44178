"""Makes a learner's file system calls on its behalf, if `Access` allows them.

Each path is copied out of the process once, resolved, checked, and then used here. So nothing
that another of its threads does in between can change which file is reached.
"""

import errno
import os
import stat
from ctypes import c_int

from grader.sandbox.confine.access import OWN_PROC_FILES, Access, is_within
from grader.sandbox.confine.ptrace import Call

NAMES = (
    *("open", "openat", "creat", "mkdir", "mkdirat", "unlink", "unlinkat", "rmdir"),
    *("rename", "renameat", "renameat2"),
)

_HERE = -100
"""`AT_FDCWD`."""
_REMOVE_FOLDER = 0x200
_WRITING = os.O_ACCMODE | os.O_TRUNC


def _error(number: int) -> OSError:
    return OSError(number, os.strerror(number))


class FileCall:
    """Each method has the name and arguments of a system call, and raises what that would."""

    def __init__(self, call: Call, access: Access, folder: str) -> None:
        self._call, self._access, self._folder = call, access, folder

    def open(self, path: int, flags: int, mode: int, *_: int) -> tuple[int, int]:
        return self.openat(_HERE, path, flags, mode)

    def creat(self, path: int, mode: int, *_: int) -> tuple[int, int]:
        return self.openat(_HERE, path, os.O_CREAT | os.O_WRONLY | os.O_TRUNC, mode)

    def openat(self, start: int, path: int, flags: int, mode: int, *_: int) -> tuple[int, int]:
        """A descriptor, which the caller must hand over and close, and the flags."""
        flags, name = c_int(flags).value, self._absolute(start, path)
        try:
            real = _resolve(name, flags & os.O_NOFOLLOW)
        except FileNotFoundError:
            if not flags & os.O_CREAT:
                raise
            real = self._entry(name)
        if flags & _WRITING:
            allowed = self._access.may_write(real, self._folder)
        else:
            allowed = self._access.may_read(real, self._folder) or self._is_its_own(real)
        if not allowed:
            raise _error(errno.EACCES)
        # O_NONBLOCK, since a FIFO among the readable files must not hang us.
        descriptor = os.open(real, flags | os.O_NOFOLLOW | os.O_NONBLOCK, mode & 0o777)
        if not flags & (os.O_NONBLOCK | os.O_PATH):
            os.set_blocking(descriptor, True)
        return descriptor, flags

    def mkdir(self, path: int, mode: int, *_: int) -> None:
        self.mkdirat(_HERE, path, mode)

    def mkdirat(self, start: int, path: int, mode: int, *_: int) -> None:
        name = self._absolute(start, path)
        if os.path.lexists(name):
            raise _error(errno.EEXIST)
        os.mkdir(self._entry(name), mode & 0o777 | stat.S_IRWXU)  # noqa: PTH102

    def unlink(self, path: int, *_: int) -> None:
        self.unlinkat(_HERE, path, 0)

    def rmdir(self, path: int, *_: int) -> None:
        self.unlinkat(_HERE, path, _REMOVE_FOLDER)

    def unlinkat(self, start: int, path: int, flags: int, *_: int) -> None:
        remove = os.rmdir if flags & _REMOVE_FOLDER else os.unlink
        remove(self._entry(self._absolute(start, path)))

    def rename(self, source: int, target: int, *_: int) -> None:
        self.renameat(_HERE, source, _HERE, target)

    def renameat2(self, start: int, source: int, end: int, target: int, flags: int) -> None:
        if c_int(flags).value:
            raise _error(errno.EINVAL)  # as many file systems answer, so callers do without
        self.renameat(start, source, end, target)

    def renameat(self, start: int, source: int, end: int, target: int, *_: int) -> None:
        old, new = self._absolute(start, source), self._absolute(end, target)
        os.rename(self._entry(old), self._entry(new))  # noqa: PTH104

    def check_program(self, path: int, *_: int) -> None:
        """Only for the sake of the error: the broker checks again what really was started."""
        if _resolve(self._absolute(_HERE, path)) not in self._access.programs:
            raise _error(errno.EACCES)

    def _absolute(self, start: int, address: int) -> str:
        path, own = self._call.read_path(address), f"/proc/{self._call.thread}"
        if not path:
            raise _error(errno.ENOENT)
        if path.startswith("/"):
            return own + path.removeprefix("/proc/self") if is_within(path, "/proc/self") else path
        start = c_int(start).value
        return f"{own}/cwd/{path}" if start == _HERE else f"{own}/fd/{start}/{path}"

    def _entry(self, path: str) -> str:
        """The real path of something to be made or removed, which must be in the folder."""
        parent, _, name = path.rstrip("/").rpartition("/")
        parent = _resolve(parent or "/")
        if name in ("", ".", "..") or not is_within(parent, self._folder):
            raise _error(errno.EACCES)
        return f"{parent}/{name}"

    def _is_its_own(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        thread = self._call.thread
        own = (f"/proc/{thread}", f"/proc/{os.getpgid(thread)}")
        return name in OWN_PROC_FILES and folder in own


def _resolve(path: str, flags: int = 0) -> str:
    """As the kernel resolves it, which `os.path.realpath` doesn't after a loop of links."""
    descriptor = os.open(path, os.O_PATH | flags)
    try:
        return os.readlink(f"/proc/self/fd/{descriptor}")  # noqa: PTH115
    finally:
        os.close(descriptor)
