"""Reads quiz answers from lines such as `feedforward_q1 = "b"`, without running them."""

import json
import re

from grader.course import Course, Question, Quiz
from grader.submissions.notebook.cells import Cell
from grader.submissions.notebook.code import without_comments
from grader.text import printable, shortened

_ASSIGNMENT = re.compile(r"^[ \t]*+(\w++)[ \t]*+=(?!=)[ \t]*+(\[[^][]*+\]|.*)", re.MULTILINE)
_WRAPPING = re.compile(r"""["'“”‘’\[\]{}();]""")


def variable(quiz: Quiz, question: Question) -> str:
    """The Python name under which a notebook holds the answer."""
    name = f"{quiz.id}_{question.id}".replace("-", "_")
    return name if name.isidentifier() else f"_{name}"


def read_quiz_answers(cells: list[Cell], course: Course) -> dict[str, dict[str, str]]:
    """By quiz and question, for each that is asked in the notebook. The last answer counts."""
    places = {
        variable(quiz, question).lower(): (quiz.id, question.id)
        for quiz in course.quizzes.values()
        for question in quiz.questions
    }
    mentions = re.compile("|".join(quiz.replace("-", "_") + "_" for quiz in course.quizzes), re.I)
    answers: dict[str, dict[str, str]] = {}
    for cell in cells if places else ():
        if cell.is_test or not cell.is_code or not mentions.search(cell.text):
            continue
        for name, value in _ASSIGNMENT.findall(without_comments(cell.text)):
            if name.lower() in places:
                quiz, question = places[name.lower()]
                table, written = answers.setdefault(quiz, {}), _as_written(value)
                table[question] = written or table.get(question, "")
    return answers


def as_answers_file(answers: dict[str, dict[str, str]]) -> bytes | None:
    """The same answers as `answers.toml` would hold them."""
    lines = [
        f"{quiz}.{question} = {json.dumps(written, ensure_ascii=False)}"
        for quiz, table in answers.items()
        for question, written in table.items()
        if written
    ]
    return "\n".join(lines).encode() if answers else None


def _as_written(value: str) -> str:
    written = " ".join(_WRAPPING.sub(" ", value).split())
    return "" if written in ("None", "...") else printable(shortened(written, 100))
