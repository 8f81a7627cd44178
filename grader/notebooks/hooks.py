"""The classes that nbgrader_config.py names. Any notebook that isn't ours passes through as ever.

They are exporters, not preprocessors: an exporter leaves the instructor's preprocessor lists alone,
and is there before nbgrader trips over a damaged or renamed notebook.
"""

import fnmatch
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from nbconvert.exporters import HTMLExporter, NotebookExporter
from nbgrader.converters import NbGraderException

from grader.course.stubs import BEGIN, END, cut_stub
from grader.errors import GraderError, UsageError
from grader.notebooks.assignment import Assignment
from grader.notebooks.autograding import open_autograding
from grader.notebooks.marked import SUBMITTED_AS
from grader.notebooks.nodes import role
from grader.notebooks.outcome import outcome_lines, unsuited_warning
from grader.notebooks.settings import SETTINGS_FILE, Settings, read_settings
from grader.sandbox.limits import ONE_THREAD

_TOP_LEVEL_REGION = re.compile(rf"^{BEGIN}$.*?^[ \t]*{END}$", re.MULTILINE | re.DOTALL)


class ReleaseExporter(NotebookExporter):
    """For `generate_assignment`."""

    parent: Any

    def from_notebook_node(self, nb: Any, resources: Any = None, **options: Any) -> Any:
        if assignment := _assignment_of(resources, self.parent):
            for cell in nb.cells:
                if role(cell).get("solution"):
                    cell.source = _without_helpers(cell.source, Path(assignment.notebook_file))
            if unsuited := assignment.unsuited_tests(nb):
                self.log.warning(unsuited_warning(unsuited))
        return super().from_notebook_node(nb, resources, **options)  # type: ignore[no-untyped-call]


class AutogradeExporter(NotebookExporter):
    """For `autograde`, which makes its exporter just before it goes through the submissions."""

    parent: Any

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)  # type: ignore[no-untyped-call]
        converter = self.parent
        converter.convert_notebooks = partial(_autograde, converter)


class FeedbackExporter(HTMLExporter):
    """For `generate_feedback`. `fetch_feedback` asks for the name under which a file was sent."""

    def from_notebook_node(self, nb: Any, resources: Any = None, **options: Any) -> Any:
        page, resources = super().from_notebook_node(nb, resources, **options)
        if _assignment_of(resources, self.parent) and SUBMITTED_AS in nb.metadata:
            name = Path(nb.metadata[SUBMITTED_AS]).name
            resources["outputs"] = {**resources.get("outputs", {}), f"{name}.html": page.encode()}
        return page, resources


def _assignment_of(resources: Any, converter: Any) -> Assignment | None:
    """None unless the notebook that is being converted is one of ours."""
    name, notebook = resources["nbgrader"]["assignment"], resources["nbgrader"]["notebook"]
    with _as_nbgrader_errors(converter):
        settings = read_settings(Path(converter.coursedir.root))
        if name not in settings.assignments:
            return None
        assignment = Assignment(name, converter.coursedir, settings)
    return assignment if notebook == assignment.course.id else None


@contextmanager
def _as_nbgrader_errors(converter: Any) -> Iterator[None]:
    try:
        yield
    except (UsageError, GraderError) as error:
        message = str(error).replace("pass --unconfined", f"set unconfined in {SETTINGS_FILE}")
        converter.log.error("%s", message)
        raise NbGraderException(message) from None


def _without_helpers(solution: str, path: Path) -> str:
    """For a region at the top level, nbgrader's stub would raise before anything is defined."""
    cut = _TOP_LEVEL_REGION.sub(lambda region: cut_stub(region[0], path), solution)
    return cut if BEGIN in cut else solution


def _autograde(converter: Any) -> None:
    """Lets nbgrader grade the notebooks that are not ours, and marks the rest."""
    coursedir = converter.coursedir
    with _as_nbgrader_errors(converter):
        settings = read_settings(Path(coursedir.root))
        names = fnmatch.filter(settings.assignments, coursedir.assignment_id.rstrip("/"))
        ours = [Assignment(name, coursedir, settings) for name in names]
        for assignment in ours:
            _withhold(assignment, converter)
        failure = None
        try:
            type(converter).convert_notebooks(converter)
        except NbGraderException as error:
            failure = error
        for assignment in ours:
            is_wanted = fnmatch.fnmatch(assignment.course.id, coursedir.notebook_id)
            if is_wanted and not _mark(assignment, converter, settings):
                failure = failure or NbGraderException("Some submissions were not marked.")
    if failure:
        raise failure


def _withhold(assignment: Assignment, converter: Any) -> None:
    """Leaves nbgrader only the notebooks that the instructor has added beside ours."""
    added = {path.name for path in assignment.folder("release").glob("*.ipynb")}
    added.discard(assignment.notebook_file)
    folders = {assignment.folder("submitted", student) for student in assignment.students()}
    for folder in [folder for folder in converter.assignments if Path(folder) in folders]:
        notebooks = converter.assignments.pop(folder)
        if left := [notebook for notebook in notebooks if Path(notebook).name in added]:
            converter.assignments[folder] = left


def _mark(assignment: Assignment, converter: Any, settings: Settings) -> bool:
    os.environ.update(ONE_THREAD)
    with open_autograding(assignment, converter) as autograding:
        outcome = autograding.run(settings.confinement(), jobs=None)
    for text, style in outcome_lines(outcome):
        if text:
            levels = {"failed": converter.log.error, "mistake": converter.log.warning}
            levels.get(style, converter.log.info)("%s", text)
    return outcome.exit_code == 0
