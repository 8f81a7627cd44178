"""The classes that nbgrader_config.py names. Other assignments pass through them as ever.

They are exporters, not preprocessors: an exporter leaves the instructor's preprocessor lists alone,
and is there before nbgrader trips over a damaged or renamed notebook.
"""

import fnmatch
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from nbconvert.exporters import HTMLExporter, NotebookExporter
from nbgrader.converters import NbGraderException
from nbgrader.plugins import CsvExportPlugin
from nbgrader.preprocessors import ClearSolutions
from nbgrader.utils import temp_attrs

from grader.errors import GraderError, UsageError
from grader.marking.capacity import default_jobs
from grader.marking.pool import run_tasks
from grader.notebooks.assignment import Assignment
from grader.notebooks.autograding import open_autograding
from grader.notebooks.config import SETTINGS_FILE, BridgeSettings, read_settings
from grader.notebooks.feedback_page import PageExporter
from grader.notebooks.gradebook import unscored
from grader.notebooks.nodes import tag_of
from grader.notebooks.summary import summary_lines
from grader.sandbox.limits import ONE_THREAD
from grader.text import listed

_PAGES_WORTH_A_WORKER = 5


class ReleaseExporter(NotebookExporter):
    """For `generate_assignment`."""

    parent: Any

    def register_preprocessor(self, preprocessor: Any, enabled: bool = False) -> Any:
        registered = super().register_preprocessor(preprocessor, enabled)  # type: ignore[no-untyped-call]
        if isinstance(registered, ClearSolutions):
            super().register_preprocessor(_put_stubs, enabled=True)  # type: ignore[no-untyped-call]
        return registered

    def from_notebook_node(self, nb: Any, resources: Any = None, **options: Any) -> Any:
        name, notebook = resources["nbgrader"]["assignment"], resources["nbgrader"]["notebook"]
        with _as_nbgrader_errors(self.parent):
            assignment = Assignment(name, self.parent, _settings(self.parent))
            if assignment.course and assignment.has_suites(notebook):
                from grader.notebooks.source import prepare_release  # it loads NumPy and pytest

                resources["grader_stubs"] = prepare_release(nb.cells, assignment.course)
        return super().from_notebook_node(nb, resources, **options)  # type: ignore[no-untyped-call]


class AutogradeExporter(NotebookExporter):
    """For `autograde`, which makes its exporter just before it goes through the submissions."""

    parent: Any

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)  # type: ignore[no-untyped-call]
        converter = self.parent
        converter.convert_notebooks = partial(_autograde, converter)


class FeedbackExporter(HTMLExporter):
    """For `generate_feedback`."""

    parent: Any

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)  # type: ignore[no-untyped-call]
        converter = self.parent
        has_hooks = converter.pre_convert_hook or converter.post_convert_hook
        if converter.coursedir.assignment_id in self._enabled and not has_hooks:
            converter.convert_notebooks = partial(_convert_on_all_cores, converter)

    def from_notebook_node(self, nb: Any, resources: Any = None, **options: Any) -> Any:
        if resources["nbgrader"]["assignment"] in self._enabled:
            return self._pages.render(nb, resources)
        return super().from_notebook_node(nb, resources, **options)

    @cached_property
    def _enabled(self) -> set[str]:
        return set(_settings(self.parent).assignments)

    @cached_property
    def _pages(self) -> PageExporter:
        return PageExporter(self.parent)


