"""The class report, and a page for each student, from the gradebook as it stands."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from grader.course import Exercise
from grader.errors import UsageError
from grader.marking.runs import versions
from grader.notebooks.assignment import Assignment
from grader.notebooks.autograding import Autograding
from grader.notebooks.gradebook import NotebookRows, StudentRows, counting_score
from grader.notebooks.masters import Master
from grader.notebooks.summary import Summary
from grader.reports.pages import CLASS_PAGE, write_pages
from grader.results import (
    REPORT_FORMAT,
    CheckResult,
    ItemResult,
    Report,
    SubmissionResult,
    total_marks,
)
from grader.submissions.notebook.cells import test_tag
from grader.text import listed, marks, one_line

_STEPS = ("source", "release", "submitted", "autograded", "feedback")


def check_report_folder(folder: Path, assignment: Assignment) -> Path:
    folder = folder.resolve()
    used = [assignment.root / getattr(assignment.coursedir, f"{s}_directory") for s in _STEPS]
    for place in [*used, *([assignment.course.root] if assignment.course else [])]:
        if folder.is_relative_to(place.resolve()):
            raise UsageError(f"The report can't go in {place}, which the course uses.")
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file: name a folder for the report.")
    return folder


def write_class_report(autograding: Autograding, summary: Summary, folder: Path) -> Path:
    assignment, masters, stored = (
        autograding.assignment,
        autograding.masters,
        autograding.book.rows(),
    )
    items: list[Any] = []
    for master in masters:
        by_suites = ((t, i) for t, i in assignment.item_by_tag.items() if t in master.suite_tests)
        items += [item for _, item in by_suites]
        if cells := _own_cells(master):
            # A notebook's own cells are shown as the checks of one exercise.
            points = sum(master.points[tag] for tag in cells)
            items.append(Exercise.model_construct(id=master.file, title=master.file, points=points))
    results = [
        _result(student, stored.get(student, {}), summary, masters)
        for student in assignment.students()
    ]
    report = Report(
        REPORT_FORMAT, assignment.name, "", assignment.seed, summary.confined, versions(), results
    )
    report = replace(report, shared_numbers=summary.shared_numbers)
    write_pages(report, assignment.name, items, folder)
    return folder / CLASS_PAGE


def _own_cells(master: Master) -> list[str]:
    return [tag for tag in master.points if tag not in master.suite_tests]


def _result(
    student: str, stored: StudentRows, summary: Summary, masters: Sequence[Master]
) -> SubmissionResult:
    if reason := summary.failed.get(student):
        return SubmissionResult(student, "grader_error", None, summary.points, message=reason)
    if reason := summary.unreadable.get(student) or summary.refused.get(student):
        return SubmissionResult(student, "unreadable", None, summary.points, message=reason)
    items = tuple(item for m in masters if m in stored for item in _items(m, stored[m]))
    notes = [
        note for rows in stored.values() for note in (*rows.details.flags, *rows.details.notes)
    ]
    penalty = sum(rows.notebook.late_submission_penalty or 0 for rows in stored.values())
    notes += [f"The late penalty is {marks(penalty)}."] if penalty else []
    score = max(0.0, total_marks(rows.total for rows in stored.values()) - penalty)
    is_late = any(rows.submission.total_seconds_late for rows in stored.values())
    return SubmissionResult(
        student, "graded", score, summary.points, items, notes=tuple(notes), late=is_late
    )


def _items(master: Master, rows: NotebookRows) -> Iterator[ItemResult]:
    grades = {master.graded_rows[grade.cell_id]: grade for grade in rows.notebook.grades}
    details = rows.details
    for item in details.items:
        tag = test_tag(item.id)
        yield replace(item, score=counting_score(grades[tag]), max_score=master.points[tag])
    if cells := _own_cells(master):
        scored = [
            t for t in cells if (grades[t].auto_score, grades[t].manual_score) != (None, None)
        ]
        checks = tuple(
            _check(t, grades[t], master.points[t], details.errors.get(t)) for t in scored
        )
        score = total_marks(check.score for check in checks)
        most = total_marks(master.points[tag] for tag in cells)
        status: Any = "passed" if score >= most else "failed"
        waiting = [tag for tag in cells if tag not in scored]
        notes = (f"Still to be marked by hand: {listed(waiting)}.",) if waiting else ()
        name = master.file
        if checks or most:
            yield ItemResult(
                name, name, "exercise", status, score, most, checks, notes, apart=False
            )


def _check(tag: str, grade: Any, points: float, error: str | None) -> CheckResult:
    score = counting_score(grade)
    if grade.manual_score is not None:
        return CheckResult(tag, tag, score >= points, score, points, "Marked by hand.")
    mistake = error and f"{tag}: {one_line(error)}"
    return CheckResult(tag, tag, score >= points, score, points, mistake or "", mistake)
