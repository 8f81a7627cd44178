"""Tells when a workspace's files may have changed."""

import threading
from collections.abc import Iterator
from contextlib import suppress

from grader.workspace.workspace import Workspace

_QUIET_MS = 10
"""A save is several events. It is taken to be over after this long without one."""
_POLL_MS = 400


def moments_to_look(workspace: Workspace, stop: threading.Event) -> Iterator[None]:
    """Yields after each save. Network and container mounts send no events, so also on a timer."""
    import watchfiles  # slow to import

    # Folders, not files: many editors save by renaming a new file over the old one.
    folders = [path for path in (workspace.root, workspace.root / "exercises") if path.is_dir()]
    with suppress(OSError, RuntimeError):  # the system may have no watches left to give
        for _ in watchfiles.watch(
            *folders,
            watch_filter=None,
            recursive=False,
            step=_QUIET_MS,
            debounce=_POLL_MS,
            rust_timeout=_POLL_MS,
            yield_on_timeout=True,
            stop_event=stop,
        ):
            yield
    while not stop.wait(_POLL_MS / 1000):
        yield
