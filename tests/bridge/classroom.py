"""Students' notebooks, and a real nbgrader course to hand them in to."""

import copy
import json
import sys

from classes.forked import in_fork
from grader.course.stubs import without_marks
from grader.notebooks.nodes import code_cell, load_notebook, role
from support import COURSE, mistaken, write_files

NAME = COURSE.id
FILE = f"{NAME}.ipynb"
ON_TIME, LATE = "2027-03-01 12:00:00.000000 UTC", "2027-03-03 12:00:00.000000 UTC"
DUE = "2027-03-02 12:00:00 UTC"


def nbgrader(*arguments, cwd, code=0):
    """Run the real command, and give all that it printed."""
    from nbgrader.apps.nbgraderapp import main
    from nbgrader.validator import Validator

    def start():
        Validator.stream = sys.stdout
        main()

    done = in_fork(start, ["nbgrader", *arguments], cwd, {"JUPYTER_DATA_DIR": f"{cwd}/.jupyter"})
    assert done.returncode == code, done.stderr
    return done.stdout + done.stderr


def right(exercise):
    return without_marks(COURSE.solution(exercise))


def wrong(exercise):
    """The exercise's first known mistake: its source, and what the feedback should say."""
    mistake = COURSE.mistakes(exercise)[0]
    return without_marks(mistaken(exercise, mistake.id)), mistake.says


class Work:
    """A student's copy of a notebook."""

    def __init__(self, notebook):
        self.notebook = copy.deepcopy(notebook)
        self.cells = self.notebook["cells"]

    @classmethod
    def released_in(cls, root, name=NAME):
        return cls(load_notebook(root / "release" / name / f"{name}.ipynb"))

    def cell(self, tag):
        return next(c for c in self.cells if tag in (role(c).get("grade_id"), c.get("id")))

    def answer(self, **sources):
        for exercise, source in sources.items():
            self.cell(f"answer-{exercise}")["source"] = source
        return self

    def choose(self, quiz=NAME, **written):
        for question, value in written.items():
            self.cell(f"choice-{quiz}_{question}")["source"] = f"{quiz}_{question} = {value}"
        return self

    def add(self, cell, after=None):
        """A cell, or the text of a code cell. By default it goes at the end."""
        position = self.cells.index(self.cell(after)) + 1 if after else len(self.cells)
        self.cells.insert(position, code_cell(cell) if isinstance(cell, str) else cell)
        return self

    def lose_metadata(self):
        for cell in self.cells:
            cell["metadata"] = {}
            cell.pop("id", None)
        self.notebook.update(metadata={}, nbformat_minor=4)
        return self

    def text(self):
        return json.dumps(self.notebook)


def hand_in(root, student, text, file=FILE, time=ON_TIME, name=NAME):
    """Put a submission where `nbgrader collect` would."""
    files = {file: text, "timestamp.txt": time, "submission_secret.txt": f"secret of {student}"}
    return write_files(root / "submitted" / student / name, files)
