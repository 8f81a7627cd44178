"""`grader nbgrader autograde`: the same marking as the stock command's, in plainer words."""

from contextlib import chdir
from pathlib import Path

from nbgrader.converters import Autograde

from grader.errors import UsageError
from grader.notebooks.assignment import Assignment
from grader.notebooks.autograding import open_autograding
from grader.notebooks.config import load_nbgrader
from grader.notebooks.outcome import Outcome
from grader.notebooks.settings import SETTINGS_FILE, Settings, read_settings
from grader.text import listed


def autograde_here(
    name: str, student: str | None, jobs: int | None, force: bool, unconfined: bool
) -> Outcome:
    app = load_nbgrader(Path.cwd())
    coursedir, name = app.coursedir, Path(name).name  # a shell completes it to source/NAME/
    settings = read_settings(Path(coursedir.root))
    _require_ours(name, settings, coursedir.root)
    coursedir.assignment_id, coursedir.student_id = name, student or coursedir.student_id
    converter = Autograde(coursedir=coursedir, parent=app)
    converter.force = force
    assignment = Assignment(name, coursedir, settings)
    if not assignment.students():
        folder = assignment.folder("submitted", coursedir.student_id)
        raise UsageError(f"There is nothing in {folder}: run `nbgrader collect {name}`.")

    with chdir(coursedir.root), open_autograding(assignment, converter) as autograding:
        if others := autograding.book.other_notebooks:
            raise UsageError(
                f"{name} also holds {listed(others)}, which needs nbgrader's kernel: "
                f"use `nbgrader autograde {name}`, which marks both."
            )
        return autograding.run(settings.confinement(unconfined), jobs)


def _require_ours(name: str, settings: Settings, root: str) -> None:
    if not settings.assignments:
        raise UsageError(
            f"{root} has no assignment in a {SETTINGS_FILE}. "
            "Run this in the folder that `grader nbgrader init` set up."
        )
    if name not in settings.assignments:
        raise UsageError(
            f"grader marks {listed(settings.assignments)} here, not {name}. "
            f"For an assignment of your own, use `nbgrader autograde {name}`."
        )
