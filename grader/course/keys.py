"""Reads a quiz's secret files: its key, and the explanations of its answers."""

from pathlib import Path

from grader.course.answers import Answer, read_answer
from grader.course.models import Quiz
from grader.course.reading import read_toml
from grader.errors import CourseError
from grader.text import listed


def read_key(path: Path, quiz: Quiz) -> dict[str, Answer]:
    table = read_toml(path).get(quiz.id)
    if not isinstance(table, dict):
        raise CourseError(f"{path}: [{quiz.id}] is missing: add it, with each question's key")
    key = {}
    for question in quiz.questions:
        field = f"{path}: [{quiz.id}], {question.id}"
        if question.id not in table:
            raise CourseError(f"{field}: is missing: add the right answer")
        try:
            key[question.id] = read_answer(question, table[question.id])
        except ValueError as error:
            raise CourseError(f"{field}: {error}") from None
    if unknown := table.keys() - key.keys():
        raise CourseError(f"{path}: [{quiz.id}], {min(unknown)}: no such question: remove it")
    return key


def read_explanations(path: Path, quiz: Quiz) -> dict[str, dict[str, str]]:
    """For each question, a text by option letter; and under "why", one for any answer."""
    tables = read_toml(path) if path.exists() else {}
    fields = {question.id: [*question.letters, "why"] for question in quiz.questions}
    for name, table in tables.items():
        if name not in fields or not isinstance(table, dict):
            raise CourseError(f"{path}: {name}: use a [table] named after a question's id")
        for field, text in table.items():
            if field not in fields[name] or not isinstance(text, str):
                raise CourseError(
                    f"{path}: [{name}], {field}: give a string for {listed(fields[name], 10)}"
                )
    return tables
