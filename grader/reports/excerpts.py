"""Finds the learner's code that a failure is about. By pattern, since it need not even parse."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from grader.results import CheckResult
from grader.sandbox.source import Chunk, Modules
from grader.text import printable, shortened

_MOST_LINES = 24
_MOST_LISTED_LINES = 500
_LONGEST_LINE = 300
_DEFINITION = re.compile(r"[ \t]*(?:async +)?(?:def|class) +(\w+)")
_RETURN = re.compile(r"[ \t]+return\b")
_QUOTES = re.compile(r"[ \t]+[rR]?(\"\"\"|''')")


class FailurePlace(NamedTuple):
    chunk: Chunk
    line: int
    kind: Literal["failed", "called", "file"]
    """The line that failed; or the start of the function that was called; or neither is known."""


class CodeLine(NamedTuple):
    number: int | None
    """None for lines that are left out."""
    text: str
    mark: Literal["", "failed", "returned"] = ""


class Excerpt(NamedTuple):
    file: str
    lines: list[CodeLine]


def place_of(modules: Modules, exercise: str, check: CheckResult) -> FailurePlace | None:
    own = modules.get(exercise, ())
    if check.file and check.line:
        for chunk in (*own, *(chunk for chunks in modules.values() for chunk in chunks)):
            if chunk.file == check.file and check.line <= chunk.text.count("\n") + 1:
                return FailurePlace(chunk, check.line, "failed")
    # A wrong value has no line of its own: take the function that gave it. The last one counts.
    defined: dict[str, FailurePlace] = {}
    for chunk in own:
        for number, text in enumerate(chunk.text.split("\n"), 1):
            if (found := _DEFINITION.match(text)) and not (
                chunk.fills_gaps and found[1] in defined
            ):
                defined[found[1]] = FailurePlace(chunk, number, "called")
    called = re.findall(r"(\w+)\(", check.message.removeprefix(check.mistake or ""))
    named = next((defined[name] for name in called if name in defined), None)
    return named or next(
        (FailurePlace(c, 1, "file") for c in own if c.text and not c.fills_gaps), None
    )


def excerpt(modules: Modules, exercise: str, check: CheckResult) -> Excerpt | None:
    """The function around the place of the failure."""
    if not (place := place_of(modules, exercise, check)):
        return None
    lines = place.chunk.text.split("\n")
    start, end = (1, len(lines)) if place.kind == "file" else _block_around(lines, place.line)
    folded = _docstring(lines, start, end)
    shown = [n for n in range(start, end + 1) if n not in folded or n == place.line]
    returns = [n for n in shown if _RETURN.match(lines[n - 1])]
    marks: dict[int, Literal["failed", "returned"]] = {}
    if place.kind == "failed":
        marks[place.line] = "failed"
    elif place.kind == "called" and len(returns) == 1 and "def " in lines[start - 1]:
        marks[returns[0]] = "returned"
    middle = shown.index(next(iter(marks), place.line))
    first = max(0, min(middle - _MOST_LINES * 2 // 3, len(shown) - _MOST_LINES))
    kept = sorted({start, *shown[first : first + _MOST_LINES]})
    return Excerpt(place.chunk.file, list(_numbered(lines, kept, end, marks)))


def listings(modules: Modules, exercise: str) -> Iterator[Excerpt]:
    """The whole of an exercise's own files or cells."""
    for chunk in modules.get(exercise, ()):
        if chunk.text.strip() and not chunk.fills_gaps:
            lines = chunk.text.split("\n")
            kept = list(range(1, min(len(lines), _MOST_LISTED_LINES) + 1))
            yield Excerpt(chunk.file, list(_numbered(lines, kept, len(lines), {})))


def _numbered(
    lines: list[str], kept: list[int], end: int, marks: dict[int, Literal["failed", "returned"]]
) -> Iterator[CodeLine]:
    while len(kept) > 1 and not lines[kept[-1] - 1].strip() and kept[-1] not in marks:
        kept.pop()
    for number, following in zip(kept, [*kept[1:], end + 1], strict=True):
        text = printable(shortened(lines[number - 1].rstrip().expandtabs(4), _LONGEST_LINE))
        yield CodeLine(number, text, marks.get(number, ""))
        if any(line.strip() for line in lines[number : following - 1]):
            yield CodeLine(None, "…")


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _is_code(line: str) -> bool:
    return bool(line.strip()) and not line.lstrip().startswith(("#", ")"))


def _block_around(lines: list[str], line: int) -> tuple[int, int]:
    """The first and last line of the definition that holds it, or else a few lines around it."""
    start, depth = line, _indent(lines[line - 1])
    while not (
        _DEFINITION.match(text := lines[start - 1]) and (start == line or _indent(text) < depth)
    ):
        depth = min(depth, _indent(text)) if _is_code(text) else depth
        if start == 1 or depth == 0:
            return max(1, line - 3), min(len(lines), line + 3)
        start -= 1
    outside = (
        number
        for number, text in enumerate(lines[line:], line)
        if _is_code(text) and _indent(text) <= _indent(lines[start - 1])
    )
    return start, next(outside, len(lines))


def _docstring(lines: list[str], start: int, end: int) -> range:
    """Its lines, if there are several. They are the stub's words, and hide the learner's."""
    if (
        start < end
        and (opening := _QUOTES.match(lines[start]))
        and lines[start].count(opening[1]) == 1
    ):
        for number in range(start + 2, end + 1):
            if opening[1] in lines[number - 1]:
                return range(start + 1, number + 1)
    return range(0)
