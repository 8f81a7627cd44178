"""Reads a quiz's secret files: its key, and the explanations of its answers."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from grader.course.answers import Answer, read_answer
from grader.course.models import Quiz, Version, VersionFile
from grader.course.reading import read_model, read_toml
from grader.errors import CourseError
from grader.text import listed

VERSIONS_FILE = "versions.toml"


class Formula(NamedTuple):
    """The key to a question with each learner's own numbers."""

    text: str
    versions: list[Version]
    """Those of the question that were handed out, the oldest first."""


Key = Mapping[str, Answer | Formula]


def read_key(path: Path, quiz: Quiz) -> Key:
    table = read_toml(path).get(quiz.id)
    if not isinstance(table, dict):
        raise CourseError(f"{path}: [{quiz.id}] is missing: add it, with each question's key")
    key: dict[str, Answer | Formula] = {}
    issued = read_versions(path.with_name(VERSIONS_FILE))
    for question in quiz.questions:
        field = f"{path}: [{quiz.id}], {question.id}"
        if question.id not in table:
            raise CourseError(f"{field}: is missing: add the right answer")
        earlier = issued.options.get(name := f"{quiz.id}.{question.id}", [])
        now = question.options
        if any(text in now and now.index(text) != place for place, text in enumerate(earlier)):
            raise CourseError(
                f"quizzes/{quiz.id}.toml: question {question.id}: its options have moved since it "
                "was handed out, so learners' letters would be misread. Put them back; or if "
                f'nobody has answered it, remove "{name}" from solutions/{VERSIONS_FILE}'
            )
        if question.values:
            if not isinstance(table[question.id], str):
                raise CourseError(f"{field}: the question has values: give a formula, in quotes")
            own = [v for v in issued.version if (v.quiz, v.question) == (quiz.id, question.id)]
            key[question.id] = Formula(table[question.id], own)
            continue
        try:
            key[question.id] = read_answer(question, table[question.id])
        except ValueError as error:
            raise CourseError(f"{field}: {error}") from None
    if unknown := table.keys() - key.keys():
        raise CourseError(f"{path}: [{quiz.id}], {min(unknown)}: no such question: remove it")
    return key


def read_versions(path: Path) -> VersionFile:
    return read_model(path, VersionFile) if path.exists() else VersionFile.model_construct()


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
