"""`grader nbgrader autograde` and `enable`, in the course folder that they are run in."""

from contextlib import chdir
from pathlib import Path
from typing import Any

from nbgrader.converters import Autograde

from grader.errors import UsageError
from grader.notebooks.assignment import Assignment
from grader.notebooks.autograding import open_autograding
from grader.notebooks.config import (
    CONFIG_FILE,
    SETTINGS_FILE,
    AssignmentSettings,
    append_lines,
    load_nbgrader,
    missing_lines,
    read_settings,
    save_assignment,
)
from grader.notebooks.summary import Summary


def autograde_here(
    name: str,
    student: str | None = None,
    jobs: int | None = None,
    force: bool = False,
    unconfined: bool = False,
    cluster: str | None = None,
    report: Path | None = None,
) -> Summary:
    _, assignment = _open(name, unconfined)
    coursedir, name = assignment.coursedir, assignment.name
    coursedir.student_id = student or coursedir.student_id
    assignment.converter.force = force
    if not assignment.students():
        folder = assignment.folder("submitted", coursedir.student_id)
        raise UsageError(f"There is nothing in {folder}: run `nbgrader collect {name}`.")
    if report:
        from grader.notebooks.class_report import check_report_folder, write_class_report

        report = check_report_folder(report, assignment)
    with chdir(coursedir.root), open_autograding(assignment) as autograding:
        summary = autograding.run(jobs, cluster)
        if report:
            summary.report = write_class_report(autograding, summary, report)
        return summary


def enable_here(name: str, unconfined: bool) -> list[str]:
    """Safe to repeat. Gives the lines to show."""
    app, assignment = _open(name, unconfined)
    root, name = assignment.root, assignment.name
    lines = missing_lines(app, root)
    with chdir(root), open_autograding(assignment) as autograding:
        warnings = autograding.rehearse()
    entry = assignment.settings.assignments.get(name) or AssignmentSettings()
    save_assignment(root, name, entry, unconfined)
    append_lines(root, lines)
    if isinstance(own := app.config.GenerateFeedback.get("exporter_class"), type) or (
        own and not own.startswith("grader.")
    ):
        warnings.append(
            "Your own GenerateFeedback.exporter_class stays, and may show hidden tests."
        )
    return [
        f"`nbgrader autograde {name}` and the formgrader's button now mark with grader,",
        "and `nbgrader generate_feedback` leaves out the hidden tests.",
        *([f"Restart a running formgrader, so that it reads {CONFIG_FILE}."] if lines else []),
        f"To undo this, take {name} out of {SETTINGS_FILE}.",
        *warnings,
    ]


def _open(name: str, unconfined: bool) -> tuple[Any, Assignment]:
    app = load_nbgrader(Path.cwd())
    coursedir, name = app.coursedir, Path(name).name  # a shell completes it to source/NAME/
    coursedir.assignment_id = name
    converter = Autograde(coursedir=coursedir, parent=app)
    assignment = Assignment(name, converter, read_settings(Path(coursedir.root), unconfined))
    is_set = any(assignment.folder(step).is_dir() for step in ("source", "release"))
    if not is_set and not assignment.students():
        raise UsageError(
            f"{coursedir.root} has no assignment {name}: there is no "
            f"{assignment.folder('source')}. Run this in an nbgrader course folder."
        )
    return app, assignment
