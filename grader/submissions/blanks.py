"""Tells a file that is still as it was handed out from one with work in it. All by pattern."""

import re
from collections.abc import Collection

from grader.course import Course
from grader.sandbox.source import Chunk

_UNANSWERED = re.compile(r"""\s*+(?:\[[^\]]*+\]|[\w."'-]++\s*+=[\s"'\[\]]*+)?\s*+(?:#.*)?""")
_TABLE = re.compile(r"""^[ \t]*+(?:\[[ \t"']*+([\w-]++)|([\w-]++)\.)""", re.MULTILINE)


def is_stub(module: Chunk, exercise: str, course: Course) -> bool:
    """An empty file counts as one."""
    if module.problem or "NotImplementedError" not in module.text:
        return not (module.problem or module.text.strip())
    if course.is_stub(exercise, module.text):
        return True
    from grader.submissions.notebook.code import Code  # seldom needed

    code, names = Code(module.text), set(course.names[exercise])
    return bool(names) and names <= code.stubs - code.written and not code.acts


def is_blank_sheet(content: bytes) -> bool:
    return all(map(_UNANSWERED.fullmatch, _text(content).splitlines()))


def is_foreign_sheet(content: bytes, quizzes: Collection[str]) -> bool:
    """Answers under no table at all are a slip, which the marking of the quiz explains."""
    tables = {"".join(found).lower() for found in _TABLE.findall(_text(content))}
    is_slip = bool(quizzes) and not tables and not is_blank_sheet(content)
    return not is_slip and tables.isdisjoint(quiz.lower() for quiz in quizzes)


def _text(content: bytes) -> str:
    return content.decode("utf-8-sig", errors="replace")
