"""Scores a quiz. No message gives the right answer away."""

from grader.course import Question, Quiz
from grader.course.answers import Answer, is_right, read_answer, show_answer
from grader.course.keys import VERSIONS_FILE, Formula, Key
from grader.quiz.own_numbers import Judged, draw, judge, ticket_of
from grader.quiz.sheet import Sheet
from grader.results import CheckResult, ItemResult
from grader.text import one_line

_NO_CODE = "the code of its numbers, {entry}, is missing or damaged. Answer it again."
_UNKNOWN_CODE = (
    "{entry} fits no known version of the question. Answer it again; or if the course has "
    f"changed, staff can add the earlier version to solutions/{VERSIONS_FILE}."
)


def score_quiz(quiz: Quiz, key: Key, answers_file: bytes | None) -> ItemResult:
    return mark_quiz(quiz, key, answers_file)[0]


def mark_quiz(quiz: Quiz, key: Key, answers_file: bytes | None) -> tuple[ItemResult, list[str]]:
    """The result, and why any answer can be called neither right nor wrong."""
    sheet = Sheet(answers_file or b"", [quiz])
    codes = sheet.codes(quiz)
    checks = tuple(
        _score(quiz, question, key[question.id], sheet, codes.get(question.id, ""))
        for question in quiz.questions
    )
    right = sum(check.passed for check in checks)
    started = sheet.answered(quiz) or sheet.problem
    result = ItemResult(
        id=quiz.id,
        title=quiz.title,
        kind="quiz",
        status="passed" if right == len(checks) else "failed" if started else "not_started",
        score=round(quiz.points * right / len(checks), 6),
        max_score=quiz.points,
        checks=checks,
    )
    return result, [c.message for c in checks if c.message.startswith(_unmarkable(quiz, c.id))]


def _score(
    quiz: Quiz, question: Question, key: Answer | Formula, sheet: Sheet, code: str
) -> CheckResult:
    title, passed, answer, ticket = question.text, False, None, None
    message = sheet.problem or "Not answered."
    if question.values:
        own = code and draw(quiz.id, question, ticket_of(code)).text
        title = own or "A question with your own numbers"
    if (written := sheet.written[quiz.id].get(question.id)) is not None:
        ticket = ticket_of(code) or None
        try:
            given = read_answer(question, written)
        except ValueError as error:
            message = one_line(f"The answer can't be read: {error}.")
        else:
            if judged := _judge(quiz, question, key, code, given):
                (title, passed), answer = judged, show_answer(given)
                see = f" See the lesson {question.lesson}." if question.lesson else ""
                wrong = f"Your answer, {_in_words(question, given)}, is not right.{see}"
                message = "" if passed else wrong
            else:
                cause = (_UNKNOWN_CODE if code else _NO_CODE).format(entry=question.code_id)
                message = _unmarkable(quiz, question.id) + cause
    each = round(quiz.points / len(quiz.questions), 6)
    score = each if passed else 0.0
    return CheckResult(
        question.id, title, passed, score, each, message, answer=answer, ticket=ticket
    )


def _judge(
    quiz: Quiz, question: Question, key: Answer | Formula, code: str, given: Answer
) -> Judged | None:
    """None where it is not known which numbers the answer is for."""
    if isinstance(key, Formula):
        return judge(quiz.id, question, key, code, given) if code else None
    return None if code else Judged(question.text, is_right(question, given, key))


def _unmarkable(quiz: Quiz, question: str) -> str:
    return f"The answer to {question} in the quiz {quiz.id} can't be marked: "


def _in_words(question: Question, answer: Answer) -> str:
    """The screen shuffles the options, so a letter alone would tell a learner nothing."""
    if isinstance(answer, float):
        return show_answer(answer)
    return " and ".join(f'"{one_line(question.option(letter))}"' for letter in answer)
