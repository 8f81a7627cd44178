"""Quizzes and drills as lines of text, for screen readers and plain terminals."""

import re
from collections.abc import Callable, Sequence
from random import Random
from typing import TypeVar

from grader.course import Question
from grader.course.answers import Answer, read_number
from grader.quiz.attempt import Attempt, Feedback, in_words
from grader.quiz.drills import Drill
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


def practise(drills: Sequence[Drill], rng: Random) -> None:
    _say("Drills with fresh numbers. They carry no marks. Enter shows the working, and q stops.")
    right = asked = 0
    while True:
        problem = rng.choice(drills).draw(rng)
        _say(f"\n{problem.question}")
        try:
            verdict = _ask(f"Type {problem.form}", problem.accepts)
        except _Stop:
            break
        asked, right = asked + 1, right + bool(verdict)
        _say("Right." if verdict else f"The answer is {problem.solution}.")
        _say(problem.working)
    _say(f"\n{right} of {asked} right.")


def _go_again(attempt: Attempt) -> None:
    if attempt.key is None and attempt.recorded and _agrees("Go through them to change any?"):
        _ask_all(attempt, attempt.quiz.questions)
    while missed := [question for question in attempt.missed if question not in attempt.improved]:
        if not _agrees(f"Practise the {counted(len(missed), 'question')} that you missed?"):
            break
        _ask_all(attempt, missed)
    improved = counted(len(attempt.improved), "recorded answer")
    if attempt.improved and _agrees(f"Replace {improved} with what you got right in practice?"):
        attempt.record_improved()


def _ask_all(attempt: Attempt, questions: Sequence[Question]) -> None:
    for question in questions:
        _ask_question(attempt, question)


def _ask_question(attempt: Attempt, question: Question) -> None:
    questions, order = attempt.quiz.questions, attempt.shuffled(question)
    _say(f"\nQuestion {questions.index(question) + 1} of {len(questions)}. {question.text}")
    for number, letter in enumerate(order, start=1):
        _say(f"  {number}. {question.option(letter)}")
    if attempt.key is None and question.id in attempt.recorded:
        _say(f"A new answer replaces yours: {in_words(question, attempt.recorded[question.id])}")
    answer = _ask(_PROMPTS[question.kind], lambda typed: _read(question, order, typed))
    if answer is not None:
        recorded = attempt.answer(question, answer)
        _explain(attempt.feedback(question, answer))
        _say("Saved." if recorded else "This was practice: your recorded answer stays.")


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
        _say(f"The right answer: {feedback.correction}")


def _review(attempt: Attempt) -> None:
    _say("\nYour answers:")
    for number, question in enumerate(attempt.quiz.questions, start=1):
        answer, verdict = attempt.recorded.get(question.id), attempt.verdict(question)
        words = "Not answered" if answer is None else in_words(question, answer)
        judged = {True: "Right: ", False: "Not right: ", None: ""}[verdict]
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
