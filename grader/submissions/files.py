"""Lists the files of a folder or zip, within limits and without leaving it."""

import io
import os
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO, NamedTuple

from grader.submissions.submission import Unreadable

MAX_FILES = 10_000
MAX_DEPTH = 16
MAX_ZIP_NESTING = 3
MAX_ZIP_BYTES = 100 * 2**20
"""For all the zips inside a submission together."""

_CLUTTER = {"__MACOSX", "__pycache__", "site-packages", "node_modules", "venv"}
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError)


class Refused(Exception):
    """One file can't be read. The message completes a sentence that starts with its name."""


class File(NamedTuple):
    path: PurePosixPath
    read: Callable[[int], bytes]
    """Takes the most bytes to accept. Raises `Refused`."""


def is_clutter(name: str) -> bool:
    return name.startswith(".") or name in _CLUTTER


def single_file(path: Path) -> File:
    return File(
        PurePosixPath(path.name), partial(_read_file, path.resolve(), path.resolve().parent)
    )


def folder_files(root: Path) -> list[File]:
    root = root.resolve()
    files: list[File] = []
    pending, seen = [PurePosixPath()], 0
    while pending:
        folder = pending.pop()
        try:
            entries = sorted(os.scandir(root / folder), key=lambda entry: entry.name)
        except OSError as error:
            raise Unreadable(f"The folder {folder} can't be read: {error.strerror}.") from None
        seen += len(entries)
        _check_count(seen)
        for entry in entries:
            if is_clutter(entry.name):
                continue
            path = folder / entry.name
            if entry.is_dir(follow_symlinks=False) or _links_to_folder_within(root / path, root):
                if len(path.parts) < MAX_DEPTH and not Path(entry.path, "pyvenv.cfg").exists():
                    pending.append(path)
            else:
                files.append(File(path, partial(_read_file, root / path, root)))
    return files


def own_files(root: Path) -> list[File]:
    """A workspace's modules and answers, without a walk through all else that is kept there."""
    root = root.resolve()
    found = sorted([*root.glob("exercises/*.py"), *root.glob("*.py"), *root.glob("answers.toml")])
    return [
        File(PurePosixPath(path.relative_to(root).as_posix()), partial(_read_file, path, root))
        for path in found
        if not is_clutter(path.name) and path.is_file()
    ]


def zip_files(archive: Path | IO[bytes], name: str) -> list[File]:
    try:
        opened = zipfile.ZipFile(archive)
    except _ZIP_ERRORS as error:
        raise Unreadable(f"{name} is not a readable zip file: {error}.") from None
    files = []
    for member in opened.infolist():
        path = PurePosixPath(member.filename.replace("\\", "/"))
        if ".." in path.parts or PureWindowsPath(member.filename).anchor:
            raise Unreadable(f"{name} holds {member.filename}, which lies outside its folder.")
        if len(path.parts) > MAX_DEPTH:
            raise Unreadable(f"{name} nests folders more than {MAX_DEPTH} deep.")
        if path.parts and not member.is_dir() and not any(map(is_clutter, path.parts)):
            files.append(File(path, partial(_read_member, opened, member)))
    _check_count(len(files))
    return files


def with_zips_opened(files: list[File]) -> list[File]:
    """The files, with each zip among them replaced by a folder of its contents."""
    room = MAX_ZIP_BYTES

    def opened(files: list[File], nesting: int) -> Iterator[File]:
        nonlocal room
        for file in files:
            if file.path.suffix.lower() != ".zip":
                yield file
                continue
            if nesting == MAX_ZIP_NESTING:
                raise Unreadable(f"{file.path} is nested more than {MAX_ZIP_NESTING} zips deep.")
            try:
                content = file.read(room)
            except Refused as error:
                raise Unreadable(f"{file.path} {error}.") from None
            room -= len(content)
            inside = zip_files(io.BytesIO(content), str(file.path))
            folder = file.path.with_suffix("")
            yield from opened([File(folder / f.path, f.read) for f in inside], nesting + 1)

    result = []
    for file in opened(files, 0):
        result.append(file)
        _check_count(len(result))
    return result


def _check_count(count: int) -> None:
    if count > MAX_FILES:
        raise Unreadable(f"It holds more than {MAX_FILES:,} files.")


def _links_to_folder_within(path: Path, root: Path) -> bool:
    if not (path.is_symlink() and path.is_dir()):
        return False
    target = path.resolve()
    return target.is_relative_to(root) and not path.parent.resolve().is_relative_to(target)


def _read_file(path: Path, root: Path, limit: int) -> bytes:
    try:
        target = Path(os.path.realpath(path))
        if not target.is_relative_to(root):
            raise Refused("is a link that leaves the submission, which is not followed")
        if not stat.S_ISREG(target.stat().st_mode):  # reading a pipe would hang
            raise Refused("is not a regular file")
        with target.open("rb") as stream:
            _check_size(os.fstat(stream.fileno()).st_size, limit)
            return stream.read()
    except OSError as error:
        raise Refused(f"can't be read: {error.strerror}") from None


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, limit: int) -> bytes:
    if stat.S_ISLNK(member.external_attr >> 16):
        raise Refused("is a link, which is not followed")
    # Other methods inflate without bound before zipfile looks at the size.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Refused("is compressed by an unusual method: zip it again with the default one")
    _check_size(member.file_size, limit)
    try:
        with archive.open(member) as stream:
            return stream.read(member.file_size + 1)
    except _ZIP_ERRORS as error:
        raise Refused(f"can't be unzipped: {error}") from None


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise Refused(f"is too large: the limit is {limit / 2**20:.3g} MiB")
