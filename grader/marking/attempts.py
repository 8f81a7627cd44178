"""Runs an exercise's checks on one piece of code."""

import io
import os
import re
import secrets
import tempfile
import threading
import unittest
import warnings
from base64 import b64encode
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, chdir, contextmanager, redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from pathlib import Path
from types import ModuleType
from typing import Any

from grader.errors import UsageError
from grader.marking.asserts import NAMES, explain_assertion
from grader.marking.checks import Check, Suite
from grader.marking.imports import Finder, Learner, Missing
from grader.marking.intercepts import REFUSED_BUILTINS, intercepting
from grader.remote.errors import failure_of
from grader.remote.failure import Failure, Rerun
from grader.remote.precedent import Precedent, Site
from grader.remote.session import Ordinary, Session
from grader.remote.standins import remote_of
from grader.remote.surroundings import Surroundings
from grader.sandbox.generators import seed_generators
from grader.sandbox.limits import CannotConfine, Interference, MissingPackage
from grader.sandbox.protocol import Frame
from grader.sandbox.pytest_driver import Address, run_case
from grader.suite.describe import describe_call
from grader.suite.plugin import SUBJECT, Subject, derived_seed

# Checks seed the global generators and change the current folder, so a process runs one at a time.
ONE_AT_A_TIME = threading.RLock()
MAX_PICTURE_BYTES = 300_000
_PICTURED_FAILURES = 2

Outcomes = dict[Check, Failure | None]


class Cancelled(BaseException):
    """Raised from a marker's `interrupt` to abandon the work."""


_NOT_THE_LEARNERS = (
    KeyboardInterrupt,
    Cancelled,
    Interference,
    CannotConfine,
    MissingPackage,
    UsageError,
)


@dataclass
class Attempt:
    """What one piece of code made of an exercise's checks."""

    session: Session
    outcomes: Outcomes = field(default_factory=dict)
    pictures: dict[Check, tuple[str, ...]] = field(default_factory=dict)

    @property
    def failures(self) -> dict[Check, Failure]:
        return {check: failure for check, failure in self.outcomes.items() if failure}


@contextmanager
def in_folder(folder: Path) -> Iterator[None]:
    """What a suite or a reference prints or warns there is not for the learner's eyes."""
    elsewhere, tempfile.tempdir = tempfile.tempdir, str(folder)
    try:
        with (
            chdir(folder),
            warnings.catch_warnings(action="ignore"),
            redirect_stdout(io.StringIO()),
            redirect_stderr(io.StringIO()),
        ):
            yield
    finally:
        tempfile.tempdir = elsewhere


def attempt(session: Session, action: Callable[[], object]) -> Failure | None:
    """None only if the action ran to its end. A failure's `__cause__` is what the suite raised."""
    while True:
        session.begin_check()
        try:
            action()
        except Rerun:
            continue
        except _NOT_THE_LEARNERS:
            raise
        except BaseException as error:
            try:
                return _explain(error, session)
            except Rerun:
                continue
        return session.lost_by and _explain(session.lost_by, session)  # if the suite caught it


def _explain(error: BaseException, session: Session) -> Failure:
    transcript = session.transcript
    case, last_call = transcript.cases, transcript.last_call
    failure = failure_of(error) or transcript.crash or explain_assertion(error, transcript)
    if failure is not error:
        failure.__cause__ = error
    failure.call, failure.case = failure.call or last_call, case
    failure.shown_call = describe_call(failure.call) if failure.call else failure.shown_call
    if failure.raised and failure.frames and "NotImplementedError" in failure.raised.classes:
        own = session.program.modules[session.program.name]
        failure.not_started = failure.file in {chunk.file for chunk in own}
        unwritten = failure.frames[-1]
        failure.advice = f"{unwritten.function} in {unwritten.file} is not written yet."
    return failure


def run_suite(
    suite: Suite,
    session: Session,
    seed: int,
    *,
    reference: Precedent | None = None,
    shielded: Collection[Site] = (),
    only: Collection[Check] | None = None,
    hasty: bool = False,
) -> Attempt:
    """`hasty` stops at the first failure."""
    result = Attempt(session)
    draws = not suite.exercise.inside and "matplotlib" in " ".join(session.program.packages)
    with running(suite, session, seed, reference, shielded) as run:
        for check in suite.checks if only is None else only:
            failure = attempt(session, partial(run, check)) or _tampering(session)
            result.outcomes[check] = failure
            if hasty and failure:
                break
            if draws and session.is_connected:
                _take_pictures(result, check)
    return result


@contextmanager
def running(
    suite: Suite,
    session: Session,
    seed: int,
    reference: Precedent | None = None,
    shielded: Collection[Site] = (),
) -> Iterator[Callable[[Check], None]]:
    """Gives the function that runs one check, and raises what the check raises."""
    session.reads_files = suite.reads_files
    with in_folder(session.sandbox.folder.path), ExitStack() as stack:
        if suite.exercise.inside:
            yield _Inside(suite, session, seed).run
        elif suite.is_ordinary:
            stack.enter_context(intercepting(session, suite.exercises, str(suite.course.suites)))
            surroundings = Surroundings(shares_generators="seed" in suite.text)
            folder = f"{suite.course.suites}{os.sep}"
            session.ordinary = Ordinary(folder, surroundings, reference, shielded)
            yield _Imported(suite, session, seed, stack).run
        else:
            stack.enter_context(suite.finder.installed())
            yield partial(_run_collected, suite, session, seed)


