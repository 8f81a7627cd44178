"""Checks the paths of the reports before marking, and writes the reports after it."""

import os
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from grader.errors import UsageError
from grader.marking.runs import Run
from grader.results import Report, SubmissionResult
from grader.run.request import Outputs

View = Callable[[SubmissionResult], SubmissionResult]


def check_outputs(outputs: Outputs, inputs: Sequence[Path]) -> None:
    """Refuse now what would fail, or destroy something, after an hour's marking."""
    taken = {path.resolve(): "an input of this run" for path in inputs if path.is_file()}
    for option, path in outputs.wanted().items():
        try:
            problem = _problem(path, is_folder=option == "--html")
        except OSError as error:
            problem = error.strerror or str(error)
        if not problem and (other := taken.get(path.resolve())):
            problem = f"it is also {other}"
        if not problem and _is_handed_in(path, inputs):
            problem = "it is part of the work that is marked"
        if problem:
            raise UsageError(f"{option} {path} can't be written: {problem}.")
        taken[path.resolve()] = f"where {option} writes"


def _is_handed_in(path: Path, inputs: Sequence[Path]) -> bool:
    if not path.is_file():
        return False
    from grader.lms.layouts import WORK_ENDINGS  # a first run starts without it

    return any(
        file.name.lower().endswith((*WORK_ENDINGS, ".toml", ".toml.txt"))
        and any(file.is_relative_to(folder.resolve()) for folder in inputs)
        for file in (path.resolve(), path.parent.resolve() / path.name)
    )


def _problem(path: Path, *, is_folder: bool) -> str:
    if path.exists() and path.is_dir() != is_folder:
        return "it is a file, not a folder" if is_folder else "it is a folder"
    if path.exists() and not is_folder and not path.is_file():  # /dev/stdout, or a pipe
        return "" if os.access(path, os.W_OK) else "Permission denied"
    folders = (path, *path.absolute().parents) if is_folder else path.absolute().parents
    nearest = next(folder for folder in folders if os.path.lexists(folder))
    if not nearest.is_dir():
        return f"{nearest} is not a folder"
    tempfile.TemporaryFile(dir=nearest).close()
    return ""


def write_reports(report: Report, run: Run, outputs: Outputs, for_ci: View) -> None:
    """Each format is imported only if it is asked for."""
    if outputs.json:
        from grader.reports.json_report import write_json

        write_json(report, outputs.json)
    if outputs.csv:
        from grader.reports.csv_report import write_csv

        write_csv(report, [item.id for item in run.items], outputs.csv)
    if outputs.junit:
        from grader.reports.junit import write_junit

        write_junit(map(for_ci, report.submissions), outputs.junit)
    if outputs.gradescope:
        from grader.reports.gradescope import write_gradescope

        public = run.course.manifest.public
        write_gradescope(report.submissions[0], report.seed, outputs.gradescope, public=public)
    if outputs.html:
        from grader.reports.pages import write_pages

        write_pages(report, run.course.title, run.items, outputs.html)
