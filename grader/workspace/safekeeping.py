"""What keeps work safe when it is rewritten: backups, and a lock between apps."""

import itertools
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from grader.errors import GraderError
from grader.files import write_atomically
from grader.workspace.workspace import Workspace

_LOCK_SECONDS = 5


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


def set_aside(workspace: Workspace, path: Path, name: str = "") -> Path:
    """Moves a file among the backups, which takes no room on a full disk."""
    target = _unused_backup(workspace, name or path.name)
    target.parent.mkdir(parents=True, exist_ok=True)
    return path.rename(target).relative_to(workspace.root)


def _unused_backup(workspace: Workspace, name: str) -> Path:
    stem, suffix = f"{Path(name).stem}-{time.strftime('%Y%m%d-%H%M%S')}", Path(name).suffix
    endings = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
    paths = (workspace.state / "backups" / f"{stem}{ending}{suffix}" for ending in endings)
    return next(path for path in paths if not path.exists())
