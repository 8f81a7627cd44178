"""Writes marks to nbgrader's gradebook in bulk, and keeps all that a person has set there."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from nbgrader import api
from nbgrader.preprocessors import AssignLatePenalties
from pydantic import TypeAdapter
from sqlalchemy import inspect, select
from sqlalchemy.orm import DeclarativeBase, Mapped, load_only, mapped_column, selectinload
from sqlalchemy.types import String, Text

from grader.errors import UsageError
from grader.notebooks.assignment import Assignment, HandIn
from grader.notebooks.marked import Details, Marked, MarkedNotebook
from grader.notebooks.masters import Master
from grader.notebooks.summary import MarkChange

RECEIPT_FORMAT = 1
_DETAILS = TypeAdapter(Details)


class _Table(DeclarativeBase):
    pass


class Receipt(_Table):
    """What a notebook's marks were made from. It is saved in the same transaction as they are."""

    __tablename__ = "grader_receipt"
    submitted_notebook_id: Mapped[str] = mapped_column(String(32), primary_key=True)
    format: Mapped[int]
    assignment_digest: Mapped[str] = mapped_column(String(64))
    work_digest: Mapped[str] = mapped_column(String(64))
    unreadable: Mapped[str | None] = mapped_column(Text)
    penalty: Mapped[float | None]
    """The last that the late policy gave. Any other in the gradebook was set by hand."""


class StoredDetails(_Table):
    __tablename__ = "grader_details"
    submitted_notebook_id: Mapped[str] = mapped_column(String(32), primary_key=True)
    json: Mapped[str] = mapped_column(Text)


class NotebookRows(NamedTuple):
    """What the gradebook holds for one notebook of one student."""

    submission: Any
    notebook: Any
    receipt: Receipt | None = None
    stored: StoredDetails | None = None

    @property
    def details(self) -> Details:
        return _DETAILS.validate_json(self.stored.json) if self.stored else Details()

    @property
    def awaits_review(self) -> bool:
        return any(grade.needs_manual_grade for grade in self.notebook.grades)

    @property
    def unreadable(self) -> str | None:
        """Why it has no score, until a person has marked it."""
        return self.receipt.unreadable if self.receipt and self.awaits_review else None

    @property
    def total(self) -> float:
        """As the gradebook sums it, but with the marks that are not saved yet."""
        return sum(map(counting_score, self.notebook.grades))


StudentRows = dict[Master, NotebookRows]


def counting_score(grade: Any) -> float:
    score = grade.auto_score if grade.manual_score is None else grade.manual_score
    return 0.0 if score is None else float(score + (grade.extra_credit or 0))


