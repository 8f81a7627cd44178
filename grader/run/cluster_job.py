"""What runs on a Dask worker."""

import shutil
import tempfile
import weakref
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING
from uuid import uuid4

from distributed import get_worker

from grader.course import load_course
from grader.errors import UsageError
from grader.marking.runs import Run, open_marker, versions
from grader.results import SubmissionResult
from grader.sandbox.settings import Confinement
from grader.submissions import Submission

if TYPE_CHECKING:
    from grader.marking.marker import Marker


@dataclass(frozen=True, eq=False)
class Job:
    """A run, with its course's files. Dask drops it when the client goes, however that happens."""

    files: dict[str, bytes]
    root: str
    only: Sequence[str]
    seed: int
    confinement: Confinement
    versions: dict[str, str]
    name: str = field(default_factory=lambda: uuid4().hex)

    @classmethod
    def of(cls, run: Run) -> "Job":
        files, root = run.course.marking_files(), str(run.course.root)
        return cls(files, root, run.only, run.seed, run.confinement, versions())

    def copy(self) -> "Job":
        """Unlike the original, which Dask keeps as part of a task, the copy ends with the run."""
        return replace(self)


_folders = weakref.WeakKeyDictionary[Job, Path]()
_markers = weakref.WeakKeyDictionary[Job, "Marker"]()
_cleanups = weakref.WeakKeyDictionary[Job, ExitStack]()
_opening = Lock()


def mark_on_worker(job: Job, submission: Submission) -> tuple[SubmissionResult, bool]:
    """The result, and whether the code was confined."""
    try:
        with _opening:
            marker = _markers.get(job) or _open(job)
            confined = marker.wait_for_sandbox()
        return marker.mark(submission, job.seed), confined
    except UsageError as error:
        problem = str(error).replace(str(_folders.get(job, job.root)), job.root)
        raise UsageError(f"On the worker {get_worker().address}: {problem}") from None


def end_on_worker(name: str) -> None:
    """Clean up now. Otherwise that waits until the garbage collector finds the job."""
    for job in [job for job in _cleanups if job.name == name]:
        _cleanups.pop(job).close()


def _open(job: Job) -> "Marker":
    for name, version in versions().items():
        wanted = job.versions[name]
        parts = 2 if name == "python" else None  # its patch releases change no mark
        if version.split(".")[:parts] != wanted.split(".")[:parts]:
            raise UsageError(f"{name} is {version} there, but {wanted} here: install the same.")
    folder = _folders[job] = Path(tempfile.mkdtemp(dir=get_worker().local_directory)).resolve()
    cleanup = _cleanups[job] = ExitStack()
    weakref.finalize(job, cleanup.close)
    cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
    for name, content in job.files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    marker = _markers[job] = open_marker(load_course(folder), job.only, job.confinement)
    return cleanup.enter_context(marker)
