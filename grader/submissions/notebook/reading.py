"""Recovers answers from notebooks, in whatever state they are handed in."""

import json
from pathlib import PurePosixPath
from typing import NamedTuple

from grader.course import Course
from grader.sandbox.source import Chunk, Modules
from grader.submissions.files import File
from grader.submissions.notebook.answers import Answers
from grader.submissions.notebook.cells import read_cells
from grader.submissions.notebook.code import Code, written_module
from grader.submissions.notebook.quiz import as_answers_file, read_quiz_answers
from grader.submissions.roles import last_upload
from grader.submissions.submission import Unreadable
from grader.text import listed, one_line

MAX_NOTEBOOKS = 20
MAX_CODE_CHARACTERS = 2**20
MAX_SENT_BYTES = 5 * 2**19
"""For the cells that the exercises need, a cell counting once for each."""
MAX_NOTES = 20

_DISPLAY = Chunk("IPython", "def display(*values, **options):\n    print(*values)")


class Recovered(NamedTuple):
    modules: Modules
    worked: tuple[str, ...] = ()
    """The exercises that are more than a stub."""
    answers: bytes | None = None
    notes: tuple[str, ...] = ()


class Notebook:
    def __init__(self, file: File, course: Course) -> None:
        self.file, self.path = file, file.path
        self.cells = read_cells(file)
        self.code = tuple(cell.text for cell in self.cells if cell.is_code and not cell.is_test)
        if sum(map(len, self.code)) > MAX_CODE_CHARACTERS:
            raise Unreadable(f"{file.path} holds more than 1 MiB of code.")
        self.answers = Answers(self.cells, course)
        self.quiz_answers = read_quiz_answers(self.cells, course)
        self.notes: list[str] = []
        self.written = {
            module[0]: Chunk(f"cell {cell.number}", module[1])
            for cell in self.cells
            if cell.is_code and not cell.is_test and (module := written_module(cell.text))
        }
        """The modules that `%%writefile` cells make."""
        self.worked = tuple(
            exercise
            for exercise, names in course.names.items()
            if exercise in self.answers.worked
            or (exercise in self.written and Code(self.written[exercise].text).written & {*names})
        )
        self.has_work = bool(self.worked or as_answers_file(self.quiz_answers))


def is_notebook(path: PurePosixPath) -> bool:
    # Browsers add the other two endings.
    return path.name.lower().endswith((".ipynb", ".ipynb.json", ".ipynb.txt"))


def from_notebooks(files: list[File], course: Course, *, required: bool) -> Recovered | None:
    """None if they hold nothing of the course. Where `required`, a damaged one is `Unreadable`."""
    try:
        notebook = choose_notebook(files, course)
        return _recover(notebook, course) if notebook else None
    except Unreadable as error:
        if required:
            raise
        return Recovered({}, notes=(one_line(f"No notebook was marked: {error}"),))


def choose_notebook(files: list[File], course: Course) -> Notebook | None:
    """The one with work in it. Among several, the last upload or the one named after the course."""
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
    last = last_upload([notebook.file for notebook in worked])
    named = [n for n in worked if (n.file is last if last else n.path.name.lower() == own_name)]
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


def _recover(notebook: Notebook, course: Course) -> Recovered:
    modules = {name: [chunk] for name, chunk in notebook.written.items()}
    for exercise in course.exercises:
        is_written_out = exercise in modules and exercise not in notebook.answers.worked
        if exercise in notebook.answers.cells and not is_written_out:
            chunks = notebook.answers.chunks(exercise)
            displays = any("display" in chunk.text for chunk in chunks)
            modules[exercise] = [_DISPLAY, *chunks] if displays else chunks
        else:
            modules.setdefault(exercise, [Chunk(f"The notebook's answer to {exercise}", "")])
    if len(json.dumps(modules)) > MAX_SENT_BYTES:
        raise Unreadable(
            f"{notebook.path} has too much code above its answers: remove the longest cells."
        )
    notes = [*notebook.notes, *notebook.answers.notes()][:MAX_NOTES]
    answers = as_answers_file(notebook.quiz_answers)
    return Recovered(modules, notebook.worked, answers, tuple(map(one_line, notes)))
