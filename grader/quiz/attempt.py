"""A learner taking one quiz: what is recorded, what is practice, and what they are told."""

from collections.abc import Mapping
from dataclasses import dataclass
from random import Random
from typing import Protocol

from grader.course import Course, Question, Quiz
from grader.course.answers import Answer, is_right, show_answer
from grader.text import marks

INTERVIEW_TAG = "interview"


class Sheet(Protocol):
    """Where answers are recorded."""

    def read(self, quiz: Quiz) -> dict[str, Answer]: ...

    def record(self, quiz: Quiz, answers: Mapping[str, Answer], *, replace: bool) -> bool:
        """Whether anything was written. Only with `replace` does a recorded answer change."""


@dataclass(frozen=True)
class Feedback:
    right: bool | None
    """None in a learner's kit, which has no key."""
    explanation: str = ""
    correction: str = ""
    """For a wrong answer: the right one, in words."""


class Attempt:
    """With a key, the first answer counts and later ones are practice. Without, the last counts."""

    def __init__(self, course: Course, quiz: Quiz, sheet: Sheet, rng: Random) -> None:
        self.quiz = quiz
        self.key = course.key(quiz) if course.has_solutions else None
        self.recorded = sheet.read(quiz)
        self.practised: dict[str, Answer] = {}
        self._explanations = course.explanations(quiz) if course.has_solutions else {}
        self._sheet = sheet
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
        return [
            question
            for question in self.missed
            if question.id in self.practised
            and self.feedback(question, self.practised[question.id]).right
        ]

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
        recorded = self._sheet.record(self.quiz, {question.id: answer}, replace=self.key is None)
        if not recorded:
            self.practised[question.id] = answer
        self.recorded = self._sheet.read(self.quiz)
        return recorded

    def record_improved(self) -> None:
        answers = {question.id: self.practised[question.id] for question in self.improved}
        self._sheet.record(self.quiz, answers, replace=True)
        self.recorded = self._sheet.read(self.quiz)

    def feedback(self, question: Question, answer: Answer) -> Feedback:
        if self.key is None:
            return Feedback(None)
        key, texts = self.key[question.id], self._explanations.get(question.id, {})
        right = is_right(question, answer, key)
        explanation = "\n".join(texts[at] for at in (*letters_of(answer), "why") if at in texts)
        return Feedback(right, explanation, "" if right else in_words(question, key))

    def summary(self) -> str:
        total, answered = len(self.quiz.questions), len(self.recorded)
        if self.key is None:
            return f"{answered} of {total} answered. They are marked when you hand in your work."
        right = answered - len(self.missed)
        points = f"{marks(self.quiz.points * right / total)}/{marks(self.quiz.points)} points"
        left = f", {total - answered} not answered" if answered < total else ""
        return f"Score: {right} of {total} right{left} ({points})"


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
