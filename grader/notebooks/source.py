"""Writes a course as an nbgrader source notebook. No suite and no quiz key goes into it."""

import ast
import hashlib
import inspect
import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, cast

from grader.course import Course, Exercise, Question, Quiz
from grader.course.answers import PORTABLE
from grader.course.course import Item
from grader.course.lessons import Step
from grader.course.stubs import BEGIN, END, mark_in
from grader.errors import CourseError
from grader.notebooks import in_kernel, own_numbers
from grader.notebooks.maths import with_typeset_maths
from grader.notebooks.nodes import (
    LESSON_PREFIX,
    REPORT_TAG,
    TOOLS_TAG,
    Node,
    code_cell,
    markdown_cell,
    notebook,
    role,
    tag_of,
)
from grader.submissions.assigned import variable
from grader.submissions.notebook.cells import (
    ANSWER_HEADING,
    TEST_HEADING,
    answer_tag,
    test_tag,
)
from grader.suite.comparison import wrong_entries
from grader.text import counted, marks

_INSTRUCTIONS = """\
Run the first two code cells, then work from top to bottom.

- Write each answer in its own cell, in place of `raise NotImplementedError()`. Add cells of \
your own wherever you like.
- The checks under an answer are only a first test. Marks come from hidden checks, and part of \
an answer earns part of its points.
- An exercise is marked on the notebook as it stands after its answer cell, or after a whole new \
attempt above its checks. Your code may import {packages} and the standard library, and \
can't use the network.
"""
_SETUP = """\
# Setup: run this cell first.
import sys
from typing import Any

import numpy as np

# Lets one answer import from another, as it could from a file.
for _name in {names}:
    sys.modules.setdefault(_name, sys.modules["__main__"])"""
# nbgrader takes this region out of the release, and puts it back only to run it in a kernel.
_GUARD = """\
### BEGIN HIDDEN TESTS
import os, sys
if os.environ.get("NBGRADER_EXECUTION") == "autograde":
    reason = ("No marks for {item}: grader's lines in nbgrader_config.py were not loaded, "
              "or grader.toml doesn't list this assignment. "
              "Run `grader nbgrader init . --assignment NAME`, then autograde again.")
    print(reason, file=sys.__stderr__, flush=True)
    raise RuntimeError(reason)
{more}### END HIDDEN TESTS"""
_TOP_LEVEL_REGION = re.compile(rf"^{BEGIN}$.*?^[ \t]*{END}$", re.MULTILINE | re.DOTALL)
_HELPERS = "# Imports and helpers of your own can go here."
_ANSWER_FORMS = {
    "single": 'one letter, such as "a"',
    "multiple": 'the letters of all the right options, such as "a, c"',
    "numeric": 'a number, such as "0.25" or "1/4", not a calculation',
}


def source_notebook(course: Course, items: Sequence[Item]) -> Node:
    cells = [
        _locked(LESSON_PREFIX + "Introduction", markdown_cell(_introduction(course, items))),
        _locked("grader-setup", code_cell(_setup(items))),
        _checking_tools(items),
    ]
    _refuse_clashing_questions(course)
    sets = own_numbers.sets_sources([item for item in items if isinstance(item, Quiz)])
    for item in items:
        cells += (
            _quiz_cells(item, sets) if isinstance(item, Quiz) else _exercise_cells(course, item)
        )
    report = code_cell(f"{TEST_HEADING}all. This cell lists those that failed.\ncheck_all()")
    cells.append(_labelled(REPORT_TAG, report, grade=True, locked=True, points=0))
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return notebook(cells, {"kernelspec": kernel, "language_info": {"name": "python"}})


