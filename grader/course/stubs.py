"""Cuts a stub from its solution, at nbgrader's marks."""

import ast
import re
from pathlib import Path

from grader.errors import CourseError

BEGIN, END = "### BEGIN SOLUTION", "### END SOLUTION"
_MARK = re.compile(r"\s*#+\s*(BEGIN|END) SOLUTION[\s#]*")
_MISTYPED = re.compile(r"#\s*(begin|start|end)[\s_-]*(of )?solutions?\b", re.IGNORECASE)


def mark_in(line: str) -> str | None:
    """`BEGIN` or `END`, however many # and spaces it is written with."""
    found = _MARK.fullmatch(line)
    return found and (BEGIN if found[1] == "BEGIN" else END)


def cut_stub(solution: str, path: Path) -> str:
    kept: list[str] = []
    opened_at = 0
    # A script, or a list of variables, has all its marks at the top level.
    is_script = not any(mark_in(line) and line[0].isspace() for line in solution.split("\n"))
    for number, line in enumerate(solution.split("\n"), start=1):
        if mark_in(line) == BEGIN:
            if opened_at:
                raise CourseError(f"{path}, line {number}: a second {BEGIN}: add {END} before it")
            opened_at = number
            kept += _placeholder(line[: line.index("#")], is_script)
        elif mark_in(line) == END:
            if not opened_at:
                raise CourseError(f"{path}, line {number}: {END} ends nothing: add {BEGIN}")
            opened_at = 0
        elif _MISTYPED.search(line):  # it would leave a part of the solution in the stub
            raise CourseError(
                f"{path}, line {number}: a mark is exactly {BEGIN} or {END}, on a line of its own"
            )
        elif not opened_at:
            kept.append(line)
    if opened_at:
        raise CourseError(f"{path}, line {opened_at}: this solution never ends: add {END}")
    stub = "\n".join(kept)
    if stub == solution:
        raise CourseError(f"{path} hides nothing: put its answers between {BEGIN} and {END}")
    return stub


def without_marks(solution: str) -> str:
    return "\n".join(line for line in solution.split("\n") if not mark_in(line))


def public_names(stub: str, path: Path) -> list[str]:
    """The functions and classes that a stub asks for."""
    try:
        body = ast.parse(stub).body
    except SyntaxError as error:
        raise CourseError(
            f"{path}: line {error.lineno} of its stub is not valid Python ({error.msg}): "
            "mend it, or move the solution marks so that they hold whole statements"
        ) from None
    definitions = (node for node in body if isinstance(node, ast.FunctionDef | ast.ClassDef))
    return [node.name for node in definitions if not node.name.startswith("_")]


def _placeholder(indent: str, is_script: bool) -> list[str]:
    if not indent:
        return [
            "# YOUR CODE HERE" if is_script else "# Imports and helpers of your own can go here."
        ]
    return [f"{indent}# YOUR CODE HERE", f"{indent}raise NotImplementedError"]
