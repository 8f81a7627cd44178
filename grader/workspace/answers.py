"""A workspace's answers.toml. Each answer is saved as it is given, and all else in it is kept."""

import json
import tomllib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from grader.course import Quiz
from grader.course.answers import ANSWERS_FILE, Answer, read_answer
from grader.encoding import encoding_of
from grader.errors import UsageError
from grader.files import write_atomically
from grader.quiz.sheet import Sheet, sheet_text
from grader.workspace.backups import back_up, locked, set_aside
from grader.workspace.workspace import Workspace


class DamagedAnswers(UsageError):
    """answers.toml can't be read or safely changed, so nothing is written to it."""


class AnswerSheet:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._quizzes = workspace.course.quizzes.values()
        self._path = workspace.root / ANSWERS_FILE

    def content(self) -> bytes:
        """What `score_quiz` takes."""
        return self._sheet().for_marking()

    def read(self, quiz: Quiz) -> dict[str, Answer]:
        return self._sheet().answers(quiz)

    def notes(self) -> list[str]:
        """On the lines that can't be read."""
        return self._sheet().notes

    def record(self, quiz: Quiz, answers: Mapping[str, Answer], *, replace: bool) -> bool:
        with locked(self._workspace):
            sheet = self._sheet()
            recorded = sheet.answers(quiz)
            new = {name: answers[name] for name in answers if replace or name not in recorded}
            if new:
                text = self._with_answers(sheet, quiz, new)
                replaces_typing = new.keys() & (sheet.written[quiz.id].keys() - recorded.keys())
                if replaces_typing or not encoding_of(sheet.content).startswith("utf_8"):
                    back_up(self._workspace, ANSWERS_FILE, sheet.content)
                write_atomically(self._path.resolve(), text)
        return bool(new)

    def set_aside(self) -> Path:
        with locked(self._workspace):
            return set_aside(self._workspace, self._path)

    def _sheet(self) -> Sheet:
        sheet = Sheet(self._path.read_bytes() if self._path.exists() else b"", self._quizzes)
        if sheet.problem:
            raise DamagedAnswers(f"{sheet.problem} The file has not been changed.")
        return sheet

    def _with_answers(self, sheet: Sheet, quiz: Quiz, new: Mapping[str, Answer]) -> str:
        """An edit is taken only if it reads back as the old answers with the new ones."""
        wanted = {each.id: sheet.answers(each) for each in self._quizzes}
        wanted[quiz.id] |= {
            each.id: read_answer(each, new[each.id]) for each in quiz.questions if each.id in new
        }
        for edit in (_edit_as_toml, self._edit_by_line):
            with suppress(ValueError, RecursionError):
                text = edit(sheet_text(sheet.content), quiz, new)
                edited = Sheet(text.encode(), self._quizzes)
                if {each.id: edited.answers(each) for each in self._quizzes} == wanted:
                    return text
        raise DamagedAnswers(
            f'{ANSWERS_FILE} can\'t be added to: write one answer a line, as q1 = "b", under '
            f"[{quiz.id}]. The file has not been changed."
        )

    def _edit_by_line(self, text: str, quiz: Quiz, answers: Mapping[str, Answer]) -> str:
        """A line that is replaced stays, as a comment."""
        places = Sheet(text.encode(), self._quizzes, by_line=True).places
        lines, added = text.rstrip("\n").split("\n"), []
        for question, answer in answers.items():
            entry = f"{question} = {json.dumps(answer)}"
            for number in (numbers := places[quiz.id, question]):
                lines[number - 1] = f"# was: {lines[number - 1]}"
            if numbers:
                lines[numbers[0] - 1] = f"{entry}  {lines[numbers[0] - 1]}"
            else:
                added.append(entry)
        headings = [line for line in lines if line.startswith("[")]
        if added and headings[-1:] != [f"[{quiz.id}]"]:
            added[:0] = ["", f"[{quiz.id}]"]
        return "\n".join([*lines, *added, ""])


def _edit_as_toml(text: str, quiz: Quiz, answers: Mapping[str, Answer]) -> str:
    import tomlkit  # slow to import

    tomllib.loads(text)
    document = tomlkit.parse(text)
    for heading in _spellings(quiz.id, document) or [quiz.id]:
        table = document.setdefault(heading, tomlkit.table())
        if not isinstance(table, dict):
            raise ValueError(heading)
        for question, answer in answers.items():
            table.update(dict.fromkeys(_spellings(question, table) or [question], answer))
    return tomlkit.dumps(document)


def _spellings(name: str, names: Iterable[str]) -> list[str]:
    """Marking ignores case, so `Q1` must be updated rather than joined by a `q1`."""
    return [found for found in names if found.lower() == name.lower()]