def _subject(suite: Suite, session: Session, seed: int, check: Check) -> Subject:
    name = suite.exercise.id
    own_seed = derived_seed(seed, "inputs", name, check.name)
    subject = Subject(session, partial(suite.load_reference, name), own_seed)
    suite.driver.config.stash[SUBJECT] = subject
    return subject


def _run_collected(suite: Suite, session: Session, seed: int, check: Check) -> None:
    """A suite that asks for `learner` is imported and collected once, for all submissions."""
    subject, item = _subject(suite, session, seed, check), suite.items[check.address]
    seed_generators(subject.seed)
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


class _Imported:
    """An ordinary suite is imported anew for each process, so nothing in it outlasts a learner."""

    def __init__(self, suite: Suite, session: Session, seed: int, stack: ExitStack) -> None:
        self._suite, self._session, self._seed = suite, session, seed
        self._learner = Learner(session, suite.load_reference)
        self._finder = Finder(suite.importer, suite.exercises, self._learner.module)
        stack.enter_context(self._finder.installed())
        self._fixtures = stack.enter_context(ExitStack())
        self._loads = -1
        self._problem: BaseException | None = None
        self._tests: dict[str, ModuleType] = {}
        self._items: dict[Address, Any] = {}
        self._missing: dict[str, Failure] = {}

    def run(self, check: Check) -> None:
        session, subject = self._session, _subject(self._suite, self._session, self._seed, check)
        if self._problem:
            raise self._problem
        if self._loads < 0 or (session.loads and not session.is_connected):
            self._import()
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
        except (Rerun, *_NOT_THE_LEARNERS):
            raise
        except BaseException as error:
            self._problem = error
            raise
        finally:
            self._loads, self._learner.is_importing = self._session.loads, False

    @contextmanager
    def _own_fixtures(self) -> Iterator[None]:
        # A fixture's teardown may meet a process that is gone. Its checks are decided by then.
        unimportant = suppress(Exception, Failure, Rerun, BaseExceptionGroup)
        with unimportant, self._suite.driver.scratch_fixtures():
            yield


class _Inside:
    """The tests run in the learner's process, so all that it says may be a quotation of them."""

    def __init__(self, suite: Suite, session: Session, seed: int) -> None:
        self._suite, self._session, self._seed = suite, session, seed
        self._loads = 0

    def run(self, check: Check) -> None:
        suite, session = self._suite, self._session
        session.transcript.is_sealed = False
        session.module()  # before any test's text is sent
        session.transcript.is_sealed = not (suite.course.manifest.public or session.program.is_ours)
        token = secrets.token_hex(8)
        try:
            if self._loads != session.loads:
                files = tuple((name, file.text) for name, file in suite.hidden_files.items())
                names = (*suite.tests,), (*suite.conftests,)
                session.request("collect", suite.exercise.id, suite.exercise.module, files, *names)
                self._loads = session.loads
            seed = derived_seed(self._seed, "inputs", suite.exercise.id, check.name)
            verdict = session.request("test", (*check.address,), seed, token)
        except BaseException as error:
            if not (failure := failure_of(error)):
                raise
            session.lost_by = None
            raise self._filtered(failure) if session.transcript.is_sealed else failure from None
        if type(verdict) is not str or verdict != token:
            raise Failure("The test did not run to its end.")

    def _filtered(self, failure: Failure) -> Failure:
        """Only what we can check: a line of the learner's own, and a built-in exception's name."""
        modules = self._session.program.modules.values()
        lines = {chunk.file: chunk.text.split("\n") for chunks in modules for chunk in chunks}
        frames = tuple(
            Frame(file, line, "", lines[file][line - 1].strip()[:200])
            for file, line, _, _ in failure.frames[-1:]
            if line <= len(lines.get(file, ()))
        )
        if not failure.raised:
            return replace(failure, frames=frames)
        name = next((n for n in failure.raised.classes if _is_builtin_error(n)), "an exception")
        if not frames:
            asserted = name in ("AssertionError", "BaseException")
            return Failure("The test's assertion failed." if asserted else f"The test met {name}.")
        unwritten = name == "NotImplementedError"
        return Failure(f"Your code raised {name}.", frames=frames, not_started=unwritten)


def _is_builtin_error(name: str) -> bool:
    import builtins

    return bool(re.search("Error|Exception|Exit|Stop", name)) and hasattr(builtins, name)


def _tampering(session: Session) -> Failure | None:
    if not (changed := session.sandbox.folder.changed()):
        return None
    session.sandbox.tidy()
    return Failure(f"Your code replaced or removed {changed[0]}, which the course provides.")


def _take_pictures(result: Attempt, check: Check) -> None:
    """Of the first check that draws, and of the first few that fail."""
    session, failed = result.session, result.outcomes[check] is not None
    shown = sum(result.outcomes[other] is not None for other in result.pictures)
    wanted = shown < _PICTURED_FAILURES if failed else not result.pictures
    call = session.transcript.last_call
    given = call.result if call and remote_of(call.result) else None
    with suppress(Exception, Failure, Rerun):
        taken = session.request("pictures", wanted and not session.program.is_ours, given)
        if pictures := tuple(b64encode(png).decode() for png in taken[:2] if _is_picture(png)):
            result.pictures[check] = pictures


def _is_picture(png: object) -> bool:
    return type(png) is bytes and png.startswith(b"\x89PNG") and len(png) <= MAX_PICTURE_BYTES
