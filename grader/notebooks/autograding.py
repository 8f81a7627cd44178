"""Marks what is new or stale in an assignment. Both ways of autograding come here."""

import fnmatch
import hashlib
import time
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from filelock import FileLock, Timeout
from nbgrader.api import Gradebook
from sqlalchemy.exc import SQLAlchemyError

from grader.errors import GraderError, UsageError
from grader.notebooks.assignment import Assignment, BadTimestamp, HandIn
from grader.notebooks.config import guard_export
from grader.notebooks.finding import find_notebooks
from grader.notebooks.folders import Folders
from grader.notebooks.gradebook import Book, StudentRows
from grader.notebooks.kernels import KernelMarking
from grader.notebooks.marked import Marked, MarkedNotebook
from grader.notebooks.masters import Master, read_masters
from grader.notebooks.scoring import score_answers
from grader.notebooks.suites import SuiteMarking
from grader.notebooks.summary import Summary
from grader.reports.progress import ProgressBar
from grader.reports.shared_numbers import find_shared, has_own_numbers
from grader.version import __version__

SECONDS_BETWEEN_SAVES = 1


class Autograding:
    def __init__(
        self, assignment: Assignment, masters: Sequence[Master], book: Book, folders: Folders
    ) -> None:
        self.assignment, self.masters, self.book = assignment, masters, book
        self._converter, self._folders = assignment.converter, folders
        pattern = assignment.coursedir.notebook_id
        self._wanted = [each for each in masters if fnmatch.fnmatch(each.name, pattern)]
        self._summary = Summary(assignment.name)
        self._touched: set[str] = set()

    def run(self, jobs: int | None = None, cluster: str | None = None) -> Summary:
        students = self.assignment.students()
        stale: list[HandIn] = []
        with ExitStack() as stack:
            for hand_in in self._stale(students):
                if not stale:  # the sandboxes start up while the others are read
                    kernels = self._start_kernels(stack, len(students) - self._summary.current)
                stale.append(hand_in)
            if stale:
                finished = stack.enter_context(closing(self._mark(stale, kernels, jobs, cluster)))
                self._store(finished, stack.enter_context(ProgressBar(len(stale))))
        self._take_stock(students)
        return self._summary

    def rehearse(self) -> list[str]:
        """Raises what a run would raise before it marks. Gives its warnings."""
        with ExitStack() as stack:
            kernels = self._start_kernels(stack, 0)
            return kernels.rehearse() if kernels else []

    def _start_kernels(self, stack: ExitStack, count: int) -> KernelMarking | None:
        if not (to_run := [master for master in self._wanted if master.needs_kernel]):
            return None
        kernels = stack.enter_context(KernelMarking(self.assignment, to_run))
        kernels.start(count)
        return kernels

    def _stale(self, students: list[str]) -> Iterator[HandIn]:
        stored, known = self.book.rows(), self.book.known_students()
        for student in students if self._wanted else ():
            if student not in known and not self._converter.create_student:
                self._summary.refused[student] = "The gradebook has no such student: add them."
                continue
            try:
                hand_in = self.assignment.hand_in(student)
                if self._converter.force or not self._is_current(hand_in, stored.get(student, {})):
                    yield self._after_hook(hand_in)
                else:
                    self._summary.current += 1
            except BadTimestamp as error:
                self._summary.refused[student] = str(error)

    def _is_current(self, hand_in: HandIn, rows: StudentRows) -> bool:
        is_saved = all(self.book.is_current(hand_in, rows.get(each)) for each in self._wanted)
        return is_saved and self._folders.is_current(hand_in, self._wanted)

    def _after_hook(self, hand_in: HandIn) -> HandIn:
        """The instructor's `pre_convert_hook` may mend the files."""
        if not self._converter.pre_convert_hook:
            return hand_in
        self._point_hooks_at(hand_in.student)
        self._converter.run_pre_convert_hook()
        return self.assignment.hand_in(hand_in.student)

    def _point_hooks_at(self, student: str) -> None:
        folder = self.assignment.folder("submitted", student)
        self._converter.notebooks = sorted(map(str, folder.glob("*.ipynb")))

    def _mark(
        self,
        stale: list[HandIn],
        kernels: KernelMarking | None,
        jobs: int | None,
        cluster: str | None,
    ) -> Generator[Marked, None, None]:
        read: Iterable[Marked] = (self._read(hand_in) for hand_in in stale)
        by_suites = (master for master in self._wanted if master.suite_tests)
        suites = next((SuiteMarking(self.assignment, m, self.masters) for m in by_suites), None)
        with ExitStack() as stack:
            if suites:
                results = stack.enter_context(closing(suites.mark_all(stale, jobs, cluster)))
                # One pool of workers at a time.
                read = (self._read(*result) for result in (list(results) if kernels else results))
            yield from kernels.mark_all(read, len(stale), jobs, cluster) if kernels else read
        self._summary.warnings += kernels.warnings if kernels else []
        self._summary.confined = all(each.confined for each in (suites, kernels) if each)

    def _read(self, hand_in: HandIn, by_suites: MarkedNotebook | str | None = None) -> Marked:
        if isinstance(by_suites, str):
            return Marked(hand_in, failure=by_suites)
        notebooks = [by_suites] if by_suites else []
        if ordinary := [master for master in self._wanted if not master.suite_tests]:
            notebooks += find_notebooks(self.assignment, self.masters, ordinary, hand_in)
        notebooks.sort(key=lambda notebook: notebook.master.file)
        return Marked(hand_in, notebooks, *self.assignment.own_files(hand_in))

    def _store(self, finished: Iterable[Marked], progress: ProgressBar) -> None:
        batch: list[Marked] = []
        saved_at = time.monotonic()
        for marked in finished:
            if marked.failure:
                self._summary.failed[marked.hand_in.student] = marked.failure
            else:
                for notebook in marked.notebooks:
                    score_answers(notebook)
                    notebook.settle_doubts(marked.left_out)
                self._folders.draft(marked)
                batch.append(marked)
            if time.monotonic() - saved_at > SECONDS_BETWEEN_SAVES:
                self._save(batch)
                batch, saved_at = [], time.monotonic()
            progress.advance()
        self._save(batch)

    def _save(self, batch: list[Marked]) -> None:
        # The gradebook comes first. Without its folder, a submission just counts as not graded.
        self._summary.changes += self.book.save(batch)
        for marked in batch:
            self._folders.publish(marked.hand_in.student)
        for marked in batch:
            student, notebooks = marked.hand_in.student, marked.notebooks
            self._summary.marked += not any(each.unreadable for each in notebooks)
            self._summary.notes += [(student, n) for each in notebooks for n in each.details.notes]
            self._touched.add(student)
            if self._converter.post_convert_hook:
                self._point_hooks_at(student)
                self._converter.run_post_convert_hook()

    def _take_stock(self, students: list[str]) -> None:
        assignment, summary, stored = self.assignment, self._summary, self.book.rows()
        present = {student: stored[student] for student in students if student in stored}
        summary.changes += self.book.update_penalties(list(present.values()))
        summary.points = sum(sum(master.points.values()) for master in self.masters)
        touched = self._touched | {change.student for change in summary.changes}
        summary.stale_feedback = any(assignment.folder("feedback", s).exists() for s in touched)
        for student, student_rows in present.items():
            notebooks = student_rows.values()
            if reasons := [rows.unreadable for rows in notebooks if rows.unreadable]:
                summary.unreadable[student] = " ".join(dict.fromkeys(reasons))
                continue
            penalty = sum(rows.notebook.late_submission_penalty or 0 for rows in notebooks)
            summary.scores.append(max(0.0, sum(rows.total for rows in notebooks) - penalty))
            summary.penalized += penalty > 0
            summary.awaiting += any(rows.awaits_review for rows in notebooks)
            flagged = (rows for rows in notebooks if rows.notebook.flagged)
            summary.flags += [(student, flag) for rows in flagged for flag in rows.details.flags]
        if assignment.course and has_own_numbers(assignment.course.quizzes.values()):
            summary.shared_numbers = find_shared(
                (student, [item for rows in notebooks.values() for item in rows.details.items])
                for student, notebooks in present.items()
            )
        self.book.commit()
        if summary.exit_code:
            summary.export_advice = guard_export(self._converter.config, assignment.root)


