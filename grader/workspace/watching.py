"""Follows a workspace's files, and reads them again only when they have changed."""

import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from grader.course.answers import ANSWERS_FILE
from grader.errors import UsageError
from grader.workspace.workspace import Workspace

if TYPE_CHECKING:
    from grader.submissions import Submission
    from grader.submissions.files import File

_QUIET_MS = 10
"""A save is several events. It is taken to be over after this long without one."""
_POLL_MS = 400


class _Reading(NamedTuple):
    stamps: set[tuple[str, int, int, int]]
    files: "list[File]"
    submission: "Submission"


class WatchedFiles:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._folders = {workspace.root, workspace.root / "exercises"}
        self._last: _Reading | None = None

    def read(self, touched: Iterable[str] = ()) -> "Submission":
        """The `touched` paths are read again in any case, since a time stamp can be coarse."""
        from grader.submissions import Submission  # see workspace.py

        stamps, last = self._stamps(), self._last
        if last:
            paths = {*touched, *(path for path, *_ in stamps ^ last.stamps)}
            changed = {Path(path) for path in paths if _matters(path)} - self._folders
            if not changed:
                return last.submission
            if len(changed) == 1 and (edited := self._with_edit(last, changed.pop())):
                self._last = _Reading(stamps, last.files, edited)
                return edited
        root = self._workspace.root
        try:
            files = self._workspace.own_files()
            self._folders = self._folders | {
                root / up for file in files for up in file.path.parents
            }
            submission = self._workspace.submission(files)
        except (OSError, UsageError) as error:
            return Submission(root.name, unreadable=str(error))
        self._last = _Reading(stamps, files, submission)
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
                yield self.read(path for _, path in events)
        while not stop.wait(_POLL_MS / 1000):
            yield self.read()

    def _with_edit(self, last: _Reading, path: Path) -> "Submission | None":
        """Reads only this file. None unless all is an exercise's own file, with its old imports."""
        before, name, workspace = last.submission, path.stem, self._workspace
        files = {str(file.path): file for file in last.files}
        plain = {ANSWERS_FILE, *(f"exercises/{each}.py" for each in workspace.course.exercises)}
        own = files.get(f"exercises/{path.name}") if path == workspace.module_path(name) else None
        if not own or not path.is_file() or before.notes or not files.keys() <= plain:
            return None
        alone = workspace.submission([own])
        if alone.notes or not (name in alone.modules and name in before.modules):
            return None
        if _import_lines(alone, name) != _import_lines(before, name):  # it may name a new package
            return None
        return replace(before, modules={**before.modules, name: alone.modules[name]})

    def _stamps(self) -> set[tuple[str, int, int, int]]:
        stamps = set()
        for folder in self._folders:
            with suppress(OSError), os.scandir(folder) as entries:
                for entry in entries:
                    if _matters(entry.name):
                        with suppress(OSError):  # on Windows, entry.stat() can be out of date
                            found = os.stat(entry.path)  # noqa: PTH116
                            stamps.add(
                                (entry.path, found.st_size, found.st_mtime_ns, found.st_ctime_ns)
                            )
        return stamps


def _matters(path: str) -> bool:
    """Whether it may be a module, the answers or a package."""
    name = os.path.basename(path)  # noqa: PTH119  # pathlib would take longer than the stat
    return name.endswith((".py", ".toml")) or "." not in name


def _import_lines(submission: "Submission", name: str) -> list[str]:
    lines = (line for chunk in submission.modules[name] for line in chunk.text.split("\n"))
    return [line for line in lines if "import" in line]
