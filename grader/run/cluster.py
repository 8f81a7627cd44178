"""Runs tasks on a Dask cluster. The files that they need travel with them."""

import asyncio
import logging
import shutil
import subprocess
import sys
import tempfile
import weakref
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from concurrent.futures import CancelledError
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from pathlib import Path
from threading import Lock
from typing import Any, Self, TypeVar
from uuid import uuid4

from grader.api import WarmMarker
from grader.course import Course
from grader.errors import GraderError, UsageError
from grader.marking.runs import versions
from grader.results import Report, SubmissionResult
from grader.sandbox.settings import Confinement
from grader.submissions import Submission

Task = TypeVar("Task")
Result = TypeVar("Result")
Setup = Callable[[Path], AbstractContextManager[Callable[[Task], Result]]]
"""Runs once on each worker, given the folder of files, and gives the function that does a task."""

_WAIT_SECONDS = 60
_TASKS_PER_THREAD = 4
_REMOVE_AT_END_OF_INPUT = "import shutil, sys; sys.stdin.read(); shutil.rmtree(sys.argv[1], True)"


def run_on_cluster(
    address: str,
    files: Mapping[str, bytes],
    setup: Setup[Task, Result],
    tasks: Iterable[Task],
    lost: Callable[[Task], Result],
    jobs: int | None = None,
) -> Generator[tuple[int, Result], None, None]:
    """Each task's position and result, as they finish. `setup`, tasks and results are pickled.

    `lost` gives the result of a task whose worker died every time. `jobs` limits how many tasks
    are with the cluster at once.
    """
    job = _Job(dict(files), setup, versions())
    client = _connect(address)
    try:
        yield from _hand_out(client, job, enumerate(tasks), lost, jobs)
        client.run(_end_on_worker, job.name, on_error="ignore")
    except (UsageError, GraderError):
        raise
    except (Exception, CancelledError, asyncio.CancelledError) as error:
        # Dask raises whatever the lost connection happened to break.
        if client.status == "running" and not isinstance(error, CancelledError | OSError):
            raise
        raise GraderError(
            f"the scheduler at {address} was lost. Start it and its workers again, and run the "
            "same command"
        ) from None
    finally:
        with suppress(Exception):
            client.close(timeout=5)


class ClusterMarker(WarmMarker):
    """Marks on a cluster's workers. Nothing is run, or kept warm, on this machine."""

    def __init__(
        self, address: str, course: Course, only: Iterable[str] = (), *, unconfined: bool = False
    ) -> None:
        super().__init__(course, only, unconfined=unconfined)
        self._address = address
        self._sandboxes: set[str | None] = set()

    def __enter__(self) -> Self:
        return self

    def mark_each(
        self, submissions: Iterable[Submission], count: int, seed: int, jobs: int | None
    ) -> Generator[tuple[int, SubmissionResult], None, None]:
        def lost(submission: Submission) -> tuple[SubmissionResult, set[str | None]]:
            return self.lost(submission), set()

        unconfined = self._confinement is not Confinement.REQUIRED
        setup = partial(_marking, self.only, seed, unconfined=unconfined)
        files = self.course.marking_files()
        marked = run_on_cluster(self._address, files, setup, submissions, lost, jobs)
        for position, (result, sandboxes) in marked:
            self._sandboxes |= sandboxes
            yield position, result

    def sandbox(self) -> str | None:
        """The workers' methods, as far as they have marked. None if any has none."""
        methods = ", ".join(sorted(filter(None, self._sandboxes)))
        return None if None in self._sandboxes else methods or None

    def report(self, seed: int, results: Iterable[SubmissionResult]) -> Report:
        report = super().report(seed, results)  # if all was resumed, no worker has been heard from
        return replace(
            report, confined=report.confined or self._confinement is Confinement.REQUIRED
        )


def _dask() -> Any:
    try:
        import distributed
    except ImportError as error:
        raise UsageError(
            f"--cluster needs Dask ({error}). Install grader with its `cluster` extra."
        ) from None
    return distributed


async def _knock(address: str) -> None:
    """A `Client` that fails to connect holds up Python's exit for a minute, so try first."""
    settings = _dask().Security().get_connection_args("client")
    await (await _dask().comm.connect(address, **settings)).close()


