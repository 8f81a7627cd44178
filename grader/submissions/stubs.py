"""Decides whether code is still the stub. Work is never called one: in doubt, it is work."""

import ast
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from grader.course import Course
from grader.sandbox.source import Chunk
from grader.submissions.python import PLACEHOLDER, Outline, has_only, parse, without_strings, words

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_PLACEHOLDER_WORDS = {"pass", "return", "None", "assert", "False", "r", "R"}


def is_stub(source: str, exercise: str, course: Course) -> bool:
    """Apart from comments, layout and the kind of placeholder. An empty file counts as one."""
    stub = course.stub(exercise)
    if source == stub or not source.strip():
        return True
    if not has_only(_bare(source), _stub_words(stub)):  # most work is told without parsing it
        return False
    given, own = _skeleton(stub), _skeleton(source)
    if given is None or own is None:
        return False
    if own.whole == given.whole:
        return True
    if course.has_solutions:
        solved = _skeleton(course.solution(exercise))
        if solved is None or solved.hollow & given.hollow or solved.code == given.code:
            return False  # here `pass`, or a docstring, is a right answer
    names = set(course.names[exercise])
    if names and names <= given.hollow and not (own.imported - given.imported) & {"*", *names}:
        return own.code in (given.code, [])
    return (own.code, own.imported) in ((given.code, given.imported), ([], set()))


def is_untouched(chunks: Sequence[Chunk], exercise: str, course: Course) -> bool:
    """Whether a module, of one file or of a notebook's cells, is sure to hold no work."""
    if not chunks:
        return True
    answer, names = chunks[-1], set(course.names[exercise])
    if answer.problem or answer.fills_gaps or not is_stub(answer.text, exercise, course):
        return False
    return len(chunks) == 1 or (bool(names) and names <= Outline(answer.text).stubs)


class _Skeleton(NamedTuple):
    whole: str
    """All but comments and layout."""
    code: list[str]
    """The top-level statements but for imports, without docstrings and placeholders."""
    imported: set[str]
    """Each import statement, and each name that one binds."""
    hollow: set[str]
    """The functions, classes and methods that have nothing else in them."""


@lru_cache(maxsize=1024)
def _skeleton(source: str) -> _Skeleton | None:
    if (tree := parse(source)) is None:
        return None
    try:
        skeleton = _Skeleton(ast.dump(tree), [], set(), set())
        for node in reversed(list(ast.walk(tree))):  # a class after its methods
            for field in ("body", "orelse", "finalbody"):
                if isinstance(block := getattr(node, field, None), list):
                    # A `return` stands in for a whole body, but within one it does work.
                    is_hollow = isinstance(node, _DEFINITIONS) and all(map(_is_filler, block))
                    kept = (s for s in block if not _is_filler(s) or isinstance(s, ast.Return))
                    block[:] = [] if is_hollow else kept
            if isinstance(node, _DEFINITIONS) and all(
                isinstance(each, _DEFINITIONS) and not each.body for each in node.body
            ):
                skeleton.hollow.add(node.name)
        for statement in tree.body:
            if isinstance(statement, ast.Import | ast.ImportFrom):
                bound = (alias.asname or alias.name for alias in statement.names)
                skeleton.imported.update([ast.dump(statement), *bound])
            else:
                skeleton.code.append(ast.dump(statement))
    except RecursionError:
        return None
    return skeleton


def _is_filler(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Expr):
        return isinstance(statement.value, ast.Constant)
    simple = isinstance(statement, ast.Pass | ast.Return | ast.Raise | ast.Assert)
    return simple and bool(re.fullmatch(PLACEHOLDER, ast.unparse(statement)))


@lru_cache(maxsize=1)  # one script may be asked about for every exercise
def _bare(source: str) -> str:
    lines = without_strings(source).split("\n")
    skipped = ("import ", "from ", "raise ")
    return " ".join(line for line in lines if not line.lstrip().startswith(skipped))


@lru_cache(maxsize=1024)
def _stub_words(stub: str) -> set[str]:
    return words(_bare.__wrapped__(stub)) | _PLACEHOLDER_WORDS
