"""The pytest plugin that gives a suite its fixtures."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from types import ModuleType

import numpy as np
import pytest

from grader.remote.session import Session
from grader.suite.calling import ModuleStandIn
from grader.suite.scripts import Finished, run_script

QUICK_FIXTURES = {"learner", "reference", "rng", "script"}
"""Those that a `Subject` has as attributes."""


@dataclass(frozen=True)
class Subject:
    """What the running check is about."""

    session: Session
    load_reference: Callable[[], ModuleType]
    seed: int

    @property
    def learner(self) -> ModuleStandIn:
        return ModuleStandIn(self.session, self.load_reference)

    @property
    def reference(self) -> ModuleType:
        return self.load_reference()

    @property
    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    def script(self, *args: object, stdin: str = "") -> Finished:
        return run_script(self.session, self.session.program.name, args, stdin.encode())


SUBJECT = pytest.StashKey[Subject]()


@lru_cache(maxsize=4096)
def derived_seed(seed: int, *purpose: str) -> int:
    """A seed of its own for each purpose, from which the run's can't be worked out."""
    return int.from_bytes(hashlib.sha256(repr((seed, *purpose)).encode()).digest()[:8])


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "points(weight): a check's share of the exercise's points")


@pytest.fixture
def grader_subject(request: pytest.FixtureRequest) -> Subject:
    return request.config.stash[SUBJECT]


@pytest.fixture
def learner(grader_subject: Subject) -> ModuleStandIn:
    """The learner's module."""
    return grader_subject.learner


@pytest.fixture
def reference(grader_subject: Subject) -> ModuleType:
    """The reference solution's module."""
    return grader_subject.reference


@pytest.fixture
def rng(grader_subject: Subject) -> np.random.Generator:
    """A generator that depends on the run's seed and on this check alone."""
    return grader_subject.rng


@pytest.fixture
def script(grader_subject: Subject) -> Callable[..., Finished]:
    """Runs the learner's module as `python` would, with these arguments and `stdin`."""
    return grader_subject.script
