"""Follows a workspace's files, and reads them again only when they have changed."""

import os
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from grader.errors import UsageError
from grader.workspace.workspace import Workspace

if TYPE_CHECKING:
    from grader.submissions import Submission

_QUIET_MS = 10
"""A save is several events. It is taken to be over after this long without one."""
_POLL_MS = 400


class WatchedFiles:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._folders = {workspace.root, workspace.root / "exercises"}
        self._last: tuple[object, Submission] | None = None

    def read(self, *, afresh: bool = False) -> "Submission":
        from grader.submissions import Submission  # see workspace.py

        stamps, last = self._stamps(), self._last
        if last and last[0] == stamps and not afresh:
            return last[1]
        root = self._workspace.root
        try:
            files = self._workspace.own_files()
            self._folders = self._folders | {
                root / up for file in files for up in file.path.parents
            }
            submission = self._workspace.submission(files)
        except (OSError, UsageError) as error:
            return Submission(root.name, unreadable=str(error))
        self._last = stamps, submission
        return submission

    def watch(self, stop: threading.Event) -> Iterator["Submission"]:
        """Yields after each save. And on a timer, for new folders and mounts without events."""
        import watchfiles  # not needed for the app's first frame

        yield self.read()
        with suppress(OSError, RuntimeError):  # the system may have no watches left to give
            # Folders, not files: many editors save by renaming a new file over the old one.
            for events in watchfiles.watch(
                *filter(Path.is_dir, self._folders),
                watch_filter=None,
                recursive=False,
                step=_QUIET_MS,
                debounce=_POLL_MS,
                rust_timeout=_POLL_MS,
                yield_on_timeout=True,
                stop_event=stop,
            ):
                yield self.read(afresh=bool(events))
        while not stop.wait(_POLL_MS / 1000):
            yield self.read()

    def _stamps(self) -> object:
        stamps = set()
        for folder in self._folders:
            with suppress(OSError), os.scandir(folder) as entries:
                for entry in entries:
                    if entry.name.endswith((".py", ".toml")) or "." not in entry.name:
                        with suppress(OSError):  # on Windows, entry.stat() can be out of date
                            found = os.stat(entry.path)  # noqa: PTH116
                            stamps.add(
                                (entry.path, found.st_size, found.st_mtime_ns, found.st_ctime_ns)
                            )
        return stamps
