"""Puts the questions with each learner's own numbers into the one notebook that all students get.

Their Jupyter has no grader, so the notebook carries the text of every set of numbers, and no more.
"""

import base64
import inspect
import json
import re
import textwrap
import zlib
from collections.abc import Sequence
from typing import Any, cast

from grader.course import Question, Quiz
from grader.course.answers import CODE
from grader.course.models import CODE_SUFFIX
from grader.errors import CourseError
from grader.quiz.own_numbers import PORTABLE, SETS, draw_set
from grader.submissions.assigned import variable
from grader.submissions.notebook.answers import MAX_CELL_CHARACTERS
from grader.submissions.notebook.cells import NUMBERS_CALL, numbers_call
from grader.submissions.notebook.reading import MAX_CODE_CHARACTERS

INSTRUCTION = "This question has your own numbers. Run the two cells below to see it."


def own_numbers(name: str, code: str) -> str:
    """Shows the question, and has Jupyter write the code of new numbers into the cell."""
    import base64
    import contextlib
    import json
    import re
    import textwrap
    import zlib

    from grader.quiz.own_numbers import code_for, new_ticket, set_of

    assert f"{name}_sets" in globals(), "Run the cell just above first: it holds the question."
    texts = json.loads(zlib.decompress(base64.b64decode(globals()[f"{name}_sets"])))
    cell = globals().get("In", [""])[-1]
    is_answered = re.search(rf"""(?m)^{name} *= *(?!["'] *["'])[^\s#]""", cell)
    tickets, problems = (vars(own_numbers).setdefault(key, {}) for key in ("tickets", "problems"))
    problems.pop(name, None)
    code = code.strip().lower()
    is_whole = re.fullmatch(r"[0-9a-f]{12}-[0-9a-f]{6}", code)
    if is_answered and not is_whole and name not in tickets:
        problems[name] = (
            f"{name}: the code of your numbers is missing or damaged. Put it back; or to get new "
            "numbers, empty the answer and run its cell again"
        )
        print(f"✗ {problems[name]}.")
        return code
    ticket = tickets[name] = code[:12] if is_whole else tickets.get(name) or new_ticket()
    text = texts[set_of(ticket, len(texts))]
    fresh = code_for(ticket, text)
    if is_answered and is_whole and code != fresh:
        print(
            "The question has changed since you answered it, or your code has. Your answer is for\n"
            "the question as you saw it. To answer it anew, empty the answer and run this again."
        )
        return code
    print(*(textwrap.fill(line, 90) for line in text.split("\n")), sep="\n")
    if code != fresh:
        call = f'own_numbers("{name}", "{fresh}")'
        line = f"{name}_numbers = {call}"
        problems[name] = f"{name}: to keep your numbers, run its cell with this first line: {line}"
        print("\nThis line keeps your numbers. If the cell doesn't start with it, paste it in:")
        print(line)
        with contextlib.suppress(Exception):  # not every editor can
            rewritten, count = re.subn(rf"own_numbers\(.{name}\b.*?\)", call, cell)
            if count:
                globals()["get_ipython"]().set_next_input(rewritten.rstrip(), replace=True)
    return fresh


def check_numbers(*names: str) -> None:
    problems = vars(own_numbers).get("problems", {})
    found = [problems[name] for name in names if name in problems]
    assert not found or globals().get("blanks_are_fine"), "; ".join(found)


def definitions() -> str:
    """The two functions above, as they go into the notebook."""
    helpers = ["import hashlib, os\n", *(inspect.getsource(cast(Any, each)) for each in PORTABLE)]
    pasted = textwrap.indent("\n".join(helpers).strip(), "    ")
    shows = re.sub(r" +from grader\..*", lambda _: pasted, inspect.getsource(own_numbers))
    return f"{shows}\n\n{inspect.getsource(check_numbers)}".strip()


def sets_sources(quizzes: Sequence[Quiz]) -> dict[str, str]:
    """By variable, the cell that holds a question's texts. A hand-in must stay readable."""
    sources: dict[str, str] = {}
    for quiz in quizzes:
        for question in (each for each in quiz.questions if each.values):
            source = sources[variable(quiz, question)] = _sets_source(quiz, question)
            total = sum(map(len, sources.values()))
            if len(source) > MAX_CELL_CHARACTERS or total > MAX_CODE_CHARACTERS // 2:
                raise CourseError(
                    f"quizzes/{quiz.id}.toml: question {question.id}: its numbers make the "
                    "notebook too large: draw fewer values, or ask fewer such questions"
                )
    return sources


def _sets_source(quiz: Quiz, question: Question) -> str:
    texts = [draw_set(quiz.id, question, number).text for number in range(SETS)]
    packed = base64.b64encode(zlib.compress(json.dumps(texts).encode(), 9)).decode()
    return f'# Run this cell: it holds the question.\n{variable(quiz, question)}_sets = "{packed}"'


def numbers_line(name: str) -> str:
    return f"{name}{CODE_SUFFIX} = {numbers_call(name)}"


def without_codes(source: str) -> str:
    """An instructor who runs the source notebook draws numbers, which all would then share."""
    return NUMBERS_CALL.sub(lambda call: CODE.sub("", call[0]), source)