def prepare_release(cells: list[Node], course: Course) -> dict[str, str]:
    """Before nbgrader cuts the solutions out. Gives, by cell, the stubs that it can't cut."""
    tags = set(map(tag_of, cells))
    if REPORT_TAG not in tags and any("with visible_checks(" in cell["source"] for cell in cells):
        raise CourseError(
            f"The source notebook has lost its last cell, {REPORT_TAG}, without which Validate "
            "reports no failure: put it back."
        )
    for cell in cells:
        cell["source"] = own_numbers.without_codes(cell["source"])
    for cell in (cell for cell in cells if role(cell).get("solution")):
        # For a region at the top level, nbgrader's stub would raise before anything is defined.
        if BEGIN in (cut := _TOP_LEVEL_REGION.sub(_HELPERS, cell["source"])):
            cell["source"] = cut
    return {
        answer_tag(name): f"{ANSWER_HEADING}{name}\n{course.stub(name).strip()}"
        for name in course.exercises
        if not any(map(mark_in, course.solution(name).split("\n")))
    }


def _refuse_clashing_questions(course: Course) -> None:
    quizzes = course.quizzes.values()
    names = Counter(variable(quiz, each).lower() for quiz in quizzes for each in quiz.questions)
    if clashing := [name for name, count in names.items() if count > 1]:
        raise CourseError(
            f"{course.root / 'quizzes'}: two questions would both be {clashing[0]} in a notebook: "
            "give one another id"
        )


def _introduction(course: Course, items: Sequence[Item]) -> str:
    packages = ", ".join(
        f"`{name}`" for name in dict.fromkeys(["numpy", *course.manifest.packages])
    )
    rows = [
        f"| {item.title} | {'quiz' if isinstance(item, Quiz) else f'`{item.id}`'} "
        f"| {marks(item.points)} |"
        for item in items
    ]
    table = ["| Part | Name | Points |", "| :-- | :-- | --: |", *rows]
    return "\n".join([f"# {course.title}\n", _INSTRUCTIONS.format(packages=packages), *table])


def _setup(items: Sequence[Item]) -> str:
    exercises = [item.id for item in items if isinstance(item, Exercise)]
    names = textwrap.fill(repr(exercises), 90, subsequent_indent=" " * 14)
    return _SETUP.format(names=names)


def _checking_tools(items: Sequence[Item]) -> Node:
    quizzes = [item for item in items if isinstance(item, Quiz)]
    questions = {variable(z, q): (q.kind, q.options) for z in quizzes for q in z.questions}
    pasted = {
        "from grader.suite.comparison import wrong_entries": inspect.getsource(wrong_entries),
        "from grader.course.answers import assigned_values, read_written": "\n".join(
            ["import math, re\n", *(inspect.getsource(cast(Any, each)) for each in PORTABLE)]
        ),
        "questions: dict[str, Any] = {}": f"questions = {questions!r}",
    }
    definitions = inspect.getsource(in_kernel).partition("\n\n\n")[2].strip()
    for line, source in pasted.items():
        definitions = definitions.replace(f"    {line}", textwrap.indent(source.strip(), "    "))
    if any(question.values for quiz in quizzes for question in quiz.questions):
        definitions += f"\n\n\n{own_numbers.definitions()}"
    return _folded(TOOLS_TAG, f"# Run this cell too: it defines the visible checks.\n{definitions}")


def _folded(tag: str, text: str) -> Node:
    cell = _locked(tag, code_cell(text))
    cell["metadata"]["jupyter"] = {"source_hidden": True}
    return cell


def _exercise_cells(course: Course, exercise: Exercise) -> Iterator[Node]:
    lesson = course.lesson(exercise.id)
    hints = (
        f"<details><summary>Hint {number}</summary>\n\n{hint}\n\n</details>"
        for number, hint in enumerate(lesson.hints, start=1)
    )
    text = with_typeset_maths("\n\n".join([lesson.text.strip(), *hints]))
    yield _locked(LESSON_PREFIX + exercise.id, markdown_cell(text))
    solution = f"{ANSWER_HEADING}{exercise.id}\n{course.solution(exercise.id).strip()}"
    yield _labelled(answer_tag(exercise.id), code_cell(solution), solution=True)
    examples = ["\n".join(map(_example_step, steps)) for steps in lesson.examples()]
    defined = [f"assert callable({name})" for name in course.names[exercise.id]]
    yield _test_cell(exercise, "\n\n".join(examples) or "\n".join(defined))


