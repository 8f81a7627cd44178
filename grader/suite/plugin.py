"""The pytest plugin that gives a suite its fixtures.

Under the grader, `learner` stands for code in another process. Under plain pytest it stands for
the reference solution, or for `--grader-submission FOLDER`, in this process and unconfined.
"""

import hashlib
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType

import numpy as np
import pytest

from grader.sandbox.child.dispatcher import seed_global_generators
from grader.sandbox.loader import Loader
from grader.sandbox.source import Chunk, Modules
from grader.suite.session import Program, Session
from grader.suite.standins import ModuleStandIn


@dataclass(frozen=True)
class Subject:
    """What the running check is about."""

    session: Session
    reference: ModuleType
    seed: int

    @property
    def learner(self) -> ModuleStandIn:
        return ModuleStandIn(self.session, self.reference)

    @property
    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)


SUBJECT = pytest.StashKey[Subject]()


def derived_seed(seed: int, *purpose: str) -> int:
    """A seed of its own for each purpose, from which the run's can't be worked out."""
    return int.from_bytes(hashlib.sha256(repr((seed, *purpose)).encode()).digest()[:8])


def exercise_of(item: pytest.Item) -> str:
    return item.path.stem.removeprefix("test_")


def prepare(item: pytest.Item, session: Session, reference: ModuleType, seed: int) -> None:
    own_seed = derived_seed(seed, "inputs", exercise_of(item), item.name)
    item.stash[SUBJECT] = Subject(session, reference, own_seed)
    seed_global_generators(own_seed)
    session.begin_check()


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "points(weight): a check's share of the exercise's points")


@pytest.fixture
def learner(request: pytest.FixtureRequest) -> ModuleStandIn:
    """The learner's module."""
    return _subject(request).learner


@pytest.fixture
def reference(request: pytest.FixtureRequest) -> ModuleType:
    """The reference solution's module."""
    return _subject(request).reference


@pytest.fixture
def rng(request: pytest.FixtureRequest) -> np.random.Generator:
    """A generator that depends on the run's seed and on this check alone."""
    return _subject(request).rng


def _subject(request: pytest.FixtureRequest) -> Subject:
    if SUBJECT not in request.node.stash:
        session, solution = request.getfixturevalue("_under_plain_pytest")
        prepare(request.node, session, solution, request.config.getoption("grader_seed", 0))
    return request.node.stash[SUBJECT]  # type: ignore[no-any-return]


@pytest.fixture(scope="module")
def _under_plain_pytest(request: pytest.FixtureRequest) -> Iterator[tuple[Session, ModuleType]]:
    name, solutions = exercise_of(request.node), request.path.parents[1]
    submission = request.config.getoption("grader_submission", None) or solutions
    manifest = (solutions.parent / "exercises" / "course.toml").read_text(encoding="utf-8-sig")
    packages = tomllib.loads(manifest).get("packages", [])
    reference = Loader(_read_modules(solutions), packages, "_reference").load(name)
    with Session(Program(name, _read_modules(submission), packages)) as session:
        yield session, reference


def _read_modules(folder: Path) -> Modules:
    return {
        file.stem: [Chunk(file.name, decode_source(file.read_bytes()))]
        for file in (*folder.glob("*.py"), *folder.glob("exercises/*.py"))
    }
