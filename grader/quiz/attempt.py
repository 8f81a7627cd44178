"""A learner taking one quiz: what is recorded, what is practice, and what they are told."""

from collections.abc import Mapping
from dataclasses import dataclass
from random import Random
from typing import Protocol

from grader.course import Course, Question, Quiz
from grader.course.answers import Answer, is_right, show_answer
from grader.errors import UsageError
from grader.quiz.own_numbers import OwnQuiz
from grader.quiz.schedule import Schedule, rating_for
from grader.quiz.templates import rounded_to
from grader.text import listed, marks

INTERVIEW_TAG = "interview"


class Sheet(Protocol):
    """Where answers are recorded."""

    def read(self, quiz: Quiz) -> dict[str, Answer]: ...

    def tickets(self, quiz: Quiz, *, keep: bool) -> dict[str, str]:
        """What picks the learner's own numbers, by question."""

    def record(
        self, quiz: Quiz, answers: Mapping[str, Answer], *, replace: bool, codes: Mapping[str, str]
    ) -> bool:
        """Whether anything was written. Only with `replace` does a recorded answer change."""


@dataclass(frozen=True)
class Feedback:
    right: bool | None
    """None in a learner's kit, which has no key."""
    explanation: str = ""
    correction: str = ""
    """For a wrong answer: the right one, in words."""
    reason: str = ""
    """For a wrong answer: why the right one is right."""


class Attempt:
    """With a key, the first answer counts and later ones are practice. Without, the last counts."""

    def __init__(
        self,
        course: Course,
        quiz: Quiz,
        sheet: Sheet,
        schedule: Schedule,
        rng: Random,
        *,
        asks: bool = True,
    ) -> None:
        """`asks` is false where only the answered questions will be shown."""
        secrets = (
            (course.key(quiz), course.explanations(quiz)) if course.has_solutions else ({}, {})
        )
        own = OwnQuiz(quiz, sheet.tickets(quiz, keep=asks), *secrets)
        self.quiz, self.explanations, self._codes = own.quiz, own.explanations, own.codes
        self.key = own.key if course.has_solutions else None
        self.recorded = sheet.read(quiz)
        self._sheet, self._schedule = sheet, schedule
        self._rng = rng

    @property
    def unanswered(self) -> list[Question]:
        return [question for question in self.quiz.questions if question.id not in self.recorded]

    @property
    def missed(self) -> list[Question]:
        return [question for question in self.quiz.questions if self.verdict(question) is False]

    @property
    def interview(self) -> list[Question]:
        return interview_questions(self.quiz)

    @property
    def improved(self) -> list[Question]:
        """Missed on the record, but since answered rightly in practice."""
        memories = self._schedule.memories
        return [
            question
            for question in self.missed
            if (memory := memories.get(self.card_id(question))) and memory.recalled
        ]

    @property
    def to_retry(self) -> list[Question]:
        improved = self.improved
        return [question for question in self.missed if question not in improved]

    def card_id(self, question: Question) -> str:
        """Its name in the daily review."""
        return f"quiz/{self.quiz.id}/{question.id}"

    def is_practice(self, question: Question) -> bool:
        return self.key is not None and question.id in self.recorded

    def verdict(self, question: Question) -> bool | None:
        """Whether the recorded answer is right. None if there is none, or no key."""
        answer = self.recorded.get(question.id)
        return None if answer is None else self.feedback(question, answer).right

    def shuffled(self, question: Question) -> list[str]:
        """The options' letters, in a fresh order."""
        return self._rng.sample(question.letters, len(question.letters))

    def answer(self, question: Question, answer: Answer) -> bool:
        """Whether the answer was recorded. If it should be but can't be, this raises."""
        recorded = self._sheet.record(
            self.quiz, {question.id: answer}, replace=self.key is None, codes=self._codes
        )
        self.recorded = self._sheet.read(self.quiz)
        if self.verdict(question) is False:
            right = bool(self.feedback(question, answer).right)
            self._schedule.rate(self.card_id(question), rating_for(right))
        return recorded

    def feedback(self, question: Question, answer: Answer) -> Feedback:
        if self.key is None:
            return Feedback(None)
        texts = self.explanations.get(question.id, {})
        return judge(question, answer, self.key[question.id], texts)

    def summary(self) -> str:
        total, answered = len(self.quiz.questions), len(self.recorded)
        if self.key is None:
            return f"{answered} of {total} answered. They are marked when you hand in your work."
        right = answered - len(self.missed)
        points = f"{marks(self.quiz.points * right / total)}/{marks(self.quiz.points)} points"
        left = f", {total - answered} not answered" if answered < total else ""
        since = f". Right on a retry: {len(self.improved)}" if self.improved else ""
        return f"Score: {right} of {total} right{left} ({points}){since}"


def judge(question: Question, answer: Answer, key: Answer, texts: Mapping[str, str]) -> Feedback:
    """`texts` explains the options by letter, and under "why" the question as a whole."""

    def explain(*parts: str) -> str:
        return "\n".join(texts[part] for part in parts if part in texts)

    if is_right(question, answer, key):
        return Feedback(True, explain(*letters_of(answer), "why"))
    wrong = (letter for letter in letters_of(answer) if letter not in letters_of(key))
    reason = explain(*letters_of(key), "why")
    correction = in_words(question, key)
    if isinstance(key, float) and question.tolerance and round(key, 6) != key:  # from a formula
        correction = rounded_to(question.tolerance, key)
    return Feedback(False, explain(*wrong), correction, reason)


def choose_quiz(course: Course, name: str | None, sheet: Sheet, *, interview: bool) -> Quiz:
    """The named quiz, or else the first that is unfinished."""
    if not course.quizzes:
        raise UsageError(f"The course {course.id} has no quiz.")
    if name is not None and name not in course.quizzes:
        raise UsageError(f"There is no quiz {name}. The course has {listed(course.quizzes, 30)}.")
    quizzes = [course.quizzes[name]] if name else list(course.quizzes.values())
    if interview and not (quizzes := [quiz for quiz in quizzes if interview_questions(quiz)]):
        raise UsageError(f"There are no interview questions in {name or 'this course'}.")
    unfinished = (quiz for quiz in quizzes if len(sheet.read(quiz)) < len(quiz.questions))
    return quizzes[0] if len(quizzes) == 1 else next(unfinished, quizzes[0])


def interview_questions(quiz: Quiz) -> list[Question]:
    return [question for question in quiz.questions if INTERVIEW_TAG in question.tags]


def letters_of(answer: Answer | None) -> list[str]:
    if isinstance(answer, str):
        return [answer]
    return answer if isinstance(answer, list) else []


def in_words(question: Question, answer: Answer) -> str:
    """Letters follow the quiz file, not the screen, so they would mean nothing to the learner."""
    options = [question.option(letter) for letter in letters_of(answer)]
    return "; ".join(options) or show_answer(answer)