class CsvExport(CsvExportPlugin):  # type: ignore[misc]
    """For `export`. nbgrader's own gives 0 for work that was handed in but could not be marked."""

    to: str

    def export(self, gradebook: Any) -> None:
        if not (unmarked := dict(self._unmarked(gradebook))):
            super().export(gradebook)
            return
        path = Path(self.to or "grades.csv")
        with tempfile.TemporaryDirectory() as folder, temp_attrs(self, to=f"{folder}/{path.name}"):
            super().export(gradebook)
            text = Path(self.to).read_text()
        self.log.info("Moving them to %s", path)
        for name, students in unmarked.items():
            self.log.warning("%s has no score in %s for: %s", path, name, listed(students, 50))
            # After the times come the student's id and names, then the three fields to empty.
            row = rf"^({re.escape(name)},[^,]*,[^,]*,(?:{'|'.join(map(re.escape, students))}),.*)"
            text = re.sub(row + r"(,[^,\n]*){3},", r"\1,,,,", text, flags=re.MULTILINE)
        path.write_text(text)  # in place, as nbgrader does: it may be a link or a device

    def _unmarked(self, gradebook: Any) -> Iterator[tuple[str, list[str]]]:
        """In each assignment of ours: unreadable work, and any that is not in the gradebook."""
        unreadable, enabled = unscored(gradebook), _settings(self.parent).assignments
        for name in (each.name for each in gradebook.assignments):
            if name in unreadable or name in enabled:
                handed_in = set(Assignment(name, self.parent, BridgeSettings()).students())
                stored = {each.student_id for each in gradebook.assignment_submissions(name)}
                if students := unreadable.get(name, set()) | (handed_in - stored):
                    yield name, sorted(students)


def _settings(command: Any) -> BridgeSettings:
    with _as_nbgrader_errors(command):
        return read_settings(Path(command.coursedir.root))


@contextmanager
def _as_nbgrader_errors(converter: Any) -> Iterator[None]:
    try:
        yield
    except (UsageError, GraderError) as error:
        message = str(error).replace("pass --unconfined", f"set unconfined in {SETTINGS_FILE}")
        converter.log.error("%s", message)
        raise NbGraderException(message) from None


def _convert_on_all_cores(converter: Any) -> None:
    """What fails in a worker is done again here, so that nbgrader reports it as ever."""
    notebooks = converter.assignments
    jobs = min(default_jobs(0), len(notebooks) // _PAGES_WORTH_A_WORKER)

    def convert(folder: str) -> bool:
        converter.assignments = {folder: notebooks[folder]}
        with suppress(NbGraderException):
            type(converter).convert_notebooks(converter)
            return True
        return False

    if jobs > 1 and hasattr(os, "fork"):
        first, *rest = sorted(notebooks)
        failed = [] if convert(first) else [first]  # it compiles the templates for all
        results = run_tasks(rest, lambda: nullcontext(convert), jobs, lambda _: False)
        failed += [rest[position] for position, is_done in results if not is_done]
        converter.assignments, converter.force = {each: notebooks[each] for each in failed}, True
    type(converter).convert_notebooks(converter)


def _put_stubs(nb: Any, resources: Any) -> tuple[Any, Any]:
    for cell in nb.cells:
        cell.source = resources.get("grader_stubs", {}).get(tag_of(cell), cell.source)
    return nb, resources


def _autograde(converter: Any) -> None:
    """Lets nbgrader grade the assignments that grader.toml doesn't list, and marks the rest."""
    settings = _settings(converter)
    with _as_nbgrader_errors(converter):
        names = fnmatch.filter(settings.assignments, converter.coursedir.assignment_id.rstrip("/"))
        ours = [Assignment(name, converter, settings) for name in names]
        folders = {
            each.folder("submitted", student) for each in ours for student in each.students()
        }
        submitted = converter.assignments.items()
        converter.assignments = {at: files for at, files in submitted if Path(at) not in folders}
        failure = None
        try:
            type(converter).convert_notebooks(converter)
        except NbGraderException as error:
            failure = error
        for assignment in ours:
            if assignment.students() and not _mark(assignment):
                failure = failure or NbGraderException("Some submissions were not marked.")
    if failure:
        raise failure


def _mark(assignment: Assignment) -> bool:
    os.environ.update(ONE_THREAD)
    with open_autograding(assignment) as autograding:
        summary = autograding.run()
    log = assignment.converter.log
    for text, style in summary_lines(summary):
        if text:
            {"failed": log.error, "mistake": log.warning}.get(style, log.info)("%s", text)
    return summary.exit_code == 0
