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
        ("n = 0\nwhile True:\n    n += 1", "it never reaches a break or return"),
        ("i = n = 0\nwhile i < len(sizes):\n    n += sizes[i]", "nothing in it changes i, sizes"),
        ("i, n = 0, 3\nwhile i < n:\n    print(sizes[i])\ni += 1", "nothing in it changes i, n"),
        (
            "i = n = 0\nwhile i < len(sizes):\n    n += 1\n"
            "    if sizes[i] == 2: continue\n    i += 1",
            "it keeps coming back with the same i, sizes",
        ),
        (
            "lo, hi = 0, 2\nwhile lo < hi:\n    mid = (lo + hi) // 2\n"
            "    if sizes[mid] == 3: return mid\n    lo = mid",
            "it keeps coming back with the same hi, lo",
        ),
        (
            "n = 5\nwhile n != 0:\n    n = 3 * n + 1 if n % 2 else n // 2",
            "it keeps coming back with the same n",
        ),
        ("while True: pass", "it never reaches a break or return"),
        ("while sizes:\n    double(sizes[0])", "nothing in it changes sizes"),
    ],
)
def test_it_is_stopped_and_told_why(mark, body, why):
    told = failed(mark(body, "def double(x):\n    return sum([x, x] * 999)"))["it"]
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
        (
            f"go, n = True, 0\nwhile go:\n    {SLOW}n += 1; late = n > 20_000\n"
            "    if late: go = False\nreturn 6",
            "",
        ),
        (
            f"same, n = sizes, 0\nwhile sizes:\n    {SLOW}n += 1\n"
            "    if n == 20_000: same.clear()\nreturn 6",
            "",
        ),
        (
            f"for _ in range(20_000):\n    i = 0\n    while i < 2:\n        {SLOW}i += 1\nreturn 6",
            "",
        ),
        (f"i = 0\nwhile (i\n       < 20_000\n       and i > -1):\n    {SLOW}i += 1\nreturn 6", ""),
        ("n = 3\nwhile n: [k for k in range(3_000_000) if k < 0]; n -= 1\nreturn 6", ""),
        (
            "end = clock() + 0.3\nwhile clock() < end: pass\nreturn 6",
            "from time import process_time as clock",
        ),
        (
            f"for _ in range(20_000):\n    {SLOW}once()\nreturn 6",
            "def once(i=0):\n    while i < 9: i += 1",
        ),
    ],
)
def test_slow_code_that_ends_keeps_its_mark(mark, body, extra):
    assert failed(mark(body, extra)) == {}
