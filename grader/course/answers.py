"""Answers to questions, read as people write them. The key is written in the same way."""

import math
import re

from grader.course.models import Question
from grader.text import listed, shortened

ANSWERS_FILE = "answers.toml"
Answer = str | list[str] | float
"""A letter, sorted letters, or a number, by the kind of question."""


def read_number(text: str) -> float:
    """Reads `0,746`, ` .746 `, `235 146` and `1/8`. Refuses `1,234`, which could be either."""
    text = re.sub(r"[\s_']", "", text).replace("−", "-")
    if text.count("/") == 1:
        top, bottom = map(read_number, text.split("/"))
        if bottom == 0:
            raise ValueError(f"{text} divides by zero")
        return top / bottom
    if re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", text):
        whole, decimal = text.replace(",", ""), text.replace(",", ".")
        raise ValueError(f"{text} could be {whole} or {decimal}: write one of those")
    grouped = re.fullmatch(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?", text)
    try:
        number = float(text.replace(",", "" if grouped else "."))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise ValueError(f"{shortened(text, 40) or 'that'} is not a number")
    return number


def read_answer(question: Question, value: object) -> Answer:
    """Raises `ValueError`, with the cause, for a value that answers no such question."""
    if question.kind == "numeric":
        return read_number(str(value))
    written = " ".join(map(str, value)) if isinstance(value, list) else str(value)
    letters: list[str] = sorted(set(re.findall(r"[^\s,;.()]+", written.lower())))
    if not letters or not set(letters) <= set(question.letters):
        raise ValueError(
            f'"{shortened(written, 40)}" is not among the letters {listed(question.letters, 9)}'
        )
    if question.kind == "multiple":
        return letters
    if len(letters) > 1:
        raise ValueError(f"this question takes one letter, not {listed(letters, 9)}")
    return letters[0]


def is_right(question: Question, answer: Answer, key: Answer) -> bool:
    if isinstance(answer, float) and isinstance(key, float):
        return abs(answer - key) <= question.tolerance + 1e-9 * abs(key)
    return answer == key


def show_answer(answer: Answer) -> str:
    if isinstance(answer, float):
        return f"{answer:.12g}"
    return answer if isinstance(answer, str) else ", ".join(answer)
