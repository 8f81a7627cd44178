"""Reads a submission's modules and answers within one limit, and chooses among copies."""

import codecs
import io
import tokenize
from importlib.util import decode_source
from pathlib import PurePosixPath

from grader.sandbox.source import Chunk
from grader.submissions.files import File, Link, Refused
from grader.submissions.submission import Unreadable
from grader.text import listed, one_line

MAX_SOURCE_BYTES = 2**20
"""For all of a submission's modules together."""
_SLOW_CODECS = ("punycode", "idna")  # a `# coding:` line may name them, and they take hours


def unambiguous(chunks: list[Chunk]) -> Chunk:
    if len({chunk.text for chunk in chunks}) > 1:
        raise Unreadable(
            f"{listed(chunk.file for chunk in chunks)} answer the same exercise and differ. "
            "Keep the one that should be marked."
        )
    return chunks[0]


class SourceReader:
    def __init__(self, top: PurePosixPath) -> None:
        self.notes: list[str] = []
        self._top = top
        self._room = MAX_SOURCE_BYTES

    def module(self, copies: list[File]) -> Chunk:
        """`exercises/<id>.py` is the workspace's own file, so it wins over a stray copy."""
        own = [f for f in copies if f.path.parent != self._top and f.path.stem.isidentifier()]
        if len(own) == 1 and len(copies) > 1:
            ignored = listed(self._name(file) for file in copies if file is not own[0])
            self.notes.append(f"{self._name(own[0])} was marked, not {ignored}.")
            copies = own
        chunk = unambiguous([self._chunk(file, essential=True) for file in copies])
        if chunk.problem:
            self.notes.append(chunk.problem)
        return chunk

    def helper(self, file: File) -> Chunk:
        """One that can't be read costs nothing unless it is imported."""
        return self._chunk(file, essential=False)

    def answers(self, copies: list[File]) -> bytes | None:
        contents = set()
        for file in copies:
            try:
                contents.add(self._read(file).replace(b"\r\n", b"\n"))
            except Refused as error:
                raise Unreadable(f"{file.path} {error}.") from None
        if len(contents) > 1:
            names = listed(str(file.path) for file in copies)
            raise Unreadable(f"{names} hold different answers. Keep the one that should be marked.")
        return contents.pop() if contents else None

    def _chunk(self, file: File, *, essential: bool) -> Chunk:
        name = self._name(file)
        try:
            return Chunk(name, _decode(self._read(file)))
        except Refused as error:
            if essential and not isinstance(error, Link):  # damage is no reason for a zero
                raise Unreadable(f"{name} {error}.") from None
            return Chunk(name, "", problem=one_line(f"{name} {error}."))
        except (SyntaxError, ValueError, LookupError):
            return Chunk(name, "", problem=f"{name} is not UTF-8 text: save it as UTF-8.")

    def _read(self, file: File) -> bytes:
        content = file.read(self._room)
        self._room -= len(content)
        return content

    def _name(self, file: File) -> str:
        return one_line(str(file.path.relative_to(self._top)))


def _decode(content: bytes) -> str:
    """As Python reads source: UTF-8, unless the file itself says otherwise."""
    declared, _ = tokenize.detect_encoding(io.BytesIO(content).readline)
    if codecs.lookup(declared).name in _SLOW_CODECS:
        raise LookupError(declared)
    return decode_source(content)
