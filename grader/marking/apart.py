"""Runs a check in this process, on stand-ins for the learner's code."""

import unittest
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial, reduce
from types import ModuleType
from typing import Any

from grader.marking.asserts import NAMES
from grader.marking.checks import Check, Suite
from grader.marking.imports import Learner, Missing
from grader.marking.intercepts import REFUSED_BUILTINS
from grader.remote.errors import failure_of
from grader.remote.failure import Failure, Rerun
from grader.remote.session import Session
from grader.sandbox.generators import seed_generators
from grader.sandbox.pytest_driver import Address, run_case
from grader.suite.plugin import SUBJECT, Subject, derived_seed


def _subject(suite: Suite, session: Session, seed: int, check: Check) -> Subject:
    name = suite.exercise.id
    own_seed = derived_seed(seed, "inputs", name, check.name)
    subject = Subject(session, partial(suite.load_reference, name), own_seed)
    suite.driver.config.stash[SUBJECT] = subject
    return subject


def run_collected(suite: Suite, session: Session, seed: int, check: Check) -> None:
    """A suite that asks for `learner` is imported and collected once, for all submissions."""
    subject, item = _subject(suite, session, seed, check), suite.items[check.address]
    seed_generators(subject.seed)
    session.allow(check.seconds)
    if check.arguments is None:
        suite.driver.run(item)
    else:
        _run_quickly(item.module, check, subject)


def _run_quickly(module: ModuleType, check: Check, subject: Subject) -> None:
    owner: Any = reduce(getattr, check.address.classes, module)
    if isinstance(owner, type) and issubclass(owner, unittest.TestCase):
        run_case(owner(check.address.function))
    else:
        test = getattr(owner, check.address.function)
        test(**{name: getattr(subject, name) for name in check.arguments or ()})


class OrdinaryRunner:
    """An ordinary suite is imported anew for each process, so nothing in it outlasts a learner."""

    def __init__(self, suite: Suite, session: Session, seed: int, stack: ExitStack) -> None:
        self._suite, self._session, self._seed = suite, session, seed
        self._learner = Learner(session, suite.load_reference)
        self._finder = suite.finder.branch(self._learner.module)
        stack.enter_context(self._finder.installed())
        self._fixtures = stack.enter_context(ExitStack())
        self._is_imported = False
        self._problem: BaseException | None = None
        self._tests: dict[str, ModuleType] = {}
        self._items: dict[Address, Any] = {}
        self._missing: dict[str, Failure] = {}

    def run(self, check: Check) -> None:
        session, subject = self._session, _subject(self._suite, self._session, self._seed, check)
        if self._problem:
            raise self._problem
        if not self._is_imported or (session.loads and not session.is_connected):
            self._import()
        if session.ordinary:
            session.ordinary.surroundings.begin_check()
        session.allow(check.seconds)
        try:
            if not self._items:
                _run_quickly(self._tests[check.address.module], check, subject)
            elif check.address in self._items:
                self._suite.driver.run(self._items[check.address])
            else:
                raise Failure(
                    "This check is made from values of yours that are not as they should be."
                )
        except NameError as error:
            if not failure_of(error) and error.name in self._missing:
                session.transcript.last_call = None
                raise replace(self._missing[error.name]) from None
            raise

    def _import(self) -> None:
        suite = self._suite
        self._is_imported = False
        self._fixtures.close()
        self._finder.forget()
        self._learner.imported.clear()
        seed_generators(derived_seed(self._seed, "inputs", suite.exercise.id))
        suite.importer.names, self._learner.is_importing = NAMES | REFUSED_BUILTINS, True
        try:
            self._tests, conftests = suite.import_tests()
            for namespace in map(vars, (*self._tests.values(), *conftests)):
                for name in [n for n, value in namespace.items() if type(value) is Missing]:
                    self._missing[name] = namespace.pop(name).failure
            if any(check.arguments is None for check in suite.checks):
                self._fixtures.enter_context(self._own_fixtures())
                self._items = suite.collect(self._tests, conftests)
            self._is_imported = True
        except Rerun:
            raise
        except BaseException as error:
            self._problem = error
            raise
        finally:
            self._learner.is_importing = False

    @contextmanager
    def _own_fixtures(self) -> Iterator[None]:
        # A fixture's teardown may meet a process that is gone. Its checks are decided by then.
        unimportant = suppress(Exception, Failure, Rerun, BaseExceptionGroup)
        with unimportant, self._suite.driver.scratch_fixtures():
            yield
