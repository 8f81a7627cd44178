"""Turns the bytes of a text file into text."""

from charset_normalizer import CharsetMatch, from_bytes

# UTF-16 and UTF-32 need their byte order mark. Latin-1 takes any bytes, so other code pages keep
# at least their ASCII. With more candidates, a short file in cp1252 is taken for Chinese.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]


def decode(content: bytes) -> str:
    """Never fails. What is no text, or is UTF-16 without a byte order mark, comes out with NULs."""
    return str(_best_match(content))


def encoding_of(content: bytes) -> str:
    """The codec that writes the file back as it was, with its byte order mark if it has one."""
    match = _best_match(content)
    return "utf_8_sig" if match.bom and match.encoding == "utf_8" else match.encoding


def _best_match(content: bytes) -> CharsetMatch:
    # Statistics mislead on code and short files, so the first encoding that fits is to win: the
    # sample is one byte, and an `encoding="latin-1"` in someone's code declares nothing.
    matches = from_bytes(
        content,
        cp_isolation=_ENCODINGS,
        steps=1,
        chunk_size=1,
        threshold=100,
        preemptive_behaviour=False,
    )
    return matches[0]
