"""Lists the files of a folder, within limits and without leaving it."""

import os
import re
import stat
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from grader.course.answers import ANSWERS_FILE
from grader.encoding import decode
from grader.submissions.submission import Unreadable

MAX_FILES = 10_000
MAX_DEPTH = 32
MAX_NOTEBOOK_BYTES = 64 * 2**20
MAX_SOURCE_BYTES = 2**20
"""For the modules that are marked, together."""

_CLUTTER = {"__MACOSX", "__pycache__", "site-packages", "node_modules", "venv"}
_IMPORT_LINE = r"(?m)^[ \t]*+(?:from|import) (.*)"


class Refused(Exception):
    """One file can't be read. The message completes a sentence that starts with its name."""


class TooLarge(Refused):
    def __init__(self, size: int, limit: int) -> None:
        super().__init__(f"is too large: it has {size:,} bytes, and there is room for {limit:,}")


class File(NamedTuple):
    path: PurePosixPath
    read: Callable[[int], bytes]
    """Takes the most bytes to accept. Raises `Refused`."""
    upload: int = 0
    """Its id in Canvas, which is higher for a later upload."""


def is_clutter(name: str) -> bool:
    return name.startswith((".", "~$")) or name in _CLUTTER


def single_file(path: Path) -> File:
    return File(
        PurePosixPath(path.name), partial(_read_file, path.resolve(), path.resolve().parent)
    )


def folder_files(root: Path, *, keep_hidden: bool = False) -> list[File]:
    root = root.resolve()
    files: list[File] = []
    pending, seen = [PurePosixPath()], 0
    while pending:
        folder = pending.pop()
        try:
            with os.scandir(root / folder) as scan:
                entries = sorted(islice(scan, MAX_FILES + 1), key=lambda entry: entry.name)
        except OSError as error:
            if not folder.parts:
                raise Unreadable(f"The folder can't be read: {error.strerror}.") from None
            files.append(File(folder, partial(_refuse, f"can't be read: {error.strerror}")))
            continue
        seen += len(entries)
        check_count(seen)
        for entry in entries:
            if is_clutter(entry.name.lstrip(".") if keep_hidden else entry.name):
                continue
            path = folder / entry.name
            if entry.is_dir(follow_symlinks=False) or _links_to_folder_within(entry, root):
                check_depth(len(path.parts))
                if not os.path.exists(Path(entry.path, "pyvenv.cfg")):  # noqa: PTH110
                    pending.append(path)
            else:
                files.append(File(path, partial(_read_file, entry.path, root)))
    return files


def own_files(root: Path) -> list[File]:
    """A workspace's answers, its modules and the packages that they import, and nothing else."""
    root = root.resolve()
    homes = (root / "exercises", root)
    pending = [path for home in homes for path in home.glob("*.py")] + [root / ANSWERS_FILE]
    packages = [path for home in homes for path in home.glob("*/") if path not in homes]
    files = []
    while pending:
        path = pending.pop()
        name = PurePosixPath(path.relative_to(root).as_posix())
        if any(map(is_clutter, name.parts)) or not path.is_file():
            continue
        files.append(File(name, partial(_read_file, path, root)))
        imported = _imported_words(files[-1]) if packages else set()
        for package in [each for each in packages if each.name in imported]:
            packages.remove(package)
            pending += islice(package.rglob("*.py"), MAX_FILES)
    return sorted(files, key=lambda file: file.path)


def _imported_words(file: File) -> set[str]:
    try:
        lines = re.findall(_IMPORT_LINE, decode(file.read(MAX_SOURCE_BYTES)))
    except Refused:
        return set()
    return set(re.findall(r"\w+", " ".join(lines)))


def check_count(count: int) -> None:
    if count > MAX_FILES:
        raise Unreadable(f"It holds more than {MAX_FILES:,} files.")


def check_depth(folders: int) -> None:
    if folders > MAX_DEPTH:
        raise Unreadable(f"It nests folders more than {MAX_DEPTH} deep.")


def check_size(size: int, limit: int) -> None:
    if size > limit:
        raise TooLarge(size, limit)


def _links_to_folder_within(entry: os.DirEntry[str], root: Path) -> bool:
    if not (entry.is_symlink() and os.path.isdir(entry)):  # noqa: PTH112
        return False
    path = Path(entry)
    target = path.resolve()
    return target.is_relative_to(root) and not path.parent.resolve().is_relative_to(target)


def _read_file(path: Path | str, root: Path, limit: int) -> bytes:
    """Without pathlib, which would take longer than the reading."""
    try:
        target = os.path.realpath(path)
        if not target.startswith(f"{root}{os.sep}") and not Path(target).is_relative_to(root):
            raise Refused("is a link that leaves the submission, which is not followed")
        if not stat.S_ISREG(os.stat(target).st_mode):  # noqa: PTH116  # reading a pipe would hang
            raise Refused("is not a regular file")
        with open(target, "rb", buffering=0) as stream:  # noqa: PTH123
            check_size(os.fstat(stream.fileno()).st_size, limit)
            return stream.read()
    except OSError as error:
        raise Refused(f"can't be read: {error.strerror}") from None


def _refuse(cause: str, limit: int) -> bytes:
    raise Refused(cause)
