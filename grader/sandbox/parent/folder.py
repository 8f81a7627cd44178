"""The private working folders of learner processes."""

# pathlib would take longer than the system calls do.
# ruff: noqa: PTH103, PTH116, PTH118, PTH208

import itertools
import mmap
import os
import shutil
import stat
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from grader.sandbox.limits import Interference
from grader.sandbox.scratch import remove
from grader.sandbox.usage import PROVIDED_MTIME

Files = Mapping[str, Path | bytes]
"""By relative path, with forward slashes."""

_WORTH_KEEPING_BYTES = 2**20
_BLOCK_BYTES = 2**14
"""Making a file costs about as much as copying this many bytes."""
_MAX_SPARES = 4


_Identity = tuple[int, ...]
"""A file's inode, size, mode, and times of last write and last change."""


class _Copy(NamedTuple):
    source: bytes | _Identity
    identity: _Identity


def _identify(path: str | Path, follow: bool = False) -> _Identity:
    found = os.stat(path, follow_symlinks=follow)
    return found.st_ino, found.st_size, found.st_mode, found.st_mtime_ns, found.st_ctime_ns


class Folder:
    """Holds the provided files, and whatever the code writes."""

    def __init__(self, path: Path, protected: bool) -> None:
        self.path = path
        self.protected = protected
        self.closers: set[Callable[[], None]] = set()
        """Of the processes that live in it."""
        self._copies: dict[str, _Copy] = {}

    def changed(self) -> list[str]:
        """The provided files that have been altered, replaced or removed."""
        return [name for name in self._copies if not self._is_intact(name)]

    def reset(self, files: Files) -> None:
        """Hold these files and nothing else. Those that are intact stay where they are."""
        for name in files:
            if Path(name).anchor or {"", ".", ".."} & set(name.replace(os.sep, "/").split("/")):
                raise ValueError(f"{name!r} is not a path within a folder")
        with _as_interference():
            sources = {
                name: source if isinstance(source, bytes) else _identify(source, follow=True)
                for name, source in files.items()
            }
            self._keep_only(lambda name: self._copies[name].source == sources.get(name))
            for name, source in files.items():
                if name not in self._copies:
                    self._copies[name] = _Copy(sources[name], self._provide(name, source))
            for parent in _parents(files):
                os.utime(os.path.join(self.path, parent), (PROVIDED_MTIME, PROVIDED_MTIME))

    @property
    def cost(self) -> int:
        """Roughly that of providing its files again, in bytes."""
        return sum(copy.identity[1] + _BLOCK_BYTES for copy in self._copies.values())

    def hand_over(self, path: Path) -> "Folder":
        """A folder at `path` that takes over the intact provided files."""
        self._keep_only(lambda name: True)
        spare = Folder(self.path.rename(path), self.protected)
        spare._copies = dict(self._copies)
        return spare

    def _is_intact(self, name: str) -> bool:
        try:
            return _identify(f"{self.path}/{name}") == self._copies[name].identity
        except OSError:
            return False

    def _keep_only(self, is_wanted: Callable[[str], bool]) -> None:
        self._copies = {
            name: copy
            for name, copy in self._copies.items()
            if is_wanted(name) and self._is_intact(name)
        }
        parents = _parents(self._copies)
        for prefix in ("", *(f"{parent}/" for parent in parents)):
            for name in os.listdir(os.path.join(self.path, prefix)):
                if prefix + name not in self._copies and prefix + name not in parents:
                    remove(os.path.join(self.path, prefix + name))

    def _provide(self, name: str, source: Path | bytes) -> _Identity:
        # Made out of reach: a live process could else slip its own bytes in, for the next learner.
        draft, target = self.path.with_suffix(".draft"), self.path / name
        remove(str(draft))
        if isinstance(source, bytes):
            draft.write_bytes(source)
        else:
            shutil.copyfile(source, draft)
        os.utime(draft, (PROVIDED_MTIME, PROVIDED_MTIME))
        draft.chmod(0o444 if self.protected else 0o644)
        made = _identify(draft)
        if "/" in name:
            target.parent.mkdir(parents=True, exist_ok=True)
        return (*made[:-1], _identify(draft.replace(target))[-1])


class Folders:
    """One launcher's. A folder with much data is stripped and used again, to save copying."""

    def __init__(self, within: Path | None = None) -> None:
        with _as_interference():
            self.root = Path(tempfile.mkdtemp(prefix="grader-", dir=within)).resolve()
        self._numbers = itertools.count()
        self._spares: list[Folder] = []

    @contextmanager
    def open(self, files: Files, protected: bool) -> Iterator[Folder]:
        with _as_interference():
            folder = self._take_spare(protected) if files else None
            if folder is None:
                folder = Folder(self._new_path(), protected)
                os.makedirs(folder.path, stat.S_IRWXU)
        with ExitStack() as leaving:
            leaving.callback(self._retire, folder)
            try:
                if files:
                    folder.reset(files)
                yield folder
            finally:
                for close in list(folder.closers):
                    leaving.callback(close)

    def close(self) -> None:
        with suppress(OSError):  # Windows won't remove a file that something has open
            remove(str(self.root))

    def _new_path(self) -> Path:
        return self.root / str(next(self._numbers))

    def _take_spare(self, protected: bool) -> Folder | None:
        fitting = [spare for spare in self._spares if spare.protected == protected]
        if fitting:
            self._spares.remove(fitting[-1])
        return fitting[-1] if fitting else None

    def _retire(self, folder: Folder) -> None:
        with suppress(OSError):  # what is left goes with the root
            worthwhile = folder.cost >= _WORTH_KEEPING_BYTES and len(self._spares) < _MAX_SPARES
            if worthwhile and (folder.protected or self._sees_every_write):
                self._spares.append(folder.hand_over(self._new_path()))
            else:
                remove(str(folder.path))

    @cached_property
    def _sees_every_write(self) -> bool:
        """On tmpfs, a write through a memory map can leave a file's times as they were."""
        probe = self._new_path()
        probe.write_bytes(b"0")
        os.utime(probe, (PROVIDED_MTIME, PROVIDED_MTIME))
        with probe.open("r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
            mapped[0] += 1
        return probe.stat().st_mtime != PROVIDED_MTIME


def _parents(names: Mapping[str, object]) -> set[str]:
    parents: set[str] = set()
    for name in names:
        while (name := name.rpartition("/")[0]) and name not in parents:
            parents.add(name)
    return parents


@contextmanager
def _as_interference() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Interference(f"a working folder could not be prepared: {error}") from error
