"""Hands a run to Dask distributed. Course and submissions travel with the tasks."""

import asyncio
import logging
from collections.abc import Generator, Iterable, Sequence
from concurrent.futures import CancelledError
from itertools import islice
from typing import Any

import distributed

from grader.course import Course
from grader.errors import GraderError, UsageError
from grader.marking.runs import Run
from grader.results import SubmissionResult
from grader.run.cluster_job import Job, end_on_worker, mark_on_worker
from grader.sandbox.settings import Confinement
from grader.submissions import Submission

_dask: Any = distributed  # it is only partly annotated
_WAIT_SECONDS = 60
_TASKS_PER_THREAD = 4


async def _knock(address: str) -> None:
    """A `Client` that fails to connect holds up Python's exit for a minute, so try first."""
    settings = _dask.Security().get_connection_args("client")
    await (await _dask.comm.connect(address, **settings)).close()


class ClusterRun(Run):
    def __init__(
        self, address: str, course: Course, only: Sequence[str], seed: int, confinement: Confinement
    ) -> None:
        super().__init__(course, only, seed, confinement)
        self._address = address

    def mark_all(
        self, submissions: Iterable[Submission], count: int, jobs: int | None = None
    ) -> Generator[tuple[int, SubmissionResult], None, None]:
        """`jobs` limits how many submissions are with the cluster at once."""
        job = Job.of(self)
        with self._connect() as client:
            try:
                yield from self._hand_to_cluster(client, job, enumerate(submissions), jobs)
                client.run(end_on_worker, job.name, on_error="ignore")
            except (CancelledError, OSError, RuntimeError) as error:
                raise GraderError(f"the cluster at {self._address} was lost: {error}") from None

    def _connect(self) -> Any:
        # It logs tracebacks for the failures that are put into words here.
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        try:
            asyncio.run(_knock(self._address))
            client = _dask.Client(self._address, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise UsageError(f"No Dask scheduler answers at {self._address}: {error}") from None
        try:
            client.wait_for_workers(1, timeout=_WAIT_SECONDS)
        except TimeoutError:
            client.close()
            raise UsageError(f"The scheduler at {self._address} has no workers.") from None
        return client

    def _hand_to_cluster(
        self, client: Any, job: Job, waiting: Iterable[tuple[int, Submission]], jobs: int | None
    ) -> Generator[tuple[int, SubmissionResult], None, None]:
        # A task, not scattered data, so that the scheduler can make it again when a worker dies.
        shared = client.submit(Job.copy, job, pure=False)
        running: dict[Any, tuple[int, Submission]] = {}
        finished = _dask.as_completed(loop=client.loop)
        everywhere_confined = True

        def hand_out() -> None:
            window = jobs or _TASKS_PER_THREAD * max(1, sum(client.nthreads().values()))
            for position, submission in islice(waiting, max(0, window - len(running))):
                future = client.submit(mark_on_worker, shared, submission, pure=False)
                running[future] = position, submission
                finished.add(future)

        hand_out()
        for future in finished:
            position, submission = running.pop(future)
            try:
                result, confined = future.result()
                self.confined = everywhere_confined = everywhere_confined and confined
            except _dask.KilledWorker:
                result = self.lost(submission)
            except ImportError as error:
                raise UsageError(
                    f"Install grader on every machine of the cluster: {error}"
                ) from None
            hand_out()
            yield position, result
