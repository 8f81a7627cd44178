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
from grader.quiz.own_numbers import NO_SEAL, code_for, draw, fits, new_ticket, ticket_of
from grader.quiz.sheet import Sheet, code_ids, sheet_text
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
        """Without answers to numbers that are lost or have changed: those are asked again."""
        return self._current(self._sheet(), quiz)

    def tickets(self, quiz: Quiz, *, keep: bool) -> dict[str, str]:
        """For each question with own numbers. With `keep`, new ones are saved before they show."""
        if not (questions := [each for each in quiz.questions if each.values]):
            return {}
        with locked(self._workspace):
            sheet = self._sheet()
            codes, tickets, new = sheet.codes(quiz), {}, {}
            for question in questions:
                code = codes.get(question.id, "")
                tickets[question.id] = ticket = ticket_of(code) or new_ticket()
                if question.id in sheet.answered(quiz):  # it must not pass for an answer to these
                    fresh = code or f"{ticket}-{NO_SEAL}"
                else:
                    fresh = code_for(ticket, draw(quiz.id, question, ticket).text)
                if fresh != code:
                    new[question.id] = fresh
            if new and keep:
                self._write(sheet, quiz, {}, new)
        return tickets

    def notes(self) -> list[str]:
        """On the lines that can't be read."""
        return self._sheet().notes

    def record(
        self,
        quiz: Quiz,
        answers: Mapping[str, Answer],
        *,
        replace: bool,
        codes: Mapping[str, str] = {},
    ) -> bool:
        """An answer is saved with the code of the numbers that it is for, whatever was there."""
        with locked(self._workspace):
            sheet = self._sheet()
            recorded = self._current(sheet, quiz)
            new = {name: answers[name] for name in answers if replace or name not in recorded}
            if new:
                coded = new.keys() & {*codes, *sheet.codes(quiz)}
                self._write(sheet, quiz, new, {name: codes.get(name, "") for name in coded})
        return bool(new)

    def set_aside(self) -> Path:
        with locked(self._workspace):
            return set_aside(self._workspace, self._path)

    def _sheet(self) -> Sheet:
        sheet = Sheet(self._path.read_bytes() if self._path.exists() else b"", self._quizzes)
        if sheet.problem:
            raise DamagedAnswers(f"{sheet.problem} The file has not been changed.")
        return sheet

    def _current(self, sheet: Sheet, quiz: Quiz) -> dict[str, Answer]:
        answers, codes = sheet.answers(quiz), sheet.codes(quiz)
        return {
            question.id: answers[question.id]
            for question in self._workspace.course.quizzes.get(quiz.id, quiz).questions
            if question.id in answers and fits(quiz.id, question, codes.get(question.id, ""))
        }

    def _write(
        self, sheet: Sheet, quiz: Quiz, new: Mapping[str, Answer], codes: Mapping[str, str]
    ) -> None:
        text = self._with_answers(sheet, quiz, new, codes)
        replaces_typing = new.keys() & (sheet.answered(quiz) - self._current(sheet, quiz).keys())
        if replaces_typing or not encoding_of(sheet.content).startswith("utf_8"):
            back_up(self._workspace, ANSWERS_FILE, sheet.content)
        write_atomically(self._path.resolve(), text)

    def _with_answers(
        self, sheet: Sheet, quiz: Quiz, new: Mapping[str, Answer], codes: Mapping[str, str]
    ) -> str:
        """An edit is taken only if it reads back as the old answers with the new ones."""
        wanted = {each.id: sheet.answers(each) for each in self._quizzes}
        wanted[quiz.id] |= {
            each.id: read_answer(each, new[each.id]) for each in quiz.questions if each.id in new
        }
        wanted_codes = {name: code for name, code in {**sheet.codes(quiz), **codes}.items() if code}
        entries = {**{code_ids(quiz)[name]: code for name, code in codes.items()}, **new}
        for edit in (_edit_as_toml, self._edit_by_line):
            with suppress(ValueError, RecursionError):
                text = edit(sheet_text(sheet.content), quiz, entries)
                edited = Sheet(text.encode(), self._quizzes)
                answers = {each.id: edited.answers(each) for each in self._quizzes}
                if answers == wanted and edited.codes(quiz) == wanted_codes:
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
