"""Finds quizzes that can be passed by the form of their options."""

import math
from collections.abc import Callable, Iterator
from functools import partial

from grader.course import Question, Quiz
from grader.course.answers import Answer
from grader.course.keys import Key
from grader.text import marks

Strategy = Callable[[Question], list[Answer]]
"""The answers among which a guesser picks at random."""


def guessable(quiz: Quiz, key: Key) -> Iterator[str]:
    """Each way of guessing that gets more than half right, and more than chance makes likely."""
    questions = [question for question in quiz.questions if question.options]
    # Of three true-or-false questions, two must share a letter.
    unavoidable = math.ceil(sum(1 / len(question.options) for question in questions))
    letters = max((question.letters for question in questions), key=len, default=[])
    strategies: dict[str, Strategy] = {
        "the longest option": partial(_by_length, max),
        "the shortest option": partial(_by_length, min),
        "every option": lambda question: [question.letters],
        **{f"option {letter}": partial(_by_letter, letter) for letter in letters},
    }
    for name, strategy in strategies.items():
        right = sum(_chance(strategy(question), key[question.id]) for question in questions)
        if right > max(len(quiz.questions) / 2, unavoidable):
            yield f"always picking {name} gets {marks(right)} of {len(quiz.questions)} right"


def _by_letter(letter: str, question: Question) -> list[Answer]:
    return [letter]


def _by_length(extreme: Callable[[list[int]], int], question: Question) -> list[Answer]:
    lengths = [len(option) for option in question.options]
    return [
        letter for letter, n in zip(question.letters, lengths, strict=True) if n == extreme(lengths)
    ]


def _chance(picks: list[Answer], key: object) -> float:
    return sum(key in (pick, [pick]) for pick in picks) / len(picks)