def _connect(address: str) -> Any:
    dask = _dask()
    # They log tracebacks for the failures that are put into words here.
    for name in ("distributed", "distributed.client", "tornado.application", "asyncio"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        asyncio.run(_knock(address))
        client = dask.Client(address, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise UsageError(f"No Dask scheduler answers at {address}: {error}") from None
    try:
        client.wait_for_workers(1, timeout=_WAIT_SECONDS)
    except OSError:
        client.close()
        raise UsageError(f"The scheduler at {address} has no workers.") from None
    return client


def _hand_out(
    client: Any,
    job: "_Job",
    waiting: Iterator[tuple[int, Task]],
    lost: Callable[[Task], Result],
    jobs: int | None,
) -> Generator[tuple[int, Result], None, None]:
    # A task, not scattered data, so that the scheduler can make it again when a worker dies.
    shared = client.submit(_Job.copy, job, pure=False)
    running: dict[Any, tuple[int, Task]] = {}
    finished = _dask().as_completed(loop=client.loop)

    def fill() -> None:
        window = jobs or _TASKS_PER_THREAD * max(1, sum(client.nthreads().values()))
        for position, task in islice(waiting, max(0, window - len(running))):
            future = client.submit(_perform_on_worker, shared, task, pure=False)
            running[future] = position, task
            finished.add(future)

    fill()
    for future in finished:
        position, task = running.pop(future)
        try:
            result = future.result()
        except _dask().KilledWorker:
            result = lost(task)
        except ImportError as error:
            raise UsageError(f"Install grader on every machine of the cluster: {error}") from None
        yield position, result
        fill()


# What follows runs on the workers.


@dataclass(frozen=True, eq=False)
class _Job:
    """What all tasks share. Dask drops it when the client goes, however that happens."""

    files: dict[str, bytes]
    setup: Setup[Any, Any]
    versions: dict[str, str]
    name: str = field(default_factory=lambda: uuid4().hex)

    def copy(self) -> "_Job":
        """Unlike the original, which Dask keeps as part of a task, the copy ends with the run."""
        return replace(self)


@dataclass
class _Opened:
    folder: Path
    cleanup: ExitStack
    perform: Callable[[Any], Any] | None = None


_opened = weakref.WeakKeyDictionary[_Job, _Opened]()
_opening = Lock()


def _perform_on_worker(job: _Job, task: Any) -> Any:
    try:
        with _opening:
            perform = (job in _opened and _opened[job].perform) or _open(job)
        return perform(task)
    except UsageError as error:
        problem = str(error).replace(f"{_opened[job].folder}/", "") if job in _opened else error
        raise UsageError(f"On the worker {_dask().get_worker().address}: {problem}") from None


def _end_on_worker(name: str) -> None:
    """Clean up now. Otherwise that waits until the garbage collector finds the job."""
    for job in [job for job in _opened if job.name == name]:
        _opened.pop(job).cleanup.close()


def _open(job: _Job) -> Callable[[Any], Any]:
    for name, version in versions().items():
        wanted = job.versions.get(name, version)
        parts = 2 if name == "python" else None  # its patch releases change no mark
        if version.split(".")[:parts] != wanted.split(".")[:parts]:
            raise UsageError(f"{name} is {version} there, but {wanted} here: install the same.")
    with ExitStack() as cleanup:
        folder = cleanup.enter_context(_scratch_folder())
        opened = _opened[job] = _Opened(folder, cleanup)
        for name, content in job.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        opened.perform = cleanup.enter_context(job.setup(folder))
        opened.cleanup = cleanup.pop_all()
    weakref.finalize(job, opened.cleanup.close)
    return opened.perform


@contextmanager
def _scratch_folder() -> Iterator[Path]:
    """Another process removes it, so that the solutions go even if the worker is killed."""
    folder = Path(tempfile.mkdtemp(dir=_dask().get_worker().local_directory)).resolve()
    command = [sys.executable, "-I", "-S", "-c", _REMOVE_AT_END_OF_INPUT, str(folder)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as remover:
        try:
            yield folder
        finally:
            remover.kill()  # a process forked since may hold its input open
            shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _marking(
    only: tuple[str, ...], seed: int, folder: Path, *, unconfined: bool
) -> Iterator[Callable[[Submission], tuple[SubmissionResult, set[str | None]]]]:
    lock = Lock()
    with WarmMarker(folder, only, unconfined=unconfined) as marker:

        def perform(submission: Submission) -> tuple[SubmissionResult, set[str | None]]:
            with lock:
                return dict(marker.mark_each([submission], 1, seed, 1))[0], {marker.sandbox()}

        yield perform
