"""What the visible checks call. All below the imports is copied into the notebook.

Students have no grader, so each import from it is replaced there by the source that it names.
There are only definitions here, so that the marker can leave the whole cell out.
"""

from typing import Any

import numpy as np


class visible_checks:
    """Validate would print each failing cell in full, so there the last cell reports them all."""

    failed: "dict[str, str]" = {}  # noqa: RUF012

    def __init__(self, name: str) -> None:
        self.name = name

    def __enter__(self) -> None:
        self.failed.pop(self.name, None)

    def __exit__(self, kind: Any, error: Any, trace: Any) -> bool:
        import os

        if error is None:
            print(f"✓ {self.name} passes its visible checks.")
        elif kind is NotImplementedError:
            self.failed[self.name] = ""
        else:
            is_worded = kind is AssertionError and error.args
            self.failed[self.name] = str(error) if is_worded else f"{kind.__name__}: {error}"
        return os.environ.get("NBGRADER_EXECUTION") == "validate"


def check_all() -> None:
    import textwrap

    failed = visible_checks.failed
    stubs = [name for name, why in failed.items() if not why]
    texts = [f"✗ {name}: {why}" for name, why in failed.items() if why]
    texts += [f"✗ Not written yet: {', '.join(stubs)}"] if stubs else []
    lines = [textwrap.fill(text, 76, subsequent_indent="  ", max_lines=3) for text in texts]
    if lines:
        error = AssertionError("\n".join([*lines, "Run the checks under an answer to see more."]))
        vars(error)["_render_traceback_"] = lambda: [str(error)]
        raise error


def check_example(got: Any, expected: Any) -> None:
    import ast
    import contextlib
    import traceback

    from grader.suite.comparison import wrong_entries

    def same(a: Any, b: Any) -> bool:
        a = a.tolist() if isinstance(a, np.ndarray | np.generic) else a
        with contextlib.suppress(ValueError):
            mine, right = np.asarray(a), np.asarray(b)
            if mine.dtype.kind in "biufc" and right.dtype.kind in "biufc":
                return mine.shape == right.shape and not wrong_entries(mine, right).any()
        if isinstance(b, dict):
            return isinstance(a, dict) and a.keys() == b.keys() and all(same(a[k], b[k]) for k in b)
        if isinstance(b, list | tuple):
            return isinstance(a, list | tuple) and len(a) == len(b) and all(map(same, a, b))
        return bool(a == b)

    if same(got, expected):
        return
    message = f"expected {expected!r}, but got {got!r}"
    with contextlib.suppress(Exception):  # the check's own line says what it asked
        line: Any = ast.parse(traceback.extract_stack(limit=2)[0].line or "").body[0]
        asked = line.value.args[0]
        message = f"{ast.unparse(asked)} should be {expected!r}, but is {got!r}"
        for part in (each for each in ast.walk(asked) if isinstance(each, ast.Compare)):
            sides = [part.left, *part.comparators]
            side = ast.unparse(next(s for s in sides if not isinstance(s, ast.Constant)))
            message = (
                f"{ast.unparse(part)} should be {expected}, but {side} is {eval(side, globals())}"
            )
    raise AssertionError(message)


def check_raises(expected: str, statement: str) -> None:
    try:
        exec(statement, globals())
    except Exception as error:
        if expected not in [kind.__name__ for kind in type(error).__mro__]:
            raise
    else:
        raise AssertionError(f"{statement} should raise {expected}, but raises nothing")


def check_answered(*names: str) -> None:
    """Reads the answers as the marker does: from the text of the cells, not from the variables."""
    from grader.course.answers import assigned_values, read_written

    questions: dict[str, Any] = {}
    written: dict[str, str] = {}
    for cell in globals().get("In", ()):
        written.update((name, text) for name, text in assigned_values(cell).items() if text)
    blank = [name for name in names if name.lower() not in written]
    problems = []
    for name in (name for name in names if name not in blank):
        try:
            read_written(written[name.lower()], *questions[name])
        except ValueError as error:
            problems.append(f"{name}: {error}")
    if blank and not globals().get("blanks_are_fine"):
        problems.append(f"not answered: {', '.join(blank)}")
    assert not problems, "; ".join(problems)
