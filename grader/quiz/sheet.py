"""Reads a sheet of quiz answers: TOML, or failing that a line at a time, as a person would."""

import json
import re
import tomllib
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from grader.course import Question, Quiz
from grader.course.answers import ANSWERS_FILE, Answer, as_written, code_in, is_blank, read_answer
from grader.encoding import decode
from grader.text import listed, one_line, shortened

MAX_ANSWERS_BYTES = 64 * 1024
MAX_NOTES = 5
Written = dict[str, dict[str, str]]
"""Answers as they are typed, by quiz and question; and under a question's `code_id`, its code."""

_ANY_QUIZ = ("", "quiz", "answers", "quiz_answers", "my_answers")
_HEADING = r"\[+([^][=]*+)\]*+|([\w-]++)\"?\s*+(?:[:=]\s*+\{|:)"
_COMMENT = r"""("[^"]*+")|(?:^|(?<=[\s"'”“\]]))#.*"""
_NEXT_ANSWER = r"""(?i)[,;\s](?=["']?q\d++["']?\s*+[=:])"""
_LONG_LIST = r"=[ \t]*+\[[^][=]*+\]"
_UNDER_QUESTION = r"(?i)(?:my )?answer\s*+[:=](.*)"
_SEPARATOR = re.compile(r"""^["']?\s*+(?:[=:|,;]+|[.)]+(?!\d)|[-–—]>?(?![\d.]))""")
_NAME = re.compile(r"""[\w."' -]{1,100}""")
_MAY_BE_ANSWER = r"(?i)\b[a-i]\b|\d|.{40}"


class Line(NamedTuple):
    number: int
    """Counted from 1. It is 0 in valid TOML, whose parser doesn't tell."""
    heading: str
    text: str


