"""A workspace's answers.toml. Each answer is saved as it is given, and all else in it is kept."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from grader.course import Quiz
from grader.course.answers import ANSWERS_FILE, Answer, read_answer
from grader.errors import UsageError
from grader.files import write_atomically
from grader.quiz.sheet import UnreadableAnswers, as_toml, parse_sheet, written_answers
from grader.workspace.backups import back_up, locked, set_aside
from grader.workspace.workspace import Workspace


class DamagedAnswers(UsageError):
    """answers.toml can't be read, so nothing is written to it."""


class AnswerSheet:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._path = workspace.root / ANSWERS_FILE

    def content(self) -> bytes:
        return self._path.read_bytes() if self._path.exists() else b""

    def read(self, quiz: Quiz) -> dict[str, Answer]:
        return _readable(quiz, _written(quiz, self.content()))

    def record(self, quiz: Quiz, answers: Mapping[str, Answer], *, replace: bool) -> bool:
        with locked(self._workspace):
            content = self.content()
            written = _written(quiz, content)
            recorded = _readable(quiz, written)
            new = {name: answers[name] for name in answers if replace or name not in recorded}
            if new.keys() & (written.keys() - recorded.keys()):  # something typed by hand
                back_up(self._workspace, ANSWERS_FILE, content)
            if new:
                write_atomically(self._path.resolve(), _with_answers(content, quiz, new))
        return bool(new)

    def set_aside(self) -> Path:
        with locked(self._workspace):
            return set_aside(self._workspace, self._path)


def _written(quiz: Quiz, content: bytes) -> dict[str, Any]:
    try:
        sheet = parse_sheet(content)
        if not all(isinstance(sheet[name], dict) for name in _spellings(quiz.id, sheet)):
            raise UnreadableAnswers(f"{ANSWERS_FILE} needs [{quiz.id}] to be a table")
        return written_answers(sheet, quiz)
    except UnreadableAnswers as error:
        raise DamagedAnswers(f"{error}. The file has not been changed.") from None


def _readable(quiz: Quiz, written: Mapping[str, Any]) -> dict[str, Answer]:
    answers = {}
    for question in quiz.questions:
        with suppress(KeyError, ValueError):
            answers[question.id] = read_answer(question, written[question.id])
    return answers


def _with_answers(content: bytes, quiz: Quiz, answers: Mapping[str, Answer]) -> str:
    import tomlkit  # slow to import

    document = tomlkit.parse(as_toml(content))
    for heading in _spellings(quiz.id, document) or [quiz.id]:
        table = document.setdefault(heading, tomlkit.table())
        for question, answer in answers.items():
            table.update(dict.fromkeys(_spellings(question, table) or [question], answer))
    return tomlkit.dumps(document)


def _spellings(name: str, names: Iterable[str]) -> list[str]:
    """Marking ignores case, so `Q1` must be updated rather than joined by a `q1`."""
    return [found for found in names if found.lower() == name.lower()]
