"""answers.toml: a table for each quiz, and in it an answer for each question."""

import re
import tomllib
from collections.abc import Mapping
from typing import Any

from grader.course import Quiz
from grader.course.answers import ANSWERS_FILE

MAX_ANSWERS_BYTES = 64 * 1024
_BARE_LETTERS = re.compile(
    r"^([^=#]+=\s*)[“‘]?([a-i](?:, ?[a-i])*)[”’]?(?=\s*(#|$))", re.IGNORECASE
)


class UnreadableAnswers(ValueError):
    pass


def as_toml(content: bytes) -> str:
    """Mends what can mean only one thing, such as `q1 = b` without its quotes."""
    text = content.decode("utf-8-sig").replace("\N{NO-BREAK SPACE}", " ")
    return "".join(_BARE_LETTERS.sub(r'\1"\2"', line) + "\n" for line in text.splitlines())


def parse_sheet(content: bytes) -> dict[str, Any]:
    if len(content) > MAX_ANSWERS_BYTES:
        raise UnreadableAnswers(f"{ANSWERS_FILE} is over {MAX_ANSWERS_BYTES // 1024} KiB")
    try:
        return tomllib.loads(as_toml(content))
    except UnicodeDecodeError:
        raise UnreadableAnswers(f"{ANSWERS_FILE} is not UTF-8 text: save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise UnreadableAnswers(
            f'{ANSWERS_FILE} is not valid TOML: {error}. Write one answer a line, as q1 = "b"'
        ) from None


def written_answers(sheet: Mapping[str, Any], quiz: Quiz) -> dict[str, Any]:
    """What is written for each answered question, whatever the case of the names."""
    table = _by_name(sheet, quiz.id)
    if not isinstance(table, dict):
        if any(_by_name(sheet, question.id) is not None for question in quiz.questions):
            raise UnreadableAnswers(f"{ANSWERS_FILE} needs the line [{quiz.id}] above the answers")
        return {}
    found = {question.id: _by_name(table, question.id) for question in quiz.questions}
    return {name: value for name, value in found.items() if value not in (None, "", [])}


def _by_name(table: Mapping[str, Any], name: str) -> Any:
    found = [value for key, value in table.items() if key.lower() == name.lower()]
    if any(value != found[0] for value in found[1:]):
        raise UnreadableAnswers(f"{ANSWERS_FILE} gives {name} twice, differently: keep one")
    return found[0] if found else None