class Sheet:
    """What can't be read costs its own answer, and is told in `notes`."""

    def __init__(
        self,
        content: bytes,
        quizzes: Collection[Quiz],
        file: str = ANSWERS_FILE,
        *,
        default: str = "",
        by_line: bool = False,
    ) -> None:
        """`default` is the quiz of answers under no heading. `by_line` numbers valid TOML too."""
        self.content, self.file = content, file
        self.written: Written = {quiz.id: {} for quiz in quizzes}
        self.places: dict[tuple[str, str], list[int]] = defaultdict(list)
        """The lines that are about each quiz and question."""
        self.named: set[str] = set()
        """The quizzes that it has a heading for."""
        self.problem = ""
        """Why none of it can be read, if so."""
        self.is_alike_alone = True
        """Whether it reads the same for each quiz when the others aren't known."""
        self.notes: list[str] = []
        self.doubts: dict[str, str] = {}
        """By quiz: what is unread, and may be its answers."""
        self._quizzes = {quiz.id: quiz for quiz in quizzes}
        self._headings = {_key(quiz.title): quiz.id for quiz in quizzes}
        self._headings |= {_key(quiz.id): quiz.id for quiz in quizzes}
        self._questions: dict[str, dict[str, str]] = defaultdict(dict)
        for quiz in quizzes:
            for entry in (*code_ids(quiz).values(), *(each.id for each in quiz.questions)):
                for name in (entry, f"{quiz.id}_{entry}"):
                    self._questions[_key(name)].setdefault(quiz.id, entry)
                    self._questions[name.lower()][quiz.id] = entry
        if len(content) > MAX_ANSWERS_BYTES:
            self.problem = f"{file} is over {MAX_ANSWERS_BYTES // 1024} KiB."
        elif "\0" in (text := sheet_text(content)) or text.startswith("{\\rtf"):
            self.problem = f"{file} is not plain text: save it as text in UTF-8."
        else:
            tables = () if by_line else _table_lines(text)
            self._read(tables or tuple(self._text_lines(text)), default)
        if self.problem:
            self.notes, self.doubts = [self.problem], dict.fromkeys(self._quizzes, self.problem)

    def answers(self, quiz: Quiz) -> dict[str, Answer]:
        """Those that can be read."""
        written = self.written[quiz.id]
        found = {each.id: readable(each, written.get(each.id, "")) for each in quiz.questions}
        return {name: answer for name, answer in found.items() if answer is not None}

    def codes(self, quiz: Quiz) -> dict[str, str]:
        """By question, for those that have one."""
        written = self.written[quiz.id]
        return {name: written[entry] for name, entry in code_ids(quiz).items() if entry in written}

    def answered(self, quiz: Quiz) -> set[str]:
        """The questions that have an answer, readable or not."""
        return self.written[quiz.id].keys() & {question.id for question in quiz.questions}

    def for_marking(self) -> bytes:
        return self.content if self.is_alike_alone else as_toml(self.written)

    def _read(self, lines: tuple[Line, ...], default: str) -> None:
        headings = self._quizzes_by_heading({line.heading for line in lines})
        is_plain = all(line.heading in self._quizzes for line in lines)
        self.is_alike_alone = is_plain or len(self._quizzes) == 1
        values: dict[tuple[str, str], list[str]] = defaultdict(list)
        unread: list[tuple[Line, str | None]] = []
        place = None
        for line in lines:
            quiz = headings.get(line.heading)
            quiz = default if quiz == "" else quiz
            askers, value = self._split(line.text)
            if quiz in askers:
                place = quiz, askers[quiz]
            elif len(askers) == 1 and (quiz == "" or _key(line.text).startswith(_key(*askers))):
                (place,) = askers.items()
            elif place and line.number and (under := re.match(_UNDER_QUESTION, line.text)):
                value = under[1]
            else:
                place = None if askers else place
                if not is_blank(line.text.rpartition("=")[2]):
                    unread.append((line, quiz))
                continue
            self.places[place].append(line.number)
            if not is_blank(value):
                values[place].append(value)
        for quiz_id, asked in self._quizzes.items():
            for question in asked.questions:
                if given := values.get((quiz_id, question.id)):
                    self.written[quiz_id][question.id] = self._settle(quiz_id, question, given)
            for entry in code_ids(asked).values():
                if code := code_in(" ".join(values.get((quiz_id, entry), ()))):
                    self.written[quiz_id][entry] = code
        self._tell_unread(unread)

    def _text_lines(self, text: str) -> Iterator[Line]:
        """Without comments, and the marks of Markdown."""
        heading, raw = "", text.split("\n")
        bare = "\n".join(re.sub(_COMMENT, lambda found: found[1] or "", line) for line in raw)
        bare = re.sub(_LONG_LIST, lambda m: m[0].replace("\n", " ") + "\n" * m[0].count("\n"), bare)
        for number, (line, typed) in enumerate(zip(bare.split("\n"), raw, strict=True), start=1):
            line = "" if "```" in line else re.sub(r"\*\*|`", "", line).strip("-*•>|,; \t")
            found = re.fullmatch(_HEADING, line.lstrip('"'))
            if _key(line or typed) in self._headings:
                heading = line or typed
                yield Line(number, heading, "")
            elif found and not self._split(line.strip("[]"))[0]:
                heading = found[1] or (heading if _key(line) not in _ANY_QUIZ else "")
                yield Line(number, heading, "")
            elif re.search(r"\w", line):
                parts = re.split(_NEXT_ANSWER, line.strip("{}"))
                yield from (Line(number, heading, part.strip(",; ")) for part in parts)

    def _quizzes_by_heading(self, headings: set[str]) -> dict[str, str]:
        """It is "" for a heading that would suit any quiz. One of another quiz is left out."""
        found = {
            each: self._headings[_key(each)] for each in headings if _key(each) in self._headings
        }
        exact = set(found.values())
        lacking = [key for key, quiz in self._headings.items() if quiz not in exact]
        for heading in headings - found.keys():
            from difflib import get_close_matches  # seldom needed

            key = _key(heading)
            numbered = [name for name in lacking if _digits(name) == _digits(key)]
            if mistyped := get_close_matches(key, numbered, 1, 0.85):
                found[heading] = self._headings[mistyped[0]]
            elif not key or (key in _ANY_QUIZ and lacking):
                found[heading] = ""
        self.named = set(found.values()) - {""}
        return found

    def _split(self, text: str) -> tuple[dict[str, str], str]:
        """The question that a line starts with, by each quiz that has it, and the rest."""
        name = _NAME.match(text)
        ends = [word.end() for word in re.finditer(r"\w+", name[0])] if name else []
        for end in reversed(ends):
            if askers := self._questions.get(text[:end].lower()) or self._questions.get(
                _key(text[:end])
            ):
                return askers, _SEPARATOR.sub("", text[end:]).strip()
        return {}, text

    def _settle(self, quiz: str, question: Question, given: list[str]) -> str:
        """One text for the question. Two different answers make one that can't be read."""
        answers = {
            str(answer): text for text in given if (answer := readable(question, text)) is not None
        }
        if len(answers) > 1:
            self._doubt([quiz], f"{self.file} gives {question.id} twice, differently: keep one.")
            return "either " + " or ".join(answers.values())
        if not answers and (cause := why_unread(question, given[-1])):
            self._doubt([quiz], f"{self.file}: {cause}")
        return next(iter(answers.values()), given[-1])

    def _tell_unread(self, unread: list[tuple[Line, str | None]]) -> None:
        suspects: dict[str | None, str] = {}
        for line, quiz in unread:
            where = f"{self.file}, line {line.number}" if line.number else self.file
            if not self._split(line.text)[0]:
                cause = "it names no question"
            elif line.heading:
                cause = f"[{shortened(line.heading, 40)}] is not its quiz"
            else:
                cause = f"put one of {listed(f'[{name}]' for name in self._quizzes)} above it"
            note = one_line(f"{where}: `{shortened(line.text, 40)}` was not read: {cause}.")
            self._doubt([], note)
            if re.search(_MAY_BE_ANSWER, line.text):
                suspects.setdefault(quiz or None, note)
        for name, asked in self._quizzes.items():
            suspect = suspects.get(name) or suspects.get(None)
            if suspect and len(self.answered(asked)) < len(asked.questions):
                self.doubts.setdefault(name, suspect)

    def _doubt(self, quizzes: list[str], note: str) -> None:
        if len(self.notes) <= MAX_NOTES:
            more = f"{self.file} has more lines that were not read."
            self.notes.append(one_line(note if len(self.notes) < MAX_NOTES else more))
        for quiz in quizzes:
            self.doubts.setdefault(quiz, one_line(note))


