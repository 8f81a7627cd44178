"""Which files a learner's process may reach. Each way to confine enforces the same list."""

import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from grader.sandbox.settings import Settings

OWN_PROC_FILES = ("maps", "status", "stat", "statm", "cgroup")
"""Of `/proc/self`."""

_GRADER = Path(__file__).resolve().parents[2]
INSTALL_FOLDERS = ("site-packages", "dist-packages")
_SYSTEM_LIBRARY = re.compile(r"(/usr)?/(lib64|lib/\w+-linux-gnu)/libc[.-][^/]*")
_SYSTEM_FILES = """
    /dev/null /dev/zero /dev/random /dev/urandom /etc/ld.so.cache /etc/mime.types /etc/os-release
    /proc/cpuinfo /proc/meminfo /sys/devices/system/cpu /sys/kernel/mm/transparent_hugepage
    /sys/fs/cgroup/cpu.max /sys/fs/cgroup/cpu/cpu.cfs_quota_us /sys/fs/cgroup/cpu/cpu.cfs_period_us
    /usr/lib/locale /usr/share/fonts /usr/local/share/fonts /usr/share/zoneinfo
"""


@dataclass(frozen=True)
class Access:
    """Beside these, a process may read and write its own folder, and write `/dev/null`."""

    readable: frozenset[str]
    """Files and whole trees, by their real paths."""
    listable: frozenset[str]
    """Trees in which only the names may be read."""
    programs: frozenset[str]
    root: str
    """Holds all working folders."""
    samples: tuple[str, ...]
    """Files that must be readable, for a trial."""

    def may_read(self, path: str, folder: str) -> bool:
        """`path` is a real path, with no link or `..` in it."""
        if is_within(path, folder):
            return True
        if any(is_within(path, tree) for tree in self.listable) and Path(path).is_dir():
            return True
        while path and path not in self.readable:
            path = path.rpartition("/")[0]
        return bool(path)

    def may_write(self, path: str, folder: str) -> bool:
        return path == os.devnull or is_within(path, folder)


def is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder}/")


def find_access(settings: Settings, importable: set[Path], root: str) -> Access:
    programs = set(_programs(settings.programs))
    roots = {*importable, *map(Path, (*_SYSTEM_FILES.split(), *settings.readable))}
    roots |= {Path(sys.base_prefix, "share/zoneinfo"), *map(Path, programs)}  # conda's zones
    listable: set[str] = set()
    if os.path.realpath(sys.executable) in programs:  # a second Python must find its modules
        roots.add(Path(sys.executable).parents[1] / "pyvenv.cfg")
        listable = {os.path.realpath(entry) for entry in sys.path if Path(entry) in importable}
    if cache := os.environ.get("MPLCONFIGDIR"):
        roots.add(Path(cache))
    # Whole, since each rule adds to the cost of every fork.
    roots.update(Path(f).parent for f in _mapped_files() if _SYSTEM_LIBRARY.fullmatch(f))
    roots = {path.resolve() for path in roots}
    hidden = {_GRADER, Path(root), *(Path(secret).resolve() for secret in settings.secrets)}
    hidden |= {Path(os.__file__).resolve().with_name(name) for name in INSTALL_FOLDERS} - roots
    readable = {str(path) for top in roots for path in _around(top, hidden)}
    readable.update(_shared_libraries(roots))
    packages = sorted(path / "__init__.py" for path in importable)
    samples = (os.__file__, *(str(p) for p in packages if str(p.parent) in readable and p.exists()))
    return Access(frozenset(readable), frozenset(listable), frozenset(programs), root, samples)


def _programs(names: Iterable[str]) -> Iterator[str]:
    """With the shell, and the loader that the kernel runs for each."""
    if found := list(filter(None, map(shutil.which, names))):
        loaders = (file for file in _mapped_files() if Path(file).name.startswith("ld-"))
        yield from map(os.path.realpath, (*found, "/bin/sh", *loaders))


def _around(top: Path, hidden: set[Path]) -> Iterator[Path]:
    """All of `top` that is not hidden, as whole trees: Landlock can allow nothing else."""
    if top in hidden or not os.access(top, os.F_OK):
        return
    beneath = {path for path in hidden if is_within(str(path), str(top).rstrip("/"))}
    beneath = {path for path in beneath if path.exists()}
    if not beneath:
        yield top
        return
    on_the_way = {path.relative_to(top).parts[0] for path in beneath}
    with os.scandir(top) as entries:
        for entry in entries:
            if entry.name in on_the_way:
                yield from _around(Path(entry.path), beneath)
            elif not entry.is_symlink():
                yield Path(entry.path)
            elif entry.is_file() and entry.name.endswith((".py", ".so")):
                yield Path(entry.path).resolve()


def _mapped_files() -> set[str]:
    lines = Path("/proc/self/maps").read_text(errors="surrogateescape").split("\n")
    files = {line.split(maxsplit=5)[-1] for line in lines if ".so" in line}
    return {file for file in files if file.startswith("/")}


def _shared_libraries(covered: set[Path]) -> Iterator[str]:
    """The libraries beside those in use: `import bz2`, say, loads one of them."""
    folders = {Path(file).parent for file in _mapped_files()}
    folders.add(Path(sys.base_prefix, "lib").resolve())
    for folder in folders:
        if folder.is_dir() and covered.isdisjoint((folder, *folder.parents)):
            with os.scandir(folder) as entries:
                yield from (
                    entry.path
                    for entry in entries
                    if ".so" in entry.name and entry.is_file(follow_symlinks=False)
                )
