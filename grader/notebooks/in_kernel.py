"""What the visible checks call. These functions are copied into the notebook's setup cell."""

from contextlib import contextmanager
from typing import Any

import numpy as np


def check_example(got: Any, expected: Any) -> None:
    def same(a: Any, b: Any) -> bool:
        a = a.tolist() if isinstance(a, np.ndarray | np.generic) else a
        if isinstance(b, dict):
            return isinstance(a, dict) and a.keys() == b.keys() and all(same(a[k], b[k]) for k in b)
        if isinstance(b, list | tuple):
            return isinstance(a, list | tuple) and len(a) == len(b) and all(map(same, a, b))
        if isinstance(b, float) and isinstance(a, int | float):
            return abs(a - b) <= 1e-5 * (1 + abs(b))
        return bool(a == b)

    assert same(got, expected), f"expected {expected!r}, but got {got!r}"


@contextmanager
def check_raises(name: str) -> Any:
    try:
        yield
    except Exception as error:
        if name not in [kind.__name__ for kind in type(error).__mro__]:
            raise
    else:
        raise AssertionError(f"expected {name}, but nothing was raised")


def check_answered(*questions: str) -> None:
    answers = globals()
    blank = [name for name in questions if answers.get(name) in (None, "", [])]
    assert answers.get("blanks_are_fine") or not blank, f"not answered: {', '.join(blank)}"
