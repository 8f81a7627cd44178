"""Reads a submission's modules and answers within one limit, and chooses among copies."""

import codecs
import io
import tokenize
from importlib.util import decode_source
from pathlib import PurePosixPath

from grader.course import Course
from grader.sandbox.source import Chunk
from grader.submissions.blanks import is_blank_sheet, is_stub
from grader.submissions.files import File, Link, Refused, TooLarge
from grader.submissions.roles import last_upload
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
    def __init__(self, top: PurePosixPath, course: Course) -> None:
        self.notes: list[str] = []
        self._top, self._course = top, course
        self._room = MAX_SOURCE_BYTES

    def module(self, exercise: str, copies: list[File]) -> Chunk:
        """Work wins over a stub, and the workspace's own `exercises/<id>.py` over a stray copy."""
        own = [f for f in copies if f.path.parent != self._top and f.path.stem.isidentifier()]
        own = own if len(own) == 1 else []
        chunks = {file: self._chunk(file, essential=True) for file in own}
        if all(is_stub(chunk, exercise, self._course) for chunk in chunks.values()):
            chunks |= {f: self._chunk(f, essential=True) for f in copies if f not in own}
        worked = [f for f, chunk in chunks.items() if not is_stub(chunk, exercise, self._course)]
        chosen = self._choose(worked or [*chunks][:1], copies)
        chunk = unambiguous([chunks[file] for file in chosen])
        if chunk.problem:
            self.notes.append(chunk.problem)
        return chunk

    def helper(self, file: File) -> Chunk:
        """One that can't be read costs nothing unless it is imported."""
        return self._chunk(file, essential=False)

    def answers(self, copies: list[File]) -> bytes | None:
        sheets = {}
        for file in copies:
            try:
                sheets[file] = self._read(file).replace(b"\r\n", b"\n")
            except Refused as error:
                raise Unreadable(f"{file.path} {error}.") from None
        filled = [file for file in copies if not is_blank_sheet(sheets[file])]
        chosen = self._choose(filled or copies[:1], copies)
        if len({sheets[file] for file in chosen}) > 1:
            names = listed(str(file.path) for file in chosen)
            raise Unreadable(f"{names} hold different answers. Keep the one that should be marked.")
        return sheets[chosen[0]] if chosen else None

    def _choose(self, candidates: list[File], copies: list[File]) -> list[File]:
        """Narrows them to the last upload, if there is one, and notes the copies left out."""
        chosen = [last] if (last := last_upload(candidates)) else candidates
        kept = set(chosen)
        if ignored := listed(self._name(file) for file in copies if file not in kept):
            self.notes.append(f"{self._name(chosen[0])} was marked, not {ignored}.")
        return chosen

    def _chunk(self, file: File, *, essential: bool) -> Chunk:
        name = self._name(file)
        try:
            return Chunk(name, _decode(self._read(file)))
        except Refused as error:
            oversized = isinstance(error, TooLarge) and error.size > MAX_SOURCE_BYTES
            if essential and not (oversized or isinstance(error, Link)):  # damage earns no zero
                raise Unreadable(f"{name} {error}.") from None
            return Chunk(name, "", problem=one_line(f"{name} {error}."))
        except (SyntaxError, ValueError, LookupError):
            return Chunk(name, "", problem=f"{name} is not UTF-8 text: save it as UTF-8.")

    def _read(self, file: File) -> bytes:
        content = file.read(self._room)
        self._room -= len(content)
        return content

    def _name(self, file: File) -> str:
        path = file.path  # answers may lie above the top
        return one_line(str(path.relative_to(self._top) if self._top in path.parents else path))


def _decode(content: bytes) -> str:
    """As Python reads source: UTF-8, unless the file itself says otherwise."""
    declared, _ = tokenize.detect_encoding(io.BytesIO(content).readline)
    if codecs.lookup(declared).name in _SLOW_CODECS:
        raise LookupError(declared)
    return decode_source(content)
