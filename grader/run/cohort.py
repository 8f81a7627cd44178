"""Finds who is to be marked, and marks them: here or on a cluster, at once or through a journal."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING

from grader.api import WarmMarker
from grader.course import Course
from grader.lms.handins import Cohort
from grader.lms.named import named_cohort
from grader.marking.runs import fresh_seed
from grader.reports.shared_numbers import with_shared_numbers
from grader.results import Report
from grader.run.request import Request

if TYPE_CHECKING:
    from grader.lms.roster import Roster


def open_cohort(
    request: Request, course: Course, roster: "Roster | None"
) -> AbstractContextManager[Cohort]:
    if not request.download:
        return nullcontext(named_cohort(request.marked, course))
    from grader.lms.downloads import open_download
    from grader.lms.service import Clues

    own = [course.root, request.roster, request.regrade, *request.outputs.wanted().values()]
    clues = Clues(course, request.layout, roster.has) if roster else Clues(course, request.layout)
    return open_download(request.download, clues, list(filter(None, own)), request.attempts)


def choose_marker(request: Request, course: Course) -> WarmMarker:
    if not request.cluster:
        return WarmMarker(course, request.only, unconfined=request.unconfined)
    from grader.run.cluster import ClusterMarker

    return ClusterMarker(request.cluster, course, request.only, unconfined=request.unconfined)


@contextmanager
def marked(
    request: Request, marker: WarmMarker, cohort: Cohort, seed: int | None
) -> Iterator[Report]:
    """A class counts as unfinished until the block ends, with its reports written."""
    if request.is_single:
        yield marker.mark_cohort(cohort, seed, request.jobs)
        return
    from grader.run.resuming import mark_through, open_journal

    paths = [path.resolve() for path in (marker.course.root, *request.marked)]
    command = (paths, [item.id for item in marker.items], seed, request.unconfined)
    with open_journal(command, request.marked, fresh_seed() if seed is None else seed) as journal:
        results = mark_through(journal, marker, cohort.handins, request.jobs)
        report = marker.report(journal.seed, ())
        report = replace(report, submissions=results, unmatched=cohort.unmatched)
        yield with_shared_numbers(report, marker.items)