@contextmanager
def open_autograding(assignment: Assignment) -> Iterator[Autograding]:
    coursedir = assignment.coursedir
    with ExitStack() as stack:
        try:
            lock = assignment.root / f".autograding-{assignment.name}.lock"
            stack.enter_context(FileLock(lock, timeout=0, mode=0o664))
        except Timeout:
            raise UsageError(f"{assignment.name} is being autograded already: wait.") from None
        try:
            gradebook = stack.enter_context(Gradebook(coursedir.db_url, coursedir.course_id))
            masters = read_masters(gradebook, assignment)
            digest = _digest(assignment, masters)
            book = Book(gradebook, assignment, masters, digest)
            folders = stack.enter_context(Folders(assignment, masters, digest))
            yield Autograding(assignment, masters, book, folders)
        except SQLAlchemyError as error:
            raise GraderError(
                f"the gradebook can't be used: {getattr(error, 'orig', error)}. "
                "What was saved is whole, and the next run does the rest."
            ) from None


def _digest(assignment: Assignment, masters: Sequence[Master]) -> str:
    """Changes with anything on the instructor's side that can change a mark or a message."""
    parts: list[Any] = [__version__]
    if assignment.course:
        released = [master.released for master in masters if master.suite_tests]
        parts += [assignment.course.hash, assignment.seed, *released]
    if any(master.needs_kernel for master in masters):
        config = assignment.converter.config
        sections = ("ExecutePreprocessor", "Execute", "IgnorePattern", "LimitOutput")
        parts += [{k: v for k, v in config[name].items() if not callable(v)} for name in sections]
        parts += [assignment.settings.model_dump(exclude={"assignments", "unconfined"})]
        parts += [(c["source"], c["metadata"].get("nbgrader")) for m in masters for c in m.cells]
        for name, path in assignment.overwriting_files.items():
            with path.open("rb") as file:
                parts += [name, hashlib.file_digest(file, "sha256").hexdigest()]
    return hashlib.sha256(ascii(tuple(parts)).encode()).hexdigest()
