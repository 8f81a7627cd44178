"""Marks what is new or stale in an assignment. Both ways of autograding come here."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from filelock import FileLock, Timeout
from nbgrader.api import Gradebook
from sqlalchemy.exc import SQLAlchemyError

from grader.errors import GraderError, UsageError
from grader.marking.runs import Run
from grader.notebooks.assignment import Assignment
from grader.notebooks.folders import Folders
from grader.notebooks.gradebook import Book, Entry, total
from grader.notebooks.hand_ins import BadTimestamp, HandIn, read_hand_in
from grader.notebooks.lateness import LatePolicy
from grader.notebooks.marked import Marked, in_nbgrader_terms
from grader.notebooks.outcome import Outcome
from grader.reports.progress import ProgressBar
from grader.sandbox.settings import Confinement

SECONDS_BETWEEN_SAVES = 1


class Autograding:
    """`converter` is nbgrader's `Autograde`, which holds the instructor's settings and hooks."""

    def __init__(self, assignment: Assignment, converter: Any, book: Book, folders: Folders):
        self.assignment, self.book = assignment, book
        self._converter, self._folders = converter, folders
        self._outcome = Outcome(assignment.name)
        self._touched: set[str] = set()

    def run(self, confinement: Confinement, jobs: int | None) -> Outcome:
        assignment = self.assignment
        run = Run(assignment.course, assignment.only, assignment.seed, confinement)
        students = assignment.students()
        if stale := list(self._stale(students)):
            self._mark(run, stale, jobs)
            self._outcome.confined = run.confined
        self._outcome.changes += self.book.update_penalties(students)
        self._take_stock(students)
        return self._outcome

    def _stale(self, students: list[str]) -> Iterator[HandIn]:
        entries, known = self.book.entries(), self.book.known_students()
        for student in students:
            if student not in known and not self._converter.create_student:
                self._outcome.refused[student] = "The gradebook has no such student: add them."
                continue
            try:
                hand_in = read_hand_in(self.assignment, student)
                if self._converter.force or not self._is_current(hand_in, entries.get(student)):
                    yield self._after_hook(hand_in)
                else:
                    self._outcome.current += 1
            except BadTimestamp as error:
                self._outcome.refused[student] = str(error)

    def _is_current(self, hand_in: HandIn, entry: Entry | None) -> bool:
        receipt = entry.receipt if entry else None
        return (
            receipt is not None
            and receipt.assignment_digest == self.assignment.digest
            and receipt.work_digest == hand_in.digest
            and self._folders.is_current(hand_in)
        )

    def _after_hook(self, hand_in: HandIn) -> HandIn:
        """The instructor's `pre_convert_hook` may mend the files."""
        if not self._converter.pre_convert_hook:
            return hand_in
        self._point_hooks_at(hand_in.student)
        self._converter.run_pre_convert_hook()
        return read_hand_in(self.assignment, hand_in.student)

    def _point_hooks_at(self, student: str) -> None:
        folder = self.assignment.folder("submitted", student)
        self._converter.notebooks = sorted(map(str, folder.glob("*.ipynb")))

    def _mark(self, run: Run, stale: list[HandIn], jobs: int | None) -> None:
        batch: list[Marked] = []
        saved_at = time.monotonic()
        submissions = (hand_in.submission(run.course) for hand_in in stale)
        results = run.mark_all(submissions, len(stale), jobs)
        with ProgressBar(len(stale)) as progress, closing(results):
            for position, result in results:
                hand_in = stale[position]
                if result.status == "grader_error":
                    self._outcome.failed[hand_in.student] = str(result.message)
                else:
                    marked, notebook = in_nbgrader_terms(self.assignment, hand_in, result)
                    self._folders.draft(hand_in, notebook)
                    batch.append(marked)
                if time.monotonic() - saved_at > SECONDS_BETWEEN_SAVES:
                    self._save(batch)
                    batch, saved_at = [], time.monotonic()
                progress.advance()
        self._save(batch)

    def _save(self, batch: list[Marked]) -> None:
        # The gradebook comes first. Without its folder, a submission just counts as not graded.
        self._outcome.changes += self.book.save(batch)
        for marked in batch:
            self._folders.publish(marked.hand_in.student, self.book.other_notebooks)
        for marked in batch:
            student = marked.hand_in.student
            self._outcome.marked += marked.result.score is not None
            self._outcome.notes += [(student, note) for note in marked.result.notes]
            self._touched.add(student)
            if self._converter.post_convert_hook:
                self._point_hooks_at(student)
                self._converter.run_post_convert_hook()

    def _take_stock(self, students: list[str]) -> None:
        outcome, entries = self._outcome, self.book.entries()
        outcome.points = self.book.points
        outcome.unsuited_tests = self.assignment.unsuited_tests(self.assignment.released)
        touched = self._touched | {change.student for change in outcome.changes}
        outcome.stale_feedback = any(
            self.assignment.folder("feedback", s).exists() for s in touched
        )
        for student in students:
            if (entry := entries.get(student)) is None or entry.receipt is None:
                continue
            awaits = any(grade.needs_manual_grade for grade in entry.notebook.grades)
            if entry.receipt.unreadable and awaits:
                outcome.unreadable[student] = entry.receipt.unreadable
                continue
            penalty = entry.notebook.late_submission_penalty or 0
            outcome.scores.append(max(0.0, total(entry.notebook) - penalty))
            outcome.penalized += penalty > 0
            outcome.awaiting += awaits


@contextmanager
def open_autograding(assignment: Assignment, converter: Any) -> Iterator[Autograding]:
    coursedir = assignment.coursedir
    with ExitStack() as stack:
        try:
            lock = assignment.root / f".autograding-{assignment.name}.lock"
            stack.enter_context(FileLock(lock, timeout=0, mode=0o664))
        except Timeout:
            raise UsageError(f"{assignment.name} is being autograded already: wait.") from None
        try:
            gradebook = stack.enter_context(Gradebook(coursedir.db_url, coursedir.course_id))
            book = Book(gradebook, assignment, LatePolicy(converter))
            folders = stack.enter_context(Folders(assignment, converter.permissions))
            yield Autograding(assignment, converter, book, folders)
        except SQLAlchemyError as error:
            raise GraderError(
                f"the gradebook can't be used: {getattr(error, 'orig', error)}. "
                "What was saved is whole, and the next run does the rest."
            ) from None
