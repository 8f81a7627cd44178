"""Names the files and folders that are written for learners."""

import hashlib
import re
import unicodedata

_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)  # on Windows
_MOST_NAME_CHARACTERS = 56  # of up to four bytes each, in a name of at most 255


def file_name(name: str, taken: set[str]) -> str:
    """The name if it is harmless and not taken; otherwise part of it, and its hash."""
    kept = (c if unicodedata.category(c)[0] in "LMN" or c in " ._-" else "_" for c in name)
    safe = "".join(kept)[:_MOST_NAME_CHARACTERS].strip(" .-")
    if _DEVICE.match(safe):
        safe = f"_{safe}"
    if safe != name or _as_compared(safe) in taken:
        digest = hashlib.sha256(name.encode(errors="backslashreplace")).hexdigest()[:12]
        safe += f"_{digest}"
    while _as_compared(safe) in taken:
        safe += "_"
    taken.add(_as_compared(safe))
    return safe


def _as_compared(name: str) -> str:
    """By the file systems of macOS and Windows."""
    return unicodedata.normalize("NFC", name).casefold()
