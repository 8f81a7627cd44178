"""A loop that provably never ends fails at once. Any that might end gets its full time."""

import pytest

from support import failed

SOLUTION = '''
def total(sizes):
    """Add them up, with one pass over the input."""
    BODY
'''
SUITE = "from work import total\ndef test_it(): assert total([1, 2, 3]) == 6"
RIGHT = "return sum(sizes)"


@pytest.fixture(scope="module")
def mark(course_of):
    opened = course_of(SOLUTION.replace("BODY", RIGHT), SUITE)
    return lambda body, extra="": opened(RIGHT, body.replace("\n", "\n    "), extra)


@pytest.mark.parametrize(
    ("body", "why"),
    [
        ("n = 0\nwhile True:\n    n += 1", "it has no break or return"),
        ("i = n = 0\nwhile i < len(sizes):\n    n += sizes[i]", "nothing in it changes i, sizes"),
        ("i, n = 0, 3\nwhile i < n:\n    print(sizes[i])\ni += 1", "nothing in it changes i, n"),
    ],
)
def test_it_is_stopped_and_told_why(mark, body, why):
    told = failed(mark(body))["it"]
    assert f"this is an endless loop: {why}" in told
    assert "in total:  while " in told


SLOW = "sum(range(1000)); "


@pytest.mark.parametrize(
    ("body", "extra"),
    [
        (f"n = 0\nwhile True:\n    {SLOW}n += 1\n    if n == 20_000: return 6", ""),
        (
            f"left, n = [0], 0\nwhile left:\n    {SLOW}n += 1; drop(left, n)\nreturn 6",
            "def drop(left, n):\n    if n == 20_000: left.pop()",
        ),
        (
            f"while count < 20_000:\n    {SLOW}step()\nreturn 6",
            "count = 0\ndef step():\n    global count\n    count += 1",
        ),
        (
            f"n = 20_000\ntry:\n    while True:\n        {SLOW}n -= 1; 1 / n\n"
            "except ZeroDivisionError:\n    return 6",
            "",
        ),
    ],
    ids=["return", "changed by a call", "global", "exception"],
)
def test_slow_code_that_ends_keeps_its_mark(mark, body, extra):
    assert failed(mark(body, extra)) == {}