def code_ids(quiz: Quiz) -> dict[str, str]:
    """By question, where its code would be. Any numeric one may once have had values."""
    taken = {question.id.lower() for question in quiz.questions}
    numeric = (question for question in quiz.questions if question.kind == "numeric")
    return {each.id: each.code_id for each in numeric if each.code_id.lower() not in taken}


def sheet_text(content: bytes) -> str:
    return re.sub(r"\r\n?", "\n", decode(content)).replace("\N{NO-BREAK SPACE}", " ")


def readable(question: Question, written: str) -> Answer | None:
    try:
        return read_answer(question, written)
    except ValueError:
        return None


def why_unread(question: Question, written: str) -> str:
    """Empty if it can be read, or is plainly wrong: two letters for one, or a letter too far."""
    try:
        read_answer(question, written)
    except ValueError as error:
        if question.kind == "numeric" or re.search(r"\w\w|\d", written):
            return f"the answer to {question.id} can't be read: {error}."
    return ""


def as_toml(written: Mapping[str, Mapping[str, str]]) -> bytes:
    lines = []
    for quiz, answers in written.items():
        bare = {name: re.sub(r'^"([^"]*)"$', r"\1", text) for name, text in answers.items()}
        texts = {name: one_line(shortened(text, 2001)) for name, text in bare.items()}
        lines += [f"[{quiz}]"]
        lines += [f"{name} = {json.dumps(texts[name], ensure_ascii=False)}" for name in texts]
    return "".join(f"{line}\n" for line in lines).encode()


@lru_cache(maxsize=4)
def _table_lines(text: str) -> tuple[Line, ...]:
    """Empty unless it is valid TOML or JSON."""
    tables: Any = None
    with suppress(ValueError, RecursionError):
        tables = json.loads(text) if text.lstrip().startswith("{") else tomllib.loads(text)
    lines = []
    for name, table in (tables or {}).items():
        if isinstance(table, dict):
            lines.append(Line(0, name, ""))
            lines += [Line(0, name, f"{key} = {_shown(table[key])}") for key in table]
        else:
            lines.append(Line(0, "", f"{name} = {_shown(table)}"))
    return tuple(lines)


def _shown(value: object) -> str:
    """In quotes if it would look blank, as the option "None" does."""
    text = "" if value is None else as_written(value)
    return f'"{text}"' if text == "None" else text


def _key(name: str) -> str:
    """`Q1`, `Question 1` and `1` are one name, and so are `Week-2` and `week 2`."""
    return _short_key(name[:200])


@lru_cache(maxsize=1024)
def _short_key(name: str) -> str:
    words = "_".join(re.findall(r"[^\W_]+", name.lower()))
    return re.sub(r"^(?:question|q)_?0*(?=\d+$)", "", words)


def _digits(text: str) -> list[str]:
    return re.findall(r"\d+", text)
