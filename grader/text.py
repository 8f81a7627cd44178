"""Small helpers for text that people read."""

import re
from collections.abc import Iterable
from typing import AnyStr

# Controls (but for newline and tab), line separators, direction overrides, and what XML forbids.
_UNSAFE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    r"""The text with each character that a terminal would act on spelled out, as in `\x1b`."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str) -> str:
    return printable(text).replace("\n", r"\n").replace("\t", r"\t")


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def same_words(one: AnyStr, other: AnyStr) -> bool:
    """Equal apart from white space, which editors and git change by themselves."""
    return one.split() == other.split()


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(names: Iterable[str], most: int = 8) -> str:
    names = list(names)
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def marks(score: float) -> str:
    """A score as people write it: 6, 7.5, 3.33."""
    return f"{score:.2f}".rstrip("0").rstrip(".")
