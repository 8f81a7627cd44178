"""Finds the editor that the learner has chosen."""

import os
import shlex
import shutil
import sys
from pathlib import Path

from grader.errors import UsageError

_TAKE_A_LINE = ("vi", "vim", "nvim", "nano", "emacs", "micro", "kak")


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
