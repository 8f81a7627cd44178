"""What the visible checks call. All below the imports is copied into the notebook."""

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


def check_raises(expected: str, statement: str) -> None:
    try:
        exec(statement, globals())
    except Exception as error:
        if expected not in [kind.__name__ for kind in type(error).__mro__]:
            raise
    else:
        raise AssertionError(f"expected {expected}, but nothing was raised")


def check_answered(*questions: str) -> None:
    answers = globals()
    blank = [name for name in questions if answers.get(name) in (None, "", [])]
    assert answers.get("blanks_are_fine") or not blank, f"not answered: {', '.join(blank)}"
