"""Writing files so that a crash or a full disk leaves the old version whole."""

import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

_LOCKED_SECONDS = 3.0 if sys.platform == "win32" else 0.0
"""Windows won't replace a file while an editor, a virus scanner or our own watcher reads it."""


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file to write, which takes the place of `path` once it is complete."""
    if _is_stream(path):
        with path.open("wb") as stream:
            yield stream
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.urandom(6).hex()}.tmp")
    try:
        with draft.open("xb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        with suppress(FileNotFoundError):
            shutil.copymode(path, draft)
        _replace_when_free(draft, path)
    except OSError as error:
        if error.filename in (None, str(draft)):  # the user knows neither
            error.filename = str(path)
            del error.filename2
        raise
    finally:
        with suppress(OSError):
            draft.unlink()


def _is_stream(path: Path) -> bool:
    """A pipe, or a link such as /dev/stdout. Any other link is replaced, never followed."""
    if path.is_symlink() and path.parent.resolve().parts[1:2] in (("dev",), ("proc",)):
        return not path.parent.resolve().is_relative_to("/dev/shm")
    return path.exists() and not path.is_file()


def _replace_when_free(draft: Path, path: Path) -> None:
    deadline = time.monotonic() + _LOCKED_SECONDS
    while time.monotonic() < deadline:
        with suppress(PermissionError):
            draft.replace(path)
            return
        time.sleep(0.01)
    draft.replace(path)


def write_atomically(path: Path, content: str | bytes) -> None:
    with replacing(path) as stream:
        stream.write(content.encode() if isinstance(content, str) else content)
