"""Stands in for ordinary calls that confinement has to refuse, where they are harmless.

This is for convenience only: code that goes round these meets the refusal itself.
"""

import errno
import os
import shutil
from collections.abc import Callable
from functools import wraps
from typing import Any

from grader.sandbox.confine.access import is_within


def install() -> None:
    for name, fallback in _FALLBACKS.items():
        real = getattr(os, name)
        shim = _falling_back(real, *fallback)
        setattr(os, name, shim)
        for kind in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
            if real in kind:
                kind.add(shim)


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