class Book:
    def __init__(
        self, gradebook: Any, assignment: Assignment, masters: Sequence[Master], digest: str
    ) -> None:
        self._db, self._assignment, self._digest = gradebook.db, assignment, digest
        self._masters = {master.row_id: master for master in masters}
        self._row = gradebook.find_assignment(assignment.name)
        step = AssignLatePenalties(parent=assignment.converter)
        step.init_plugin()
        self._late_policy = step.plugin_inst if step.enabled else None
        _Table.metadata.create_all(gradebook.engine)

    def known_students(self) -> set[str]:
        return set(self._db.scalars(select(api.Student.id)))

    def rows(self, students: Sequence[str] | None = None) -> dict[str, StudentRows]:
        submitted, notebook = api.SubmittedAssignment, api.SubmittedNotebook
        query = (
            select(submitted, notebook, Receipt, StoredDetails)
            .join(notebook, notebook.assignment_id == submitted.id)
            .outerjoin(Receipt, Receipt.submitted_notebook_id == notebook.id)
            .outerjoin(StoredDetails, StoredDetails.submitted_notebook_id == notebook.id)
            .where(notebook.notebook_id.in_(self._masters))
            .options(_stored_only(submitted), _stored_only(notebook))
            .options(selectinload(notebook.grades).options(_stored_only(api.Grade)))
        )
        if students is not None:
            query = query.where(submitted.student_id.in_(students))
            query = query.options(selectinload(notebook.comments))
        found: dict[str, StudentRows] = {}
        for rows in (NotebookRows(*row) for row in self._db.execute(query)):
            if rows.receipt and rows.receipt.format != RECEIPT_FORMAT:
                raise UsageError("A newer grader has written to this gradebook: upgrade grader.")
            master = self._masters[rows.notebook.notebook_id]
            found.setdefault(rows.submission.student_id, {})[master] = rows
        return found

    def is_current(self, hand_in: HandIn, rows: NotebookRows | None) -> bool:
        receipt = rows.receipt if rows else None
        made_from = receipt and (receipt.assignment_digest, receipt.work_digest)
        return made_from == (self._digest, hand_in.digest)

    def save(self, batch: Sequence[Marked]) -> list[MarkChange]:
        """All of the batch, or none of it."""
        self._db.rollback()  # to see what was marked by hand meanwhile
        students = [marked.hand_in.student for marked in batch]
        stored, known = self.rows(students), self.known_students()
        self._db.add_all(api.Student(id=name) for name in students if name not in known)
        changes: list[MarkChange] = []
        with self._db.no_autoflush:
            for student, marked in zip(students, batch, strict=True):
                changed = self._record_all(self._complete(student, stored.get(student, {})), marked)
                changes += changed if student in stored else ()
        self._db.commit()
        return changes

    def update_penalties(self, stored: Sequence[StudentRows]) -> list[MarkChange]:
        """A due date, an extension or a manual mark can change one with no regrading."""
        return [
            change
            for student_rows in stored
            for rows in student_rows.values()
            if rows.receipt and not self._is_hand_set(rows)
            for change in self._penalize(rows, rows.receipt)
        ]

    def commit(self) -> None:
        self._db.commit()

    def _complete(self, student: str, stored: StudentRows) -> StudentRows:
        """With the rows that `Gradebook.add_submission` makes, without its queries and commit."""
        submission = next((rows.submission for rows in stored.values()), None)
        if submission is None:
            submission = api.SubmittedAssignment(assignment=self._row, student_id=student)
            self._db.add(submission)
        rows = dict(stored)
        for master in self._masters.values():
            if master not in rows:
                notebook = api.SubmittedNotebook(
                    id=api.new_uuid(),
                    notebook_id=master.row_id,
                    assignment=submission,
                    grades=[
                        api.Grade(cell_id=c, needs_manual_grade=True) for c in master.graded_rows
                    ],
                    comments=[api.Comment(cell_id=cell) for cell in master.commented_rows],
                )
                self._db.add(notebook)
                rows[master] = NotebookRows(submission, notebook)
        return rows

    def _record_all(self, stored: StudentRows, marked: Marked) -> list[MarkChange]:
        hand_in, submission = marked.hand_in, next(iter(stored.values())).submission
        hand_set = {master for master, rows in stored.items() if self._is_hand_set(rows)}
        # Work that nbgrader itself graded has no receipt.
        is_later = hand_in.timestamp not in (None, submission.timestamp)
        submission.timestamp = hand_in.timestamp or submission.timestamp
        changes: list[MarkChange] = []
        for notebook in marked.notebooks:
            rows = stored[notebook.master]
            is_new_work = rows.receipt.work_digest != hand_in.digest if rows.receipt else is_later
            changes += self._regrade(rows, notebook, is_new_work)
            self._store_details(rows, notebook, is_new_work)
            receipt = rows.receipt or Receipt(submitted_notebook_id=rows.notebook.id)
            receipt.format, receipt.unreadable = RECEIPT_FORMAT, notebook.unreadable
            receipt.assignment_digest, receipt.work_digest = self._digest, hand_in.digest
            self._db.add(receipt)
            if notebook.master not in hand_set:
                changes += self._penalize(rows, receipt)
        return changes

    def _regrade(
        self, rows: NotebookRows, notebook: MarkedNotebook, is_new_work: bool
    ) -> Iterator[MarkChange]:
        master = notebook.master
        if notebook.unreadable:  # never a zero: any earlier mark stays, for review
            is_news = is_new_work or not (rows.receipt and rows.receipt.unreadable)
            for grade in rows.notebook.grades:
                grade.needs_manual_grade = grade.needs_manual_grade or is_news
            return
        for comment in rows.notebook.comments:
            is_untouched = master.commented_rows[comment.cell_id] in notebook.untouched
            comment.auto_comment = "No response." if is_untouched else None
        for grade in rows.notebook.grades:
            tag, before = master.graded_rows[grade.cell_id], grade.auto_score
            grade.auto_score = after = notebook.scores.get(tag)
            if grade.manual_score is None:
                grade.needs_manual_grade = after is None or tag in notebook.to_review
            elif is_new_work or after != before:
                grade.needs_manual_grade = True
            if after != before:
                item = self._assignment.item_by_tag.get(tag) if tag in master.suite_tests else None
                what = (
                    item.id if item else tag if len(self._masters) == 1 else f"{master.name}/{tag}"
                )
                student, points = rows.submission.student_id, master.points[tag]
                yield MarkChange(student, what, before, after, grade.manual_score, points)

    def _store_details(self, rows: NotebookRows, notebook: MarkedNotebook, is_new: bool) -> None:
        """The flag is raised for each new reason, and lowered only if it was we who raised it."""
        details, earlier = notebook.details, rows.details
        if notebook.unreadable:
            details = Details([notebook.unreadable], earlier.notes, earlier.errors, earlier.items)
        if details.flags and (is_new or details.flags != earlier.flags):
            rows.notebook.flagged = True
        elif earlier.flags and not details.flags:
            rows.notebook.flagged = False
        stored = rows.stored or StoredDetails(submitted_notebook_id=rows.notebook.id)
        stored.json = _DETAILS.dump_json(details).decode()
        self._db.add(stored)

    def _is_hand_set(self, rows: NotebookRows) -> bool:
        stored = rows.notebook.late_submission_penalty
        ours = rows.receipt.penalty if rows.receipt else None
        return bool(stored != ours and stored != self._due_penalty(rows))

    def _penalize(self, rows: NotebookRows, receipt: Receipt) -> list[MarkChange]:
        before = rows.notebook.late_submission_penalty
        if receipt.unreadable and rows.awaits_review:  # the marks are still the earlier work's
            receipt.penalty = before
            return []
        rows.notebook.late_submission_penalty = receipt.penalty = after = self._due_penalty(rows)
        change = MarkChange(rows.submission.student_id, "late penalty", before or 0, after or 0)
        return [change] if change.before != change.after else []

    def _due_penalty(self, rows: NotebookRows) -> float | None:
        """Between 0 and the score, as nbgrader bounds it."""
        student, seconds_late = rows.submission.student_id, rows.submission.total_seconds_late
        if self._late_policy is None or seconds_late <= 0:
            return None
        try:
            penalty = self._late_policy.late_submission_penalty(student, rows.total, seconds_late)
            return None if penalty is None else min(max(float(penalty), 0.0), rows.total)
        except Exception as error:
            raise UsageError(
                f"The late policy {type(self._late_policy).__name__} failed for {student}: "
                f"{type(error).__name__}: {error}"
            ) from None


def unscored(gradebook: Any) -> dict[str, set[str]]:
    """For each assignment that grader has marked, the students whose work it could not read."""
    if not inspect(gradebook.engine).has_table(Receipt.__tablename__):
        return {}
    submitted, notebook = api.SubmittedAssignment, api.SubmittedNotebook
    query = (
        select(api.Assignment.name, submitted.student_id, Receipt.unreadable)
        .add_columns(notebook.needs_manual_grade)
        .select_from(api.Assignment)
        .join(submitted, submitted.assignment_id == api.Assignment.id)
        .join(notebook, notebook.assignment_id == submitted.id)
        .join(Receipt, Receipt.submitted_notebook_id == notebook.id)
    )
    found: dict[str, set[str]] = {}
    for name, student, reason, awaits_review in gradebook.db.execute(query):
        found.setdefault(name, set()).update([student] if reason and awaits_review else ())
    return found


def _stored_only(table: Any) -> Any:
    """nbgrader's classes also have sums, each of which would cost a query for every row."""
    return load_only(*(getattr(table, column.name) for column in table.__table__.columns))
