"""Scores a quiz. No message gives the right answer away."""

from collections.abc import Mapping

from grader.course import Question, Quiz
from grader.course.answers import Answer, is_right, read_answer, show_answer
from grader.quiz.sheet import Sheet
from grader.results import CheckResult, ItemResult
from grader.text import one_line


def score_quiz(quiz: Quiz, key: Mapping[str, Answer], answers_file: bytes | None) -> ItemResult:
    sheet = Sheet(answers_file or b"", [quiz])
    written, problem = sheet.written[quiz.id], sheet.problem
    each = quiz.points / len(quiz.questions)
    checks = tuple(
        _score(question, written.get(question.id), key[question.id], each, problem)
        for question in quiz.questions
    )
    right = sum(check.passed for check in checks)
    started = written or problem
    return ItemResult(
        id=quiz.id,
        title=quiz.title,
        kind="quiz",
        status="passed" if right == len(checks) else "failed" if started else "not_started",
        score=round(quiz.points * right / len(checks), 6),
        max_score=quiz.points,
        checks=checks,
    )


def _score(
    question: Question, written: str | None, key: Answer, each: float, problem: str
) -> CheckResult:
    passed, answer, message = False, None, problem or "Not answered."
    if written is not None:
        try:
            given = read_answer(question, written)
        except ValueError as error:
            message = one_line(f"The answer can't be read: {error}.")
        else:
            passed, answer = is_right(question, given, key), show_answer(given)
            see = f" See the lesson {question.lesson}." if question.lesson else ""
            message = (
                "" if passed else f"Your answer, {_in_words(question, given)}, is not right.{see}"
            )
    each = round(each, 6)
    return CheckResult(
        question.id, question.text, passed, each if passed else 0.0, each, message, answer=answer
    )


def _in_words(question: Question, answer: Answer) -> str:
    """The screen shuffles the options, so a letter alone would tell a learner nothing."""
    if isinstance(answer, float):
        return show_answer(answer)
    return " and ".join(f'"{one_line(question.option(letter))}"' for letter in answer)
