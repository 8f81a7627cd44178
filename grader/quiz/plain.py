"""Quizzes, drills and the review as lines of text, for screen readers and plain terminals."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from random import Random
from typing import TypeVar

from grader.course import Question
from grader.course.answers import Answer, read_number
from grader.quiz.arithmetic import calculate
from grader.quiz.attempt import Attempt, Feedback, in_words
from grader.quiz.drills import Drill, Problem
from grader.quiz.practice import Card, DrillCard, QuestionCard, RecallCard, Round
from grader.quiz.schedule import RATINGS, Rating, Schedule, rating_for
from grader.text import counted, printable

T = TypeVar("T")

_PROMPTS = {
    "single": "Type the number of your answer",
    "multiple": "Type the numbers of all that apply",
    "numeric": "Type a number",
}


class _Stop(Exception):
    """The learner typed q, or the input has ended."""


def take_quiz(attempt: Attempt, *, interview: bool) -> None:
    _say(f"{attempt.quiz.title}. Answers are saved as you give them. Enter skips, and q stops.")
    try:
        _ask_all(attempt, attempt.interview if interview else attempt.unanswered)
        _review(attempt)
        _go_again(attempt)
    except _Stop:
        _say("")
    _say(attempt.summary())


def practise(drills: Sequence[Drill], schedule: Schedule, rng: Random) -> None:
    _say("Drills with fresh numbers. They carry no marks. Enter shows the working, and q stops.")
    right = asked = 0
    with suppress(_Stop):
        while True:
            problem = rng.choice(drills).draw(rng)
            if not (verdict := _ask_problem(problem)):
                schedule.rate(problem.card_id, "again")
            asked, right = asked + 1, right + verdict
    _say(f"\n{right} of {asked} right.")


def go_through(cards: Round, rng: Random) -> None:
    some = f"{counted(cards.left, 'question')}, with no marks. Enter shows the answer, and q stops."
    _say(some if cards.left else "Nothing is due today.")
    with suppress(_Stop):
        while cards.left:
            cards.rate(_ask_card(cards.current, rng))
    _say(f"\n{cards.summary()}")


def _ask_card(card: Card, rng: Random) -> Rating:
    match card:
        case DrillCard():
            return rating_for(_ask_problem(card.draw(rng)))
        case QuestionCard(question=question):
            order = rng.sample(question.letters, len(question.letters))
            _show("", question, order)
            read = calculate if question.kind == "numeric" else partial(_read, question, order)
            answer: Answer | None = _ask(_PROMPTS[question.kind], read)
            _explain(feedback := card.feedback(answer))
            return rating_for(bool(feedback.right))
        case RecallCard():
            _say(f"\n{card.front}")
            _ask("Think of your answer, then press enter", str)
            _say(card.back)
            scale = ", ".join(f"{n} {word}" for n, word in enumerate(RATINGS.values(), start=1))
            while not (rating := _ask(f"How did it go? {scale}", _read_rating)):
                pass
            return rating


def _read_rating(typed: str) -> Rating:
    for number, (rating, word) in enumerate(RATINGS.items(), start=1):
        if typed.lower() in (str(number), word):
            return rating
    raise ValueError(f"type a number from 1 to {len(RATINGS)}")


def _ask_problem(problem: Problem) -> bool:
    _say(f"\n{problem.question}")
    given = _ask(
        f"Type {problem.form}", lambda typed: (problem.accepts(typed), problem.slip(typed))
    )
    right, slip = given or (False, "")
    _say("Right." if right else f"The answer is {problem.solution}. {slip}".strip())
    _say(problem.working)
    return right


def _go_again(attempt: Attempt) -> None:
    if attempt.key is None and attempt.recorded and _agrees("Go through them to change any?"):
        _ask_all(attempt, attempt.quiz.questions)
    while missed := attempt.to_retry:
        if not _agrees(f"Practise the {counted(len(missed), 'question')} that you missed?"):
            break
        _ask_all(attempt, missed)


def _ask_all(attempt: Attempt, questions: Sequence[Question]) -> None:
    for question in questions:
        _ask_question(attempt, question)


def _ask_question(attempt: Attempt, question: Question) -> None:
    questions, order = attempt.quiz.questions, attempt.shuffled(question)
    _show(f"Question {questions.index(question) + 1} of {len(questions)}. ", question, order)
    if attempt.key is None and question.id in attempt.recorded:
        _say(f"A new answer replaces yours: {in_words(question, attempt.recorded[question.id])}")
    answer = _ask(_PROMPTS[question.kind], lambda typed: _read(question, order, typed))
    if answer is not None:
        recorded = attempt.answer(question, answer)
        _explain(attempt.feedback(question, answer))
        _say("Saved." if recorded else "This was practice: your recorded answer stays.")


def _show(heading: str, question: Question, order: list[str]) -> None:
    _say(f"\n{heading}{question.text}")
    for number, letter in enumerate(order, start=1):
        _say(f"  {number}. {question.option(letter)}")


def _read(question: Question, order: list[str], typed: str) -> Answer:
    if question.kind == "numeric":
        return read_number(typed)
    letters = {str(number): letter for number, letter in enumerate(order, start=1)}
    chosen = set(re.findall(r"[^\s,;.()]", typed))
    if not chosen or not chosen <= letters.keys():
        raise ValueError(f"the options are numbered from 1 to {len(order)}")
    if question.kind == "multiple":
        return sorted(letters[number] for number in chosen)
    if len(chosen) > 1:
        raise ValueError("this question takes one option")
    return letters[chosen.pop()]


def _explain(feedback: Feedback) -> None:
    if feedback.right is not None:
        _say(f"{'Right.' if feedback.right else 'Not right.'} {feedback.explanation}".strip())
    if feedback.correction:
        _say(f"The right answer: {feedback.correction}\n{feedback.reason}".strip())


def _review(attempt: Attempt) -> None:
    _say("\nYour answers:")
    for number, question in enumerate(attempt.quiz.questions, start=1):
        answer, verdict = attempt.recorded.get(question.id), attempt.verdict(question)
        words = "Not answered" if answer is None else in_words(question, answer)
        judged = {True: "Right: ", False: "Not right: ", None: ""}[verdict]
        judged = "Right on a retry, but first: " if question in attempt.improved else judged
        see = f" (see the lesson {question.lesson})" if verdict is False and question.lesson else ""
        _say(f"  {number}. {judged}{words}{see}")


def _agrees(question: str) -> bool:
    return bool(_ask(f"{question} Type y or n", lambda typed: typed.lower() in ("y", "yes")))


def _ask(prompt: str, read: Callable[[str], T]) -> T | None:
    """Asks until `read` takes what is typed. None for an empty line."""
    while True:
        try:
            typed = input(f"{prompt}: ").strip()
            if typed.lower() in ("q", "quit"):
                raise _Stop
            return read(typed) if typed else None
        except (EOFError, KeyboardInterrupt):
            raise _Stop from None
        except ValueError as error:
            _say(f"Try again: {error}.")


def _say(text: str) -> None:
    print(printable(text))
