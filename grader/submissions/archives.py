"""Lists the files of a zip or tar archive, within limits. None is ever unpacked by its name."""

import io
import re
import shutil
import stat
import zlib
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from functools import partial
from importlib import import_module
from pathlib import PurePosixPath
from tempfile import SpooledTemporaryFile
from typing import IO, Any, Self
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from grader.submissions.files import (
    File,
    Refused,
    check_count,
    check_depth,
    check_size,
    is_clutter,
)
from grader.submissions.submission import Unreadable

MAX_NESTING = 5
MAX_ARCHIVE_BYTES = 100 * 2**20
"""For all the archives inside a submission together, and again for what its tars unpack to."""
MAX_INDEX_BYTES = 8 * 2**20
"""For their lists of contents, which take ten times their size in memory."""

_COMPRESSIONS = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\xfd7zXZ": "lzma"}
_UNSUPPORTED = {b"7z\xbc\xaf": "7z", b"Rar!": "RAR", b"\x28\xb5\x2f\xfd": "Zstandard"}
_UTF8_FLAG = 0x800
_ZIP_ERRORS = (BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError, OverflowError)
_ABSOLUTE = re.compile(r"/|[A-Za-z]:/")


def starts_like_archive(content: bytes) -> bool:
    return content.startswith((b"PK\3\4", *_COMPRESSIONS, *_UNSUPPORTED)) or _is_tar(content)


class Opener:
    """Opens archives until their lists of contents have used up `room` bytes, or tars `unpacked`.

    What it has opened can be read until the end of its `with`.
    """

    def __init__(self, room: int = MAX_INDEX_BYTES, unpacked: int = MAX_ARCHIVE_BYTES) -> None:
        self._room, self._unpacked, self._most_unpacked = room, unpacked, unpacked
        self._packed = MAX_ARCHIVE_BYTES
        self._temporary = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._temporary.close()

    def open(self, stream: IO[bytes], name: str) -> ZipFile:
        """By its content, whatever it is called. Raises `Unreadable`."""
        start = stream.read(512)
        stream.seek(0)
        for mark, kind in _UNSUPPORTED.items():
            if start.startswith(mark):
                raise Unreadable(f"{name} is a {kind} archive, which can't be opened: use zip.")
        if start.startswith(tuple(_COMPRESSIONS)) or _is_tar(start):
            stream = self._repacked(stream, start, name)
        metered: Any = _Metered(stream, self._room, f"{name} holds too many files.")
        try:
            archive = ZipFile(metered)
        except _ZIP_ERRORS as error:
            raise Unreadable(f"{name} is not a readable zip or tar archive: {error}.") from None
        self._room, metered.room = metered.room, None
        return archive

    def files(self, stream: IO[bytes], name: str) -> list[File]:
        archive = self.open(stream, name)
        return member_files(archive, archive.infolist())

    def contents(self, file: File) -> list[File]:
        """The files of an archive within a submission, in a folder of the archive's name."""
        try:
            content = file.read(self._packed)
        except Refused as error:
            raise Unreadable(f"{file.path} {error}.") from None
        self._packed -= len(content)
        inside = self.files(io.BytesIO(content), str(file.path))
        return [File(file.path / each.path, each.read, file.upload) for each in inside]

    def _repacked(self, stream: IO[bytes], start: bytes, name: str) -> IO[bytes]:
        """As a zip, since a compressed tar can only be read from start to end."""
        target = self._temporary.enter_context(SpooledTemporaryFile(MAX_ARCHIVE_BYTES))  # noqa: SIM115
        too_large = f"{name} unpacks to more than {self._most_unpacked // 2**20:,} MiB."
        try:
            for mark, module in _COMPRESSIONS.items():
                if start.startswith(mark):
                    stream = self._temporary.enter_context(import_module(module).open(stream))
                    start = stream.read(512)
                    stream.seek(0)
                    break
            metered: Any = _Metered(stream, self._unpacked, too_large)
            try:
                with ZipFile(target, "w") as archive:
                    if _is_tar(start):
                        self._copy_tar(metered, archive, name)
                    else:  # one compressed file, such as he.py.gz
                        _copy(metered, archive, PurePosixPath(name).stem)
            finally:
                self._unpacked = max(metered.room, 0)
        except Unreadable:
            raise
        except Exception as error:  # each library has errors of its own
            raise Unreadable(f"{name} is not a readable archive: {error}.") from None
        return target

    def _copy_tar(self, stream: Any, archive: ZipFile, name: str) -> None:
        import tarfile  # seldom needed

        listed = 0
        with tarfile.open(fileobj=stream, mode="r|", errors="replace", bufsize=512) as tar:
            for member in tar:
                if (listed := listed + len(member.name) + 46) > self._room:
                    raise Unreadable(f"{name} holds too many files.")
                if member.isreg() and not member.issparse():
                    _copy(tar.extractfile(member), archive, member.name)
                elif not member.isdir():
                    link = ZipInfo(member.name)
                    link.external_attr = stat.S_IFLNK << 16
                    archive.writestr(link, b"")
        # tarfile takes a damaged or missing header for the end, which is really a block of zeros.
        if not (rest := stream.read(512)) or rest.strip(b"\0"):
            raise EOFError("it is damaged or cut short")
        while stream.read(2**16):  # the checksum is at the very end
            pass


def _is_tar(start: bytes) -> bool:
    return start[257:262] == b"ustar"


def _copy(source: Any, archive: ZipFile, name: str) -> None:
    with archive.open(name, "w", force_zip64=True) as member:
        shutil.copyfileobj(source, member)


class _Metered:
    """Stops a library at the read that would take it past a limit."""

    def __init__(self, stream: IO[bytes], room: int, refusal: str) -> None:
        self.room: int | None = room
        self.seek, self.tell, self.seekable = stream.seek, stream.tell, stream.seekable
        self._stream, self._refusal = stream, refusal

    def read(self, size: int = -1) -> bytes:
        if self.room is not None:
            self.room -= max(size, 0)
            if self.room < 0:
                raise Unreadable(self._refusal)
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
            raise Unreadable(f"The archive holds {name}, which lies outside its folder.")
        if parts and parts[-1] and not any(is_clutter(part) for part in parts if part != "."):
            check_depth(len(parts) - 1)
            files.append(File(PurePosixPath(*parts), partial(read_member, archive, member)))
            check_count(len(files))
    return files


def read_member(archive: ZipFile, member: ZipInfo, limit: int) -> bytes:
    if stat.S_ISLNK(member.external_attr >> 16):
        raise Refused("is a link, which is not followed")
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
