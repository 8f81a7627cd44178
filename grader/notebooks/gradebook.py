"""Writes marks to nbgrader's gradebook in bulk, and keeps all that a person has set there."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from nbgrader import api
from sqlalchemy import select
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, selectinload
from sqlalchemy.types import String, Text

from grader.errors import UsageError
from grader.notebooks.assignment import Assignment
from grader.notebooks.lateness import LatePolicy
from grader.notebooks.marked import Marked
from grader.notebooks.nodes import role
from grader.notebooks.outcome import Change

RECEIPT_FORMAT = 1


class _Table(DeclarativeBase):
    pass


class Receipt(_Table):
    """What a submission's marks were made from. It is saved in the same transaction as they are."""

    __tablename__ = "grader_receipt"
    submitted_notebook_id: Mapped[str] = mapped_column(String(32), primary_key=True)
    format: Mapped[int]
    assignment_digest: Mapped[str] = mapped_column(String(64))
    work_digest: Mapped[str] = mapped_column(String(64))
    unreadable: Mapped[str | None] = mapped_column(Text)
    penalty: Mapped[float | None]
    """The last that the late policy gave. Any other in the gradebook was set by hand."""


class Entry(NamedTuple):
    """A student's rows for our notebook."""

    submission: Any
    notebook: Any
    receipt: Receipt | None