def _example_step(step: Step) -> str:
    if step.raises:
        return f"check_raises({step.raises!r}, {step.source!r})"
    statement = ast.parse(step.source).body
    if step.has_value and isinstance(statement[-1], ast.Expr):
        call = ast.Call(ast.Name("check_example"), [statement[-1].value], [])
        call.args.append(ast.Name(repr(step.value)))
        return "\n".join(map(ast.unparse, [*statement[:-1], call]))
    # A string that spans lines would change when it is indented.
    return "\n".join(map(ast.unparse, statement)) if "\n" in step.source else step.source


def _quiz_cells(quiz: Quiz, sets: dict[str, str]) -> Iterator[Node]:
    heading = (
        f"# Quiz: {quiz.title}\n\n{counted(len(quiz.questions), 'question')} of equal worth. "
        "Write each answer between the quotes in the cell below it."
    )
    yield _locked(f"quiz-{quiz.id}", markdown_cell(heading))
    for question in quiz.questions:
        name = variable(quiz, question)
        yield _locked(f"question-{name}", markdown_cell(_question_text(question)))
        lines = [f'{name} = ""  # {_ANSWER_FORMS[question.kind]}']
        if question.values:
            yield _folded(f"sets-{name}", sets[name])
            lines.insert(0, own_numbers.numbers_line(name))
        # Not a solution cell, whose text nbgrader would replace.
        blank = code_cell("\n".join(lines))
        yield blank | {"id": _cell_id(f"choice-{name}"), "metadata": {"deletable": False}}
    names = "".join(f'    "{variable(quiz, question)}",\n' for question in quiz.questions)
    checks = f"check_answered(\n{names})"
    if own := [repr(variable(quiz, each)) for each in quiz.questions if each.values]:
        checks += f"\ncheck_numbers({', '.join(own)})"
    yield _test_cell(quiz, checks, hidden="blanks_are_fine = True\n")


def _question_text(question: Question) -> str:
    options = zip(question.letters, question.options, strict=True)
    lines = [f"- **{letter}**&ensp;{_as_markdown(option)}" for letter, option in options]
    text = own_numbers.INSTRUCTION if question.values else _as_markdown(question.text)
    return "\n".join([f"**{question.id}.** {text}\n", *lines]).strip()


def _as_markdown(text: str) -> str:
    """A question is plain text, with `code` in backticks: its `*` and `<` mean themselves."""
    return re.sub(r"(`+).*?\1|[*_<&$\[\\]", _entity, text, flags=re.DOTALL)


def _entity(found: re.Match[str]) -> str:
    # MathJax looks for a pair of dollars within one element.
    return found[0] if found[1] else "<span>$</span>" if found[0] == "$" else f"&#{ord(found[0])};"


def _test_cell(item: Item, checks: str, hidden: str = "") -> Node:
    giver = "The answer key gives" if isinstance(item, Quiz) else "Hidden checks give"
    heading = f"{TEST_HEADING}{item.id}. {giver} the marks."
    body = f"with visible_checks({item.id!r}):\n{textwrap.indent(checks or 'pass', '    ')}"
    text = "\n".join([heading, _GUARD.format(item=item.id, more=hidden), body])
    return _labelled(
        test_tag(item.id), code_cell(text), grade=True, locked=True, points=item.points
    )


def _locked(tag: str, cell: Node) -> Node:
    return _labelled(tag, cell, locked=True)


def _labelled(tag: str, cell: Node, **role: Any) -> Node:
    plain = {"schema_version": 3, "grade": False, "solution": False, "locked": False, "task": False}
    return cell | {"id": _cell_id(tag), "metadata": {"nbgrader": plain | role | {"grade_id": tag}}}


def _cell_id(tag: str) -> str:
    is_valid = len(tag) <= 64 and tag.isascii()
    return tag if is_valid else hashlib.sha256(tag.encode()).hexdigest()
