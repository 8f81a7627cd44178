"""Marked questions with each learner's own numbers. docs/own-numbers.md describes them.

A hand-in holds no numbers, only a code: `<ticket>-<seal>`. The random ticket picks one of the
question's sets of numbers. The seal is a hash of the ticket and the text that the learner saw, so
marking can tell which version of the question that was, and never judges an answer by another.
"""

import hashlib
import math
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from random import Random
from typing import Any, NamedTuple

from grader.course import Question, Quiz
from grader.course.answers import Answer, is_right
from grader.course.keys import Formula, Key
from grader.course.models import Version
from grader.errors import CourseError
from grader.quiz.templates import blaming, draw_values, evaluate, filled

SETS = 1000
"""Few enough for `verify` to try them all, and for a notebook to carry their texts."""
NO_SEAL = "000000"
"""For a new ticket beside an answer to other numbers. No text is taken to have it."""


def new_ticket() -> str:
    return os.urandom(6).hex()


def set_of(ticket: str, sets: int) -> int:
    return int(hashlib.sha256(ticket.encode()).hexdigest(), 16) % sets


def code_for(ticket: str, text: str) -> str:
    seal = hashlib.sha256(" ".join([ticket, *text.split()]).encode()).hexdigest()
    return f"{ticket}-{seal[:6]}"


PORTABLE = (new_ticket, set_of, code_for)
"""These need only `hashlib` and `os`, since they are copied into the notebook."""


class Drawn(NamedTuple):
    text: str
    values: dict[str, Any]


def ticket_of(code: str) -> str:
    return code.partition("-")[0]


def draw_set(quiz: str, question: Question, number: int) -> Drawn:
    where = f"quizzes/{quiz}.toml: question {question.id}"
    names = draw_values(question.values, Random(f"{question.id} {number}"), where)
    values = {name: names[name] for name in question.values}
    with blaming(f"{where}, text"):
        return Drawn(filled(question.text, values), values)


def draw(quiz: str, question: Question, ticket: str) -> Drawn:
    return draw_set(quiz, question, set_of(ticket, SETS))


def fits(quiz: str, question: Question, code: str) -> bool:
    """Whether the code, or its absence, stands for the question as it is now."""
    if not (question.values and code):
        return not (question.values or code)
    return code == code_for(ticket_of(code), draw(quiz, question, ticket_of(code)).text)


def solve(quiz: str, question: Question, formula: str, drawn: Drawn) -> float:
    with blaming(f"solutions/answers.toml: [{quiz}], {question.id}, for {drawn.values}"):
        answer = evaluate(formula, drawn.values)
        if type(answer) not in (int, float) or not math.isfinite(answer):
            raise ValueError(f"it gives {answer!r}, which is not a number")
        return float(answer)


def explained(quiz: str, question: Question, why: str, drawn: Drawn, answer: float) -> str:
    with blaming(f"solutions/explanations/{quiz}.toml: [{question.id}], why"):
        return filled(why, drawn.values | {"answer": answer})


class Judged(NamedTuple):
    text: str
    """The question as the learner saw it."""
    right: bool


def judge(quiz: str, question: Question, key: Formula, code: str, given: Answer) -> Judged | None:
    """None if the code stands for no version of the question that the course knows."""
    ticket = ticket_of(code)
    now = draw(quiz, question, ticket)
    right_now = is_right(question, given, solve(quiz, question, key.text, now))
    if code == code_for(ticket, now.text):
        return Judged(now.text, right_now)
    for version in reversed(key.versions):
        earlier = _as_question(question, version)
        then = draw(quiz, earlier, ticket)
        if code == code_for(ticket, then.text):
            right = is_right(earlier, given, solve(quiz, earlier, version.formula, then))
            with suppress(CourseError):  # it may be a correction, or need other values
                right = right or is_right(question, given, solve(quiz, question, key.text, then))
            return Judged(then.text, right or right_now)
    return None


def _as_question(question: Question, version: Version) -> Question:
    return question.model_copy(update=version.model_dump(include={"text", "values", "tolerance"}))


class OwnQuiz:
    """A quiz as one learner has it, in which each question is an ordinary one."""

    def __init__(
        self,
        quiz: Quiz,
        tickets: Mapping[str, str],
        key: Key,
        explanations: Mapping[str, Mapping[str, str]],
    ) -> None:
        self.key = {name: each for name, each in key.items() if not isinstance(each, Formula)}
        self.explanations = dict(explanations)
        self.codes: dict[str, str] = {}
        self.quiz = quiz.model_copy(update={"questions": list(self._fill(quiz, tickets, key))})

    def _fill(self, quiz: Quiz, tickets: Mapping[str, str], key: Key) -> Iterator[Question]:
        for question in quiz.questions:
            if not question.values:
                yield question
                continue
            name = question.id
            drawn = draw(quiz.id, question, tickets[name])
            self.codes[name] = code_for(tickets[name], drawn.text)
            if isinstance(formula := key.get(name), Formula):
                self.key[name] = answer = solve(quiz.id, question, formula.text, drawn)
                if why := self.explanations.get(name, {}).get("why"):
                    why = explained(quiz.id, question, why, drawn, answer)
                    self.explanations[name] = {"why": why}
            yield question.model_copy(update={"text": drawn.text})
