"""Confinement by Landlock, with which the kernel itself decides what files a process may reach.

A process takes on two rulesets, and may do only what both allow. The long one, of all that is
readable, is made once. The short one picks the process's own folder from among the others.
"""

import ctypes
import os
from contextlib import suppress

from landlock import FSAccess, Ruleset

from grader.sandbox.confine.access import OWN_PROC_FILES, Access, is_within
from grader.sandbox.confine.method import Method

_READING = FSAccess.READ_FILE | FSAccess.READ_DIR
_WORKING = (
    _READING
    | FSAccess.WRITE_FILE
    | FSAccess.TRUNCATE
    | FSAccess.MAKE_REG
    | FSAccess.MAKE_DIR
    | FSAccess.REMOVE_FILE
    | FSAccess.REMOVE_DIR
    | FSAccess.REFER
)


class Landlock(Method):
    name: str | None = "landlock"

    def __init__(self, call_filter: bytes, access: Access, rights: int | None = None) -> None:
        """`rights` are those that Landlock is to govern: by default, all that the kernel knows."""
        super().__init__(call_filter)
        ctypes.set_errno(0)  # the library takes any stale errno for a failure of its own call
        try:
            known = FSAccess.all() if rights is None else FSAccess(rights)
            self._shared = Ruleset(known)
        except (OSError, ValueError) as error:  # its ValueError is about the kernel's name
            raise OSError("the kernel lacks it, or has it turned off") from error
        self._working = known & _WORKING
        self._shared.allow(access.root, rules=self._working)
        self._shared.allow("/proc", rules=FSAccess.READ_FILE)
        _allow(self._shared, {path: _reading(path) for path in access.readable})
        self._shared.allow(*access.listable, rules=FSAccess.READ_DIR)
        self._shared.allow(*access.programs, rules=FSAccess.READ_FILE | FSAccess.EXECUTE)
        on_null = self._working & FSAccess.all_file()
        self._shared.allow(os.devnull, rules=on_null)
        tops = {_top(path, access.root) for path in access.readable}
        self._pinned: dict[int, list[int]] = {0: _pin([top for top in tops if "/proc/" in top])}
        own_files = (f"/proc/self/{name}" for name in OWN_PROC_FILES)
        self._outside = {path: _reading(path) for path in (*tops, *own_files)}
        self._outside[os.devnull] = on_null

    def adopt(self, pid: int, folder: str) -> None:
        self._pinned[pid] = _pin([f"/proc/{pid}/{name}" for name in OWN_PROC_FILES])

    def restrict_files(self, folder: str) -> None:
        ctypes.set_errno(0)
        own = Ruleset(self._working)
        own.allow(folder)
        _allow(own, self._outside)
        self._shared.apply()
        own.apply()

    def release(self, pid: int) -> None:
        for descriptor in self._pinned.pop(pid, ()):
            os.close(descriptor)


def _reading(path: str) -> FSAccess:
    return _READING if os.path.isdir(path) else FSAccess.READ_FILE  # noqa: PTH112


def _allow(ruleset: Ruleset, rights_by_path: dict[str, FSAccess]) -> None:
    for path, rights in rights_by_path.items():
        with suppress(FileNotFoundError, PermissionError):
            ruleset.allow(path, rules=rights)


def _top(path: str, root: str) -> str:
    """The highest folder above `path` that holds no working folder and no process's files."""
    top = ""
    for part in path.split("/")[1:]:
        top += f"/{part}"
        if top != "/proc" and not is_within(root, top):
            break
    return top


def _pin(paths: list[str]) -> list[int]:
    """A rule names an inode, and `/proc` makes a new one for a file that nobody has open."""
    descriptors = []
    for path in paths:
        with suppress(OSError):
            descriptors.append(os.open(path, os.O_PATH))
    return descriptors
