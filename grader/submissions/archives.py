"""Lists the files of a zip, within limits. Nothing is ever unpacked to disk."""

import io
import re
import stat
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import PurePosixPath
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from grader.submissions.files import (
    File,
    Link,
    Refused,
    check_count,
    check_depth,
    check_size,
    is_clutter,
)
from grader.submissions.submission import Unreadable

MAX_ZIP_NESTING = 5
MAX_ZIP_BYTES = 100 * 2**20
"""For all the zips inside a submission together."""
MAX_INDEX_BYTES = 8 * 2**20
"""For their lists of contents, which take ten times their size in memory."""

_UTF8_FLAG = 0x800
_ZIP_ERRORS = (BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError, OverflowError)
_ABSOLUTE = re.compile(r"/|[A-Za-z]:/")


class Opener:
    """Opens zips until their lists of contents have used up `room` bytes."""

    def __init__(self, room: int = MAX_INDEX_BYTES) -> None:
        self.room = room

    def open(self, stream: IO[bytes], name: str) -> ZipFile:
        metered: Any = _Metered(stream, self.room, name)
        try:
            archive = ZipFile(metered)
        except _ZIP_ERRORS as error:
            raise Unreadable(f"{name} is not a readable zip file: {error}.") from None
        self.room, metered.room = metered.room, None
        return archive

    def files(self, stream: IO[bytes], name: str) -> list[File]:
        archive = self.open(stream, name)
        return member_files(archive, archive.infolist())


class _Metered:
    """ZipFile parses the whole list of contents at once, so a huge one is stopped at its read."""

    def __init__(self, stream: IO[bytes], room: int, name: str) -> None:
        self.room: int | None = room
        self.seek, self.tell, self.seekable = stream.seek, stream.tell, stream.seekable
        self._stream, self._name = stream, name

    def read(self, size: int = -1) -> bytes:
        if self.room is not None:
            self.room -= max(size, 0)
            if self.room < 0:
                raise Unreadable(f"{self._name} holds too many files.")
        return self._stream.read(size)


def member_name(member: ZipInfo) -> str:
    name = member.filename
    if not member.flag_bits & _UTF8_FLAG:
        with suppress(UnicodeError):  # macOS and Canvas write UTF-8 without saying so
            name = name.encode("cp437").decode()
    return name.replace("\\", "/").removeprefix("./")


def member_files(archive: ZipFile, members: Iterable[ZipInfo], above: int = 0) -> list[File]:
    """The members as files, without the first `above` folders of their paths."""
    files = []
    for member in members:
        name = member_name(member)
        parts = name.split("/")[above:]
        if ".." in parts or _ABSOLUTE.match(name):
            raise Unreadable(f"The zip holds {name}, which lies outside its folder.")
        if parts and parts[-1] and not any(is_clutter(part) for part in parts if part != "."):
            check_depth(len(parts) - 1)
            files.append(File(PurePosixPath(*parts), partial(read_member, archive, member)))
            check_count(len(files))
    return files


def with_zips_opened(files: list[File]) -> list[File]:
    """The files, with each zip among them replaced by a folder of its contents."""
    room, opener = MAX_ZIP_BYTES, Opener()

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
            inside = opener.files(io.BytesIO(content), str(file.path))
            folder = file.path.with_suffix("")
            yield from opened([File(folder / f.path, f.read) for f in inside], nesting + 1)

    result = []
    for file in opened(files, 0):
        result.append(file)
        check_count(len(result))
    return result


def read_member(archive: ZipFile, member: ZipInfo, limit: int) -> bytes:
    if stat.S_ISLNK(member.external_attr >> 16):
        raise Link("is a link, which is not followed")
    if member.flag_bits & 1:
        raise Refused("needs a password: zip it again without one")
    # Other methods inflate without bound before zipfile looks at the size.
    if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise Refused("is compressed by an unusual method: zip it again with the default one")
    check_size(member.file_size, limit)
    try:
        with archive.open(member) as stream:
            return stream.read(member.file_size + 1)
    except _ZIP_ERRORS as error:
        raise Refused(f"can't be unzipped: {error}") from None
