"""Recovers answers from notebooks, in whatever state they are handed in."""

import json
from functools import cached_property
from pathlib import PurePosixPath

from grader.course import Course
from grader.sandbox.source import Chunk
from grader.submissions.files import File
from grader.submissions.notebook_answers import Answers
from grader.submissions.notebook_cells import read_cells
from grader.submissions.notebook_code import written_module
from grader.submissions.notebook_quiz import as_answers_file, read_quiz_answers
from grader.submissions.submission import Submission, Unreadable
from grader.text import listed, one_line

MAX_NOTEBOOKS = 20
MAX_CODE_CHARACTERS = 2**20
MAX_SENT_BYTES = 5 * 2**19
"""For the cells that the exercises need, a cell counting once for each."""
MAX_NOTES = 20

_DISPLAY = Chunk("IPython", "def display(*values, **options):\n    print(*values)")


class Notebook:
    def __init__(self, file: File, course: Course) -> None:
        self.path = file.path
        self.cells = read_cells(file)
        self.code = tuple(cell.text for cell in self.cells if cell.is_code and not cell.is_test)
        if sum(map(len, self.code)) > MAX_CODE_CHARACTERS:
            raise Unreadable(f"{file.path} holds more than 1 MiB of code.")
        self.answers = Answers(self.cells, course)
        self.quiz_answers = read_quiz_answers(self.cells, course)
        self.notes: list[str] = []

    @cached_property
    def has_work(self) -> bool:
        tables = self.quiz_answers.values()
        return self.answers.has_work or any(any(table.values()) for table in tables)


def is_notebook(path: PurePosixPath) -> bool:
    # Browsers add the other two endings.
    return path.name.lower().endswith((".ipynb", ".ipynb.json", ".ipynb.txt"))


def from_notebooks(
    files: list[File], course: Course, name: str, *, required: bool
) -> Submission | None:
    """None if they hold nothing of the course. Where `required`, a damaged one is `Unreadable`."""
    try:
        notebook = choose_notebook(files, course)
        return _submission(notebook, course, name) if notebook else None
    except Unreadable as error:
        if required:
            raise
        return Submission(name, notes=(one_line(f"No notebook was marked: {error}"),))


def choose_notebook(files: list[File], course: Course) -> Notebook | None:
    """The one with work in it. Among several, the one that is named after the course."""
    if len(files) > MAX_NOTEBOOKS:
        raise Unreadable(f"It holds more than {MAX_NOTEBOOKS} notebooks.")
    own_name = f"{course.id}.ipynb".lower()
    notebooks, damage = [], []
    for file in sorted(files, key=lambda file: (len(file.path.parts), file.path)):
        try:
            notebooks.append(Notebook(file, course))
        except Unreadable as error:
            if file.path.name.lower() == own_name:
                raise
            damage.append(str(error))
    worked = [notebook for notebook in notebooks if notebook.has_work]
    if not worked:
        if damage:  # the work may be in that one
            raise Unreadable(damage[0])
        return next((each for each in notebooks if each.answers.cells or each.quiz_answers), None)
    named = [notebook for notebook in worked if notebook.path.name.lower() == own_name]
    chosen = (named or worked)[0]
    if rivals := [str(notebook.path) for notebook in worked if notebook.code != chosen.code]:
        if not named:
            raise Unreadable(
                f"{listed([str(chosen.path), *rivals])} hold different answers. "
                "Keep the one that should be marked."
            )
        chosen.notes.append(f"{chosen.path} was marked, not {listed(rivals)}.")
    chosen.notes += damage
    return chosen


def _submission(notebook: Notebook, course: Course, name: str) -> Submission:
    modules = {
        module[0]: [Chunk(f"cell {cell.number}", module[1])]
        for cell in notebook.cells
        if cell.is_code and not cell.is_test and (module := written_module(cell.text))
    }
    for exercise in course.exercises:
        if exercise in notebook.answers.cells:
            chunks = notebook.answers.chunks(exercise)
            displays = any("display" in chunk.text for chunk in chunks)
            modules[exercise] = [_DISPLAY] * displays + chunks
        else:
            modules.setdefault(exercise, [Chunk(f"The notebook's answer to {exercise}", "")])
    if len(json.dumps(modules)) > MAX_SENT_BYTES:
        raise Unreadable(
            f"{notebook.path} has too much code above its answers: remove the longest cells."
        )
    notes = [*notebook.notes, *notebook.answers.notes()][:MAX_NOTES]
    answers = as_answers_file(notebook.quiz_answers)
    return Submission(name, modules, answers, tuple(map(one_line, notes)))
