"""Editing a learner's module so that no version of it is lost."""

import os
import shlex
import shutil
import sys
import zlib
from contextlib import suppress
from pathlib import Path

from grader.encoding import decode, encoding_of
from grader.errors import UsageError
from grader.files import write_atomically
from grader.text import printable
from grader.workspace.backups import back_up, locked, set_aside
from grader.workspace.workspace import Workspace

_MAX_EDITED_BYTES = 2**20
_TAKE_A_LINE = ("vi", "vim", "nvim", "nano", "emacs", "micro", "kak")


class ChangedOnDisk(Exception):
    """Saving would overwrite what another program has written."""


class OpenModule:
    """A module's text in the app's editor. Until that is saved, a draft of it is kept on disk."""

    def __init__(self, workspace: Workspace, exercise: str) -> None:
        self.path = workspace.module_path(exercise)
        self._workspace, self._exercise = workspace, exercise
        self._token = os.urandom(4).hex()
        self._written: bytes | None = None
        """What was last saved from here, unless that is worth a backup before the next save."""
        self._backed_up: bytes | None = None
        self._is_typed_here = False
        """Whether the base was saved from here, so that no other editor may have it."""
        self._base: bytes | None = None
        """The file as it was when the text was taken from it."""
        self.text = self.problem = ""
        """`problem` says why the text can't be edited here, if so."""
        self._load(self._on_disk())

    @property
    def unsaved(self) -> bool:
        return self.text != self._base_text

    @property
    def is_missing(self) -> bool:
        return not self.path.exists()

    @property
    def in_conflict(self) -> bool:
        return self.unsaved and self._on_disk() not in (self._base, None, self._encoded())

    def recover(self) -> str:
        """Take up the drafts of an app that was killed. Gives what to tell the learner."""
        told = []
        for draft in sorted(self._draft.parent.glob(f"{self._exercise}.*.py")):
            fits = draft.name.startswith(self._draft_prefix)
            if fits and not self.unsaved:
                self.text = printable(draft.read_text(encoding="utf-8", errors="replace"))
                draft.replace(self._draft)
                told.append("Text that you had not saved is back in the editor: press e to go on.")
            elif draft != self._draft:
                kept = set_aside(self._workspace, draft, self.path.name)
                told.append(f"Text that you had not saved is in {kept}.")
        return " ".join(told)

    def edit(self, text: str) -> None:
        self.text = text
        if self.unsaved:
            write_atomically(self._draft, text)
        else:
            self._drop_draft()

    def follow_disk(self) -> None:
        """Take in a change made elsewhere, unless that would drop unsaved text."""
        content = self._on_disk()
        if content is None:
            self._back_up_base()
        elif content != self._base and (not self.unsaved or content == self._encoded()):
            if self._is_typed_here:
                self._back_up_base()
            self._load(content)

    def save(self, *, overwrite: bool = False) -> list[Path]:
        """Gives the backup of what another program had written, if that was overwritten."""
        if not self.unsaved:
            return []
        with locked(self._workspace):
            if (conflict := self.in_conflict) and not overwrite:
                raise ChangedOnDisk
            kept = [self._back_up(self.path.read_bytes())] if conflict else []
            if not conflict and self._base != self._written:
                self._back_up_base()
            self._write(self._encoded())
            self._written, self._is_typed_here = self._base, True
        return kept

    def write_if_missing(self) -> None:
        """Only on request: the learner may have gone on under another name, which this outranks."""
        if self.is_missing and not self.problem:
            self._write(self._encoded())

    def keep_this_version(self) -> None:
        """Back up what is on disk before the next save replaces it."""
        self._written = None

    def take_disk(self) -> list[Path]:
        """Give up the unsaved text, and give its backup."""
        kept = [self._back_up(self._encoded())]
        self._load(self._on_disk())
        return kept

    def reset(self) -> list[Path]:
        """Bring back the stub, and give the backups."""
        return self.replace(self._stub)

    def replace(self, content: bytes) -> list[Path]:
        """Gives the backups of what was there."""
        with locked(self._workspace):
            kept = [self._back_up(self.path.read_bytes())] if self.path.exists() else []
            kept += [self._back_up(self._encoded())] if self.unsaved else []
            self._write(content)
        return kept

    @property
    def _stub(self) -> bytes:
        return self._workspace.course.stub(self._exercise).encode()

    @property
    def _draft_prefix(self) -> str:
        """Names the base, so that a draft is never laid over a version that it has not seen."""
        return f"{self._exercise}.{zlib.crc32(self._base or b''):08x}."

    @property
    def _draft(self) -> Path:
        return self._workspace.state / "drafts" / f"{self._draft_prefix}{self._token}.py"

    def _on_disk(self) -> bytes | None:
        with suppress(FileNotFoundError), self.path.open("rb") as stream:
            return stream.read(_MAX_EDITED_BYTES + 1)
        return None

    def _load(self, content: bytes | None) -> None:
        self._drop_draft()
        self._base, self._is_typed_here = content, False
        if content is None:
            content = self._stub
        self._encoding = encoding_of(content)
        self._newline = "\r\n" if "\r\n" in decode(content) else "\n"
        self.text, self.problem = editable_text(content)
        self._base_text = self.text

    def _encoded(self) -> bytes:
        """In the file's own encoding, unless that lacks a character that has been typed."""
        text = self.text.replace("\n", self._newline)
        with suppress(UnicodeEncodeError):
            return text.encode(self._encoding)
        return text.encode()

    def _write(self, content: bytes) -> None:
        write_atomically(self.path.resolve(), content)
        self._load(content)

    def _back_up(self, content: bytes) -> Path:
        return back_up(self._workspace, self.path.name, content)

    def _back_up_base(self) -> None:
        if self._base and self._base not in (self._stub, self._backed_up):
            self._back_up(self._base)
            self._backed_up = self._base

    def _drop_draft(self) -> None:
        self._draft.unlink(missing_ok=True)


def editable_text(content: bytes) -> tuple[str, str]:
    """The text, and why it can't be edited without garbling the file, if so."""
    if len(content) > _MAX_EDITED_BYTES:
        return "", "is over 1 MiB"
    text = decode(content).replace("\r\n", "\n")
    shown = printable(text)
    return shown, "" if shown == text else "holds control characters"


def editor_command(path: Path, line: int) -> list[str]:
    """The learner's own editor, opening `path`."""
    chosen = os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip()
    chosen = chosen or next(filter(shutil.which, ("nano", "notepad", "vi")), "")
    try:
        words = (
            [chosen] if shutil.which(chosen) else shlex.split(chosen, posix=sys.platform != "win32")
        )
    except ValueError:  # an unclosed quote
        words = []
    if not words or not (program := shutil.which(words[0].strip('"'))):
        raise UsageError(f"The editor {chosen!r} was not found. Set EDITOR to one that you have.")
    place = [f"+{line}"] if Path(program).stem in _TAKE_A_LINE else []
    return [program, *words[1:], *place, str(path)]
