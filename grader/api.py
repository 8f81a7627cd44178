"""The Python API, on which `grader run` is built. docs/api.md describes it."""

import os
import random
import sys
import threading
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

from grader.course import Course
from grader.course import load_course as read_course
from grader.errors import UsageError
from grader.lms.handins import AttemptPolicy, Cohort, Layout
from grader.lms.named import named_cohort
from grader.marking.runs import fresh_seed, open_marker, share_out, versions
from grader.reports.shared_numbers import with_shared_numbers
from grader.reports.withholding import without_right_answers
from grader.results import REPORT_FORMAT, Report, SubmissionResult, total_marks
from grader.sandbox.settings import Confinement
from grader.submissions import Submission

if TYPE_CHECKING:
    from grader.marking.marker import Marker

StrPath = str | os.PathLike[str]
_ONE_AT_A_TIME = threading.RLock()


def load_course(folder: StrPath | None = None) -> Course:
    """The course in this folder, or the bundled one."""
    return read_course(None if folder is None else Path(folder))


def mark(
    paths: StrPath | Iterable[StrPath],
    course: Course | StrPath | None = None,
    only: str | Iterable[str] = (),
    seed: int | None = None,
    jobs: int | None = None,
    *,
    unconfined: bool = False,
) -> Report:
    """Marks each folder, archive or file as one submission, as `grader run` does.

    Raises `UsageError` for a wrong argument or a machine that can't confine code, `CourseError`
    for a broken course, and `GraderError` if the grader itself fails. Nothing that a submission
    holds or does raises: one that can't be marked has the score None.
    """
    with closing(WarmMarker(course, only, unconfined=unconfined)) as marker:
        return marker.mark(paths, seed, jobs)


def mark_class(
    download: StrPath,
    course: Course | StrPath | None = None,
    only: str | Iterable[str] = (),
    seed: int | None = None,
    jobs: int | None = None,
    *,
    layout: Layout | None = None,
    attempts: AttemptPolicy | None = None,
    unconfined: bool = False,
) -> Report:
    """Marks a folder of submissions or an LMS's download, as `grader run --class` does."""
    with closing(WarmMarker(course, only, unconfined=unconfined)) as marker:
        return marker.mark_class(download, seed, jobs, layout=layout, attempts=attempts)


