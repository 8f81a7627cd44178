"""Lays two values out side by side, whole, with their differences marked."""

import pprint
from collections.abc import Iterator
from contextlib import suppress
from difflib import SequenceMatcher
from itertools import groupby, islice, zip_longest
from os.path import commonprefix
from typing import Any, NamedTuple

import numpy as np
from textual.content import Content

from grader.remote.display import show
from grader.remote.failure import Failure
from grader.remote.standins import remote_of
from grader.suite.comparison import as_array, difference, wrong_entries
from grader.suite.describe import kind_of
from grader.text import counted
from grader.tui import look

MOST_ROWS = 1000
_MOST_COMPARED = 20 * MOST_ROWS
_FAR_DOWN = 20
"""A first difference below this many rows would have to be scrolled for."""
_DEEPEST = 8
_MARK = "bold reverse"
_ABSENT: Any = object()


class Row(NamedTuple):
    expected: Content
    got: Content
    differs: bool = False


def side_by_side(expected: Any, got: Any, width: int) -> Content:
    half = max(12, (width - 3) // 2)
    try:
        rows = list(islice(_rows(expected, got, "", half, 0), _MOST_COMPARED))
    except Failure:  # it holds a learner's object, whose process has ended
        rows = list(_text_rows(show(expected), show(got)))
    first = next((number for number, row in enumerate(rows) if row.differs), 0)
    if len(rows) > MOST_ROWS or first > _FAR_DOWN:
        rows = list(_without_equal_runs(rows))
    lines = [look.text(f"{'Expected':{half}} │ Yours", "bold")]
    for row in rows[:MOST_ROWS]:
        between = (
            look.text(" ≠ ", f"bold {look.BAD}") if row.differs else look.text(" │ ", look.MUTED)
        )
        pieces = zip_longest(row.expected.fold(half), row.got.fold(half), fillvalue=look.BLANK)
        lines += (left.truncate(half, pad=True) + between + right for left, right in pieces)
    if len(lines) > MOST_ROWS:
        lines[MOST_ROWS:] = [
            look.text(f"… only the first {MOST_ROWS:,} lines are shown", look.WARN)
        ]
    return look.lines(*lines)


def whole(value: Any) -> str:
    """As Python prints it, but a learner's object by its name, since its process has ended."""
    if type(value) is str:  # pprint would cut it into quoted pieces
        return repr(value)
    if not remote_of(value):
        with suppress(Failure, ValueError), np.printoptions(precision=6, threshold=400):
            return pprint.pformat(value, width=76, compact=True, sort_dicts=False, depth=_DEEPEST)
    return show(value)


def _rows(expected: Any, got: Any, path: str, width: int, depth: int) -> Iterator[Row]:
    pair = [value for value in (expected, got) if value is not _ABSENT]
    if depth < _DEEPEST and not any(map(remote_of, pair)):
        if all(map(_is_table, pair)):
            yield from _array_rows(expected, got, path, width)
            return
        if all(isinstance(value, str) for value in pair) and any("\n" in value for value in pair):
            yield from _text_rows(*("" if v is _ABSENT else v for v in (expected, got)))
            return
        for kind in (dict, list | tuple | np.ndarray):
            if all(isinstance(value, kind) and getattr(value, "ndim", 1) for value in pair):
                yield _heading(expected, got, path)
                ours, theirs = _items(expected), _items(got)
                for key in ours | theirs:
                    parts = ours.get(key, _ABSENT), theirs.get(key, _ABSENT)
                    yield from _rows(*parts, f"{path}[{show(key)}]", width, depth + 1)
                return
    yield from _plain_rows(expected, got, path)


def _is_table(value: Any) -> bool:
    """Numbers in at most two dimensions. A list of arrays is shown array by array."""
    if isinstance(value, list | tuple):
        inner = (
            item for part in value for item in (part if type(part) in (list, tuple) else [part])
        )
        if not all(isinstance(item, int | float | np.number) for item in inner):
            return False
    array = as_array(value) if isinstance(value, list | tuple | np.ndarray) else None
    return array is not None and 1 <= array.ndim <= 2 and array.size > 0


def _items(value: Any) -> dict[Any, Any]:
    return {} if value is _ABSENT else value if isinstance(value, dict) else dict(enumerate(value))


def _heading(expected: Any, got: Any, path: str) -> Row:
    def describe(value: Any) -> str:
        if value is _ABSENT:
            return "(nothing)"
        if isinstance(value, np.ndarray):
            return f"array {value.shape}"
        return f"{type(value).__name__} of {len(value):,}"

    def size(value: Any) -> object:
        return None if value is _ABSENT else np.shape(value) if _is_table(value) else len(value)

    differs = size(expected) != size(got)
    label, style = (
        look.text(f"{path} " if path else "", look.FOCUS),
        _MARK if differs else look.MUTED,
    )
    return Row(
        label + look.text(describe(expected), style),
        label + look.text(describe(got), style),
        differs,
    )


def _array_rows(expected: Any, got: Any, path: str, width: int) -> Iterator[Row]:
    yield _heading(expected, got, path)
    ours, theirs = (np.zeros((0, 0)) if v is _ABSENT else as_array(v) for v in (expected, got))
    assert ours is not None and theirs is not None
    same_shape = ours.shape == theirs.shape
    with np.errstate(all="ignore"):
        wrong = np.atleast_2d(wrong_entries(theirs, ours)) if same_shape else None
    tables = np.atleast_2d(ours), np.atleast_2d(theirs)
    cell = max(len(_number(x)) for table in tables for x in table.flat[:_MOST_COMPARED])
    across = max(1, (width - 1) // (cell + 1))

    def piece(table: Any, row: int, start: int, colour: str) -> Content:
        if row >= len(table) or start >= table.shape[1]:
            return look.BLANK
        cells = [
            look.text(" " * (cell - len(text := _number(table[row, at]))))
            + look.text(text, f"{_MARK} {colour}" if wrong is not None and wrong[row, at] else "")
            for at in range(start, min(start + across, table.shape[1]))
        ]
        is_last = start + across >= table.shape[1]
        return Content(" " if start else "[") + Content(" ").join(cells) + ("]" if is_last else "")

    for row in range(max(map(len, tables))):
        for start in range(0, max(table.shape[1] for table in tables), across):
            differs = wrong is not None and bool(wrong[row, start : start + across].any())
            left, right = (
                piece(t, row, start, c) for t, c in zip(tables, (look.GOOD, look.BAD), strict=True)
            )
            yield Row(left, right, differs)


def _number(value: Any) -> str:
    return f"{value + 0.0:.6g}" if isinstance(value, np.inexact) else show(value)


def _plain_rows(expected: Any, got: Any, path: str) -> Iterator[Row]:
    ours, theirs = ("(nothing)" if value is _ABSENT else whole(value) for value in (expected, got))
    is_plain = not any(value is _ABSENT or remote_of(value) for value in (expected, got))
    differs = not is_plain or difference(got, expected) is not None
    if differs and ours == theirs:
        ours, theirs = kind_of(expected), kind_of(got)
    label = look.text(f"{path} " if path else "", look.FOCUS)
    rows = _text_rows(ours, theirs if differs else ours)
    for number, row in enumerate(rows):
        shown = row.got if differs or "\n" in theirs else look.text(theirs)
        yield row if number else Row(label + row.expected, label + shown, row.differs)


def _text_rows(expected: str, got: str) -> Iterator[Row]:
    ours, theirs = (text.split("\n")[:MOST_ROWS] for text in (expected, got))
    for kind, a, b, c, d in SequenceMatcher(None, ours, theirs).get_opcodes():
        for left, right in zip_longest(ours[a:b], theirs[c:d]):
            if kind == "equal":
                yield Row(look.text(left), look.text(right))
            else:
                yield Row(_marked(left, right, look.GOOD), _marked(right, left, look.BAD), True)


def _marked(line: str | None, other: str | None, colour: str) -> Content:
    """With what lies between the start and the end that it shares with the other line marked."""
    if line is None:
        return look.text("(no line)", look.MUTED)
    other = other or ""
    start = len(commonprefix([line, other]))  # noqa: RUF071
    end = len(line) - len(commonprefix([line[start:][::-1], other[start:][::-1]]))  # noqa: RUF071
    middle = line[start:end] if line[start:end].strip() else line[start:end].replace(" ", "␣")
    return look.text(line[:start]) + look.text(middle, f"{_MARK} {colour}") + look.text(line[end:])


def _without_equal_runs(rows: list[Row]) -> Iterator[Row]:
    for differs, group in groupby(rows, lambda row: row.differs):
        run = list(group)
        if differs or len(run) <= 5:
            yield from run
        else:
            gap = look.text(f"… {counted(len(run) - 4, 'line')} that match", look.MUTED)
            yield from (*run[:2], Row(gap, look.BLANK), *run[-2:])
