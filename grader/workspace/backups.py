"""Backups of the files that the app replaces, and the lock that it holds while it writes."""

import itertools
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from grader.errors import GraderError
from grader.files import write_atomically
from grader.workspace.workspace import Workspace

_LOCK_SECONDS = 5
_STAMP = "%Y%m%d-%H%M%S"


class Backup(NamedTuple):
    made: datetime
    number: int
    """Orders those that were made in one second."""
    path: Path


@contextmanager
def locked(workspace: Workspace) -> Iterator[None]:
    """Hold this from reading a file to writing it. The system frees it if the process is killed."""
    from filelock import FileLock, Timeout  # slow to import

    try:
        with FileLock(workspace.state / "lock", timeout=_LOCK_SECONDS):
            yield
    except Timeout:
        raise GraderError("another grader is busy with this workspace: close it") from None


def back_up(workspace: Workspace, name: str, content: bytes) -> Path:
    """Gives the copy's path within the workspace."""
    path = _unused_backup(workspace, name)
    write_atomically(path, content)
    return path.relative_to(workspace.root)


def backups_of(workspace: Workspace, name: str) -> list[Backup]:
    """The newest first."""
    stem, suffix = re.escape(Path(name).stem), re.escape(Path(name).suffix)
    found = []
    for path in (workspace.state / "backups").glob("*"):
        if parts := re.fullmatch(rf"{stem}-(\d{{8}}-\d{{6}})(?:-(\d+))?{suffix}", path.name):
            with suppress(ValueError):
                found.append(Backup(datetime.strptime(parts[1], _STAMP), int(parts[2] or 1), path))
    return sorted(found, reverse=True)


def set_aside(workspace: Workspace, path: Path, name: str = "") -> Path:
    """Moves a file among the backups, which takes no room on a full disk."""
    target = _unused_backup(workspace, name or path.name)
    target.parent.mkdir(parents=True, exist_ok=True)
    return path.rename(target).relative_to(workspace.root)


def _unused_backup(workspace: Workspace, name: str) -> Path:
    stem, suffix = f"{Path(name).stem}-{time.strftime(_STAMP)}", Path(name).suffix
    endings = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
    paths = (workspace.state / "backups" / f"{stem}{ending}{suffix}" for ending in endings)
    return next(path for path in paths if not path.exists())
