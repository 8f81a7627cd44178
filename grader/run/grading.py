"""One `grader run`, from its request to its exit code.

Marking one submission must start quickly, so what only a class needs is imported on use.
"""

import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING

from grader.course import Course, load_course
from grader.errors import UsageError
from grader.lms.cohort import Cohort, Entry, named_cohort
from grader.marking.runs import Run, fresh_seed
from grader.reports.terminal import Line, Show
from grader.results import SubmissionResult
from grader.run.outputs import check_outputs, write_reports
from grader.run.presenting import Presenter
from grader.run.request import Request
from grader.sandbox.settings import Confinement

if TYPE_CHECKING:
    from grader.lms.gradebook import Gradebook
    from grader.run.regrade import EarlierMarks


def grade(request: Request, show: Show) -> int:
    request.check()
    course = load_course(request.course)
    check_outputs(request.outputs, [*request.marked, *filter(None, [request.roster])])
    mark = _mark_one if request.is_single else _mark_many
    with ExitStack() as stack:
        cohort = stack.enter_context(_cohort(request, course))
        earlier = _earlier_marks(request, course)
        gradebook = _gradebook(request, course, cohort)
        run = _run(request, course, earlier.seed if earlier else request.seed)
        results = stack.enter_context(mark(request, run, cohort.entries))
        report = replace(run.report(()), submissions=results, unmatched=cohort.unmatched)
        if earlier:
            items = [item.id for item in run.items]
            changes = earlier.changes(results, items, whole_class=bool(request.download))
            report = replace(report, changes=tuple(changes))
        presenter = Presenter(request, course, report)
        write_reports(report, run, request.outputs, presenter.for_ci)
        remarks: list[Line] = []
        if gradebook and request.outputs.grades:
            remarks = gradebook.write(results, request.outputs.grades)
        presenter.present(show, remarks)
        return presenter.exit_code()


def _earlier_marks(request: Request, course: Course) -> "EarlierMarks | None":
    if not request.regrade:
        return None
    from grader.run.regrade import EarlierMarks

    earlier = EarlierMarks(request.regrade, course)
    if request.seed not in (None, earlier.seed):
        raise UsageError(f"--regrade reuses the seed {earlier.seed}: leave out --seed.")
    return earlier


def _gradebook(request: Request, course: Course, cohort: Cohort) -> "Gradebook | None":
    if not request.roster:
        return None
    from grader.lms.gradebook import Gradebook
    from grader.lms.roster import Roster

    return Gradebook(Roster(request.roster, course, request.column), cohort.entries)


def _run(request: Request, course: Course, seed: int | None) -> Run:
    confinement = Confinement.IF_POSSIBLE if request.unconfined else Confinement.REQUIRED
    settings = (course, request.only, fresh_seed() if seed is None else seed, confinement)
    if not request.cluster:
        return Run(*settings)
    try:
        from grader.run.cluster import ClusterRun
    except ImportError as error:
        raise UsageError(
            f"--cluster needs Dask ({error}). Install grader with its `cluster` extra."
        ) from None
    return ClusterRun(request.cluster, *settings)


def _cohort(request: Request, course: Course) -> AbstractContextManager[Cohort]:
    if not request.download:
        return nullcontext(named_cohort(request.marked))
    from grader.lms.downloads import open_download

    own = [course.root, request.roster, request.regrade, *request.outputs.wanted().values()]
    return open_download(request.download, course, list(filter(None, own)))


@contextmanager
def _mark_one(
    request: Request, run: Run, entries: Sequence[Entry]
) -> Iterator[Sequence[SubmissionResult]]:
    submissions = (entry.read(run.course, entry.id) for entry in entries)
    yield [result for _, result in run.mark_all(submissions, 1)]


@contextmanager
def _mark_many(
    request: Request, run: Run, entries: Sequence[Entry]
) -> Iterator[Sequence[SubmissionResult]]:
    """The run counts as unfinished until the block ends, with its reports written."""
    from grader.run.journal import open_journal
    from grader.run.resuming import mark_entries

    paths = [path.resolve() for path in (run.course.root, *request.marked)]
    fixed_seed = run.seed if request.regrade else request.seed
    command = (paths, [item.id for item in run.items], fixed_seed, request.unconfined)
    with open_journal(command, request.marked, run.seed) as journal:
        run.seed = journal.seed
        try:
            yield mark_entries(run, entries, request.jobs, journal)
        except KeyboardInterrupt:
            if journal.path:
                print("Stopped. The same command goes on from here.", file=sys.stderr)
            raise
