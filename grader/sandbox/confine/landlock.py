"""Landlock: which files a learner's process may read. It may write none."""

import ctypes
import os
import sys
from collections.abc import Iterable, Iterator
from importlib.machinery import ModuleSpec, all_suffixes
from importlib.util import spec_from_file_location
from pathlib import Path

from landlock import FSAccess, Ruleset

_GRADER = Path(__file__).resolve().parents[2]
_INSTALL_FOLDERS = ("site-packages", "dist-packages")
_SYSTEM_FILES = ("/dev/null", "/dev/urandom", "/etc/ld.so.cache", "/usr/share/zoneinfo")


def restrict_files(secrets: Iterable[str], rights: int | None = None) -> None:
    """Leave readable only the standard library and what is imported now, minus `secrets`.

    `rights` are those that Landlock is to govern: by default, all that the kernel knows.
    """
    standard = [Path(entry).resolve() for entry in sys.path]
    hidden = {_GRADER, *(Path(secret).resolve() for secret in secrets)}
    hidden |= {folder / name for folder in standard for name in _INSTALL_FOLDERS}
    roots = {*standard, *_imported_packages(), *map(Path, _SYSTEM_FILES)}
    paths = [path for root in roots for path in _around(root, hidden)]
    ctypes.set_errno(0)  # the library takes any stale errno for a failure of its own call
    ruleset = Ruleset() if rights is None else Ruleset(FSAccess(rights))
    for path in [*map(str, paths), *_shared_libraries(roots)]:
        listing = FSAccess.READ_DIR if os.path.isdir(path) else 0  # noqa: PTH112
        ruleset.allow(path, rules=FSAccess.READ_FILE | listing)
    ruleset.apply()
    for entry in sys.path:
        sys.path_importer_cache[entry] = _UnlistedFolder(entry)


def _imported_packages() -> Iterator[Path]:
    for name, module in list(sys.modules.items()):
        if "." in name or name in sys.stdlib_module_names or name == "grader":
            continue
        for folder in map(Path, vars(module).get("__path__", ())):
            yield folder
            yield folder.with_name(f"{folder.name}.libs")  # where wheels keep their BLAS


def _around(root: Path, hidden: set[Path]) -> Iterator[Path]:
    """All of `root` that is not hidden. Landlock can only allow whole subtrees."""
    root = root.resolve()
    if root in hidden or not root.exists():
        return
    beneath = {path for path in hidden if path.is_relative_to(root)}
    if not beneath:
        yield root
        return
    on_the_way = {path.relative_to(root).parts[0] for path in beneath}
    for child in root.iterdir():
        if child.name in on_the_way:
            yield from _around(child, beneath)
        elif not child.is_symlink() or child.is_file():
            yield child


def _shared_libraries(covered: set[Path]) -> Iterator[str]:
    """The libraries beside those in use: `import bz2`, say, loads one of them."""
    mapped = {
        line.split(maxsplit=5)[-1]
        for line in Path("/proc/self/maps").read_text().split("\n")
        if ".so" in line
    }
    folders = {Path(file).parent for file in mapped if file.startswith("/")}
    for folder in folders:
        if folder.is_dir() and covered.isdisjoint((folder, *folder.parents)):
            with os.scandir(folder) as entries:
                yield from (
                    entry.path
                    for entry in entries
                    if ".so" in entry.name and entry.is_file(follow_symlinks=False)
                )


class _UnlistedFolder:
    """Finds modules in a folder without listing it.

    The right to list the standard library would reach into a site-packages inside it.
    """

    def __init__(self, folder: str) -> None:
        self._folder = Path(folder)

    def find_spec(self, name: str, target: object = None) -> ModuleSpec | None:
        for ending in ("/__init__.py", *all_suffixes()):
            file = self._folder / f"{name}{ending}"
            if file.is_file():
                return spec_from_file_location(name, file)
        return None

    def invalidate_caches(self) -> None:
        """Nothing is cached."""