class WarmMarker:
    """Marks again and again, and loads the suites and starts the sandbox only once."""

    def __init__(
        self,
        course: Course | StrPath | None = None,
        only: str | Iterable[str] = (),
        *,
        unconfined: bool = False,
    ) -> None:
        self.course = course if isinstance(course, Course) else load_course(course)
        self.course.require_solutions()
        self.only = (only,) if isinstance(only, str) else tuple(only)
        self.items = self.course.select(self.only)
        self._confinement = Confinement.IF_POSSIBLE if unconfined else Confinement.REQUIRED
        self._marker: Marker | None = None
        self._is_closed = False

    def __enter__(self) -> Self:
        self._warm()
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        with _ONE_AT_A_TIME:
            marker, self._marker, self._is_closed = self._marker, None, True
            if marker:
                marker.close()

    def mark(
        self, paths: StrPath | Iterable[StrPath], seed: int | None = None, jobs: int | None = None
    ) -> Report:
        """As `grader.mark`. The submissions are read afresh each time."""
        listed = [paths] if isinstance(paths, str | os.PathLike) else paths
        cohort = named_cohort([Path(path) for path in listed], self.course)
        return _as_in_json(self.mark_cohort(cohort, seed, jobs))

    def mark_class(
        self,
        download: StrPath,
        seed: int | None = None,
        jobs: int | None = None,
        *,
        layout: Layout | None = None,
        attempts: AttemptPolicy | None = None,
    ) -> Report:
        """As `grader.mark_class`."""
        from grader.lms.downloads import open_download  # one submission starts without it
        from grader.lms.service import Clues

        with open_download(Path(download), Clues(self.course, layout), (), attempts) as cohort:
            return _as_in_json(self.mark_cohort(cohort, seed, jobs))

    # What follows is for `grader run`, which also resumes and uses clusters.

    def mark_cohort(self, cohort: Cohort, seed: int | None, jobs: int | None) -> Report:
        if jobs is not None and not (isinstance(jobs, int) and jobs >= 1):
            raise UsageError(f"jobs must be a whole number from 1 up, not {jobs!r}.")
        if not isinstance(seed, int | None):
            raise UsageError(f"seed must be an int, not {seed!r}.")
        seed, handins = fresh_seed() if seed is None else seed, cohort.handins
        submissions = (handin.read() for handin in handins)
        with (
            _globals_kept(),
            closing(self.mark_each(submissions, len(handins), seed, jobs)) as each,
        ):
            results = dict(each)
            complete = [handin.complete(results[n]) for n, handin in enumerate(handins)]
            report = replace(self.report(seed, complete), unmatched=cohort.unmatched)
            return with_shared_numbers(report, self.items)

    def mark_each(
        self, submissions: Iterable[Submission], count: int, seed: int, jobs: int | None
    ) -> Generator[tuple[int, SubmissionResult], None, None]:
        """Each submission's position and result, as they finish. `count` is how many will come."""

        def perform(marker: "Marker", submission: Submission) -> SubmissionResult:
            return marker.mark(submission, seed)

        pools = sys.modules.get("multiprocessing")
        if pools and pools.current_process().daemon:  # another pool's worker may have none itself
            count = 1
        yield from share_out(self._warm(), perform, submissions, count, self.lost, jobs)

    def sandbox(self) -> str | None:
        """How code is confined here, or None if it is not."""
        return self._warm().wait_for_sandbox()

    def report(self, seed: int, results: Iterable[SubmissionResult]) -> Report:
        method = self.sandbox()
        head = REPORT_FORMAT, self.course.id, self.course.hash, seed, bool(method), versions()
        return Report(*head, tuple(results), confinement=method)

    def lost(self, submission: Submission) -> SubmissionResult:
        reason = "The grader failed, and gave no mark: its worker died on every try."
        most = total_marks(item.points for item in self.items)
        return SubmissionResult(submission.id, "grader_error", None, most, (), reason)

    def _warm(self) -> "Marker":
        if self._is_closed:
            raise UsageError("This marker is closed.")
        if not self._marker:
            self.course.hash  # noqa: B018  # now, before anyone can edit what is about to be loaded
            with _globals_kept(), ExitStack() as stack:
                marker = stack.enter_context(open_marker(self.course, self.only, self._confinement))
                marker.rubric.read_all()
                marker.wait_for_sandbox()
                stack.pop_all()
            self._marker = marker
        return self._marker


def _as_in_json(report: Report) -> Report:
    return replace(report, submissions=tuple(map(without_right_answers, report.submissions)))


@contextmanager
def _globals_kept() -> Iterator[None]:
    """Checks seed the global generators; and the caller's NumPy settings must change no mark."""
    with _ONE_AT_A_TIME, ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        if np := sys.modules.get("numpy"):
            stack.callback(np.random.set_state, np.random.get_state(legacy=False))
            stack.enter_context(np.errstate(all="warn", under="ignore"))
            stack.enter_context(np.printoptions(**_PRINT_DEFAULTS))
        else:
            stack.callback(_reseed_numpy)
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_rng_state, torch.get_rng_state())
        yield


_PRINT_DEFAULTS = {
    "precision": 8, "threshold": 1000, "edgeitems": 3, "linewidth": 75, "suppress": False,
    "floatmode": "maxprec", "sign": "-", "legacy": False,
}  # fmt: skip


def _reseed_numpy() -> None:
    if generator := sys.modules.get("numpy.random"):
        generator.seed()
