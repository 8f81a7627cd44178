"""Runs a course's suites under plain pytest, for debugging: in one process, and unconfined.

There, `learner` stands for the reference solution, or for `--grader-submission FOLDER`.
"""

import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from queue import SimpleQueue
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import pytest

from grader.remote.connection import Sandbox
from grader.remote.session import Program, Session
from grader.sandbox.child.dispatcher import Handler
from grader.sandbox.generators import seed_generators
from grader.sandbox.loader import Loader
from grader.sandbox.source import Chunk, Modules
from grader.suite.plugin import SUBJECT, Subject, derived_seed

if TYPE_CHECKING:
    from grader.course import Course


class LocalLauncher:
    """Runs the code in a thread of this process, by the same protocol."""

    def __init__(self, path: Path) -> None:
        self._path = path

    @contextmanager
    def folder(self, files: object) -> Iterator[Any]:
        yield SimpleNamespace(path=self._path, changed=list, reset=lambda files: None)

    def launch(self, folder: object) -> "_LocalProcess":
        return _LocalProcess()


class _LocalProcess:
    def __init__(self) -> None:
        requests, replies = self._requests, self._replies = (
            SimpleQueue[bytes](),
            SimpleQueue[bytes](),
        )
        self._handler = Handler(replies.put, requests.get)
        self.send, self.receive = requests.put, replies.get
        threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self) -> None:
        while request := self._requests.get():
            with warnings.catch_warnings():
                self._handler.handle(request)

    def watch(self, *meter: object) -> None:
        """Nothing is limited."""

    def last_words(self) -> None:
        return None

    def close(self) -> None:
        self._requests.put(b"")
        self._handler.close()


@contextmanager
def local_session(
    course: "Course", exercise: str, modules: Modules, path: Path
) -> Iterator[Session]:
    packages = tuple(course.manifest.packages)
    launcher: Any = LocalLauncher(path)
    with Sandbox(launcher, packages, {}) as sandbox:
        try:
            provided = course.provided_modules.keys()
            yield Session(
                Program(exercise, course.with_provided(modules), packages, 0, provided), sandbox
            )
        finally:
            sandbox.end_process()


def make_importable(suites: Path, submission: Path | None) -> None:
    """For the suites' helpers, the provided modules, and tests that import the work."""
    work = [submission / "exercises", submission] if submission else [suites.parent]
    folders = (suites, *work, suites.parents[1] / "exercises")
    sys.path += [path for folder in folders if (path := str(folder.resolve())) not in sys.path]


@pytest.fixture(scope="module", autouse=True)
def _grader_session(
    request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory
) -> Iterator[Any]:
    if request.path.parent.parts[-2:] != ("solutions", "suites"):
        yield None
        return
    # Imported late: the benchmarks' peers use this module, and would pay for pydantic.
    from grader.course import load_course
    from grader.encoding import decode

    course, name = load_course(request.path.parents[2]), request.path.stem.removeprefix("test_")
    modules: Modules = course.solution_modules
    if folder := request.config.getoption("grader_submission"):
        files = (*folder.glob("*.py"), *folder.glob("exercises/*.py"))
        modules = {file.stem: [Chunk(file.name, decode(file.read_bytes()))] for file in files}
    here = tmp_path_factory.mktemp(name)
    course.provide(here)
    ours = Loader(
        course.with_provided(course.solution_modules), course.manifest.packages, "_reference"
    )
    with chdir(here), local_session(course, name, modules, here) as session:
        yield session, lambda: ours.load(name)


@pytest.fixture(autouse=True)
def _grader_check(request: pytest.FixtureRequest, _grader_session: Any) -> None:
    if _grader_session:
        session, load_reference = _grader_session
        seed = request.config.getoption("grader_seed")
        own_seed = derived_seed(seed, "inputs", session.program.name, request.node.name)
        request.config.stash[SUBJECT] = Subject(session, load_reference, own_seed)
        seed_generators(own_seed)
        session.begin_check()