class Book:
    def __init__(self, gradebook: Any, assignment: Assignment, policy: LatePolicy) -> None:
        self._db, self._assignment, self._policy = gradebook.db, assignment, policy
        name = assignment.name
        try:
            self._notebook = gradebook.find_notebook(assignment.course.id, name)
        except api.MissingEntry:
            raise UsageError(
                f"The gradebook has no {name}: run `nbgrader generate_assignment {name}`."
            ) from None
        graded = [*self._notebook.grade_cells, *self._notebook.task_cells]
        self._tags = {cell.id: cell.name for cell in (*graded, *self._notebook.solution_cells)}
        roles = [role(cell) for cell in assignment.released["cells"]]
        released = {r["grade_id"]: r["points"] for r in roles if r.get("grade") or r.get("task")}
        if released != {cell.name: cell.max_score for cell in graded}:
            raise UsageError(
                f"The released notebook and the gradebook differ in their cells or points: "
                f"run `nbgrader generate_assignment {name} --force`."
            )
        self._points = released
        self.points = float(sum(released.values()))
        notebooks = self._notebook.assignment.notebooks
        self.other_notebooks = [
            f"{each.name}.ipynb" for each in notebooks if each is not self._notebook
        ]
        _Table.metadata.create_all(gradebook.engine)

    def known_students(self) -> set[str]:
        return set(self._db.scalars(select(api.Student.id)))

    def entries(self, students: Sequence[str] | None = None) -> dict[str, Entry]:
        submitted, notebook = api.SubmittedAssignment, api.SubmittedNotebook
        query = (
            select(submitted, notebook, Receipt)
            .join(notebook, notebook.assignment_id == submitted.id)
            .outerjoin(Receipt, Receipt.submitted_notebook_id == notebook.id)
            .where(notebook.notebook_id == self._notebook.id)
            .options(selectinload(notebook.grades))
        )
        if students is not None:
            query = query.where(submitted.student_id.in_(students))
            query = query.options(selectinload(notebook.comments))
        entries = {row[0].student_id: Entry(*row) for row in self._db.execute(query)}
        if any(e.receipt and e.receipt.format != RECEIPT_FORMAT for e in entries.values()):
            raise UsageError("A newer grader has written to this gradebook: upgrade grader.")
        return entries

    def save(self, batch: Sequence[Marked]) -> list[Change]:
        """All of the batch, or none of it."""
        self._db.rollback()  # to see what was marked by hand meanwhile
        students = [marked.hand_in.student for marked in batch]
        entries, known = self.entries(students), self.known_students()
        self._db.add_all(api.Student(id=name) for name in students if name not in known)
        changes: list[Change] = []
        with self._db.no_autoflush:
            for student, marked in zip(students, batch, strict=True):
                if student in entries:
                    changes += self._record(entries[student], marked)
                else:
                    self._record(self._new_entry(student), marked)
        self._db.commit()
        return changes

    def update_penalties(self, students: Sequence[str]) -> list[Change]:
        """A due date, an extension or a manual mark can change one with no regrading."""
        entries = self.entries()
        changes = [
            change
            for entry in (entries[student] for student in students if student in entries)
            if entry.receipt
            for change in self._penalize(entry, entry.receipt, self._is_hand_set(entry))
        ]
        self._db.commit()
        return changes

    def _new_entry(self, student: str) -> Entry:
        """The rows that `Gradebook.add_submission` makes, without its queries and commit."""
        assignment = self._notebook.assignment
        submission = api.SubmittedAssignment(assignment=assignment, student_id=student)
        for notebook in assignment.notebooks:
            graded = (*notebook.grade_cells, *notebook.task_cells)
            commented = (*notebook.solution_cells, *notebook.task_cells)
            rows = api.SubmittedNotebook(
                id=api.new_uuid(),
                notebook_id=notebook.id,
                assignment=submission,
                grades=[api.Grade(cell_id=cell.id, needs_manual_grade=True) for cell in graded],
                comments=[api.Comment(cell_id=cell.id) for cell in commented],
            )
            if notebook is self._notebook:
                entry = Entry(submission, rows, None)
        self._db.add(submission)
        return entry

    def _record(self, entry: Entry, marked: Marked) -> list[Change]:
        hand_in, hand_set = marked.hand_in, self._is_hand_set(entry)
        receipt = entry.receipt or Receipt(submitted_notebook_id=entry.notebook.id)
        is_new_work = receipt.work_digest != hand_in.digest
        entry.submission.timestamp = hand_in.timestamp
        changes = [
            change
            for grade in entry.notebook.grades
            for change in self._regrade(grade, marked, is_new_work)
        ]
        for comment in entry.notebook.comments:
            is_untouched = self._tags[comment.cell_id] in marked.untouched
            comment.auto_comment = "No response." if is_untouched else None
        receipt.format, receipt.unreadable = RECEIPT_FORMAT, marked.result.message
        receipt.assignment_digest, receipt.work_digest = self._assignment.digest, hand_in.digest
        self._db.add(receipt)
        return [*changes, *self._penalize(entry, receipt, hand_set)]

    def _regrade(self, grade: Any, marked: Marked, is_new_work: bool) -> Iterator[Change]:
        tag, before = self._tags[grade.cell_id], grade.auto_score
        if marked.result.score is None:  # never a zero: any earlier mark stays, for review
            grade.needs_manual_grade = grade.needs_manual_grade or is_new_work
            return
        grade.auto_score = after = marked.scores.get(tag)
        if grade.manual_score is None:
            grade.needs_manual_grade = after is None
        elif is_new_work or after != before:
            grade.needs_manual_grade = True
        if after != before:
            item = self._assignment.item_by_tag.get(tag)
            what = item.id if item else tag
            manual, points = grade.manual_score, self._points[tag]
            yield Change(marked.hand_in.student, what, before, after, manual, points)

    def _is_hand_set(self, entry: Entry) -> bool:
        stored = entry.notebook.late_submission_penalty
        ours = entry.receipt.penalty if entry.receipt else None
        return bool(stored != ours and stored != self._due_penalty(entry))

    def _penalize(self, entry: Entry, receipt: Receipt, hand_set: bool) -> list[Change]:
        if hand_set:
            return []
        before, after = entry.notebook.late_submission_penalty, self._due_penalty(entry)
        entry.notebook.late_submission_penalty = receipt.penalty = after
        change = Change(entry.submission.student_id, "late penalty", before or 0, after or 0)
        return [change] if change.before != change.after else []

    def _due_penalty(self, entry: Entry) -> float | None:
        submission = entry.submission
        return self._policy.penalty(
            submission.student_id, total(entry.notebook), submission.total_seconds_late
        )


def total(notebook: Any) -> float:
    """As the gradebook sums it, but with the marks that are not saved yet."""
    score = 0.0
    for grade in notebook.grades:
        counts = grade.auto_score if grade.manual_score is None else grade.manual_score
        if counts is not None:
            score += counts + (grade.extra_credit or 0)
    return score
