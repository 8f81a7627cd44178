"""Runs the checks of an exercise whose tests run inside the learner's process."""

import builtins
import re
import secrets
from dataclasses import replace
from itertools import chain
from pathlib import Path

from grader.marking.checks import Check, Suite
from grader.remote.errors import failure_of
from grader.remote.failure import Failure
from grader.remote.session import Session
from grader.sandbox.protocol import Frame
from grader.suite.plugin import derived_seed


class InsideRunner:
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
                exercise, names = suite.exercise, ((*suite.tests,), (*suite.conftests,))
                session.request("collect", exercise.id, exercise.module, *self._files(), *names)
                self._loads = session.loads
            seed = derived_seed(self._seed, "inputs", suite.exercise.id, check.name)
            session.allow(check.seconds)
            verdict = session.request("test", (*check.address,), seed, token)
        except BaseException as error:
            if not (failure := failure_of(error)):
                raise
            session.lost_by = None
            raise self._filtered(failure) if session.transcript.is_sealed else failure from None
        if type(verdict) is not str or verdict != token:
            raise Failure("The test did not run to its end.")

    def _files(self) -> tuple[tuple[object, ...], tuple[object, ...]]:
        """Its modules and its data, each with its path in the working folder."""
        suite = self._suite
        modules = []
        for name, (path, text) in suite.hidden_files.items():
            home = suite.folder if Path(path).is_relative_to(suite.folder) else suite.course.suites
            modules.append((name, Path(path).relative_to(home).as_posix(), text))
        data = (suite.data | suite.data_at_hand).items()
        unsent = ((n, path.read_bytes()) for n, path in data if n not in suite.course.provided)
        return (*modules,), (*unsent,)

    def _filtered(self, failure: Failure) -> Failure:
        """Only what we can check: a line of the learner's, and a class of theirs or Python's."""
        modules = self._session.program.modules.values()
        lines = {chunk.file: chunk.text.split("\n") for chunks in modules for chunk in chunks}
        frames = tuple(
            Frame(file, line, "", lines[file][line - 1].strip()[:200])
            for file, line, _, _ in failure.frames[-1:]
            if line <= len(lines.get(file, ()))
        )
        if not failure.raised:
            return replace(failure, frames=frames)
        own = set(re.findall(r"\bclass (\w+)", "\n".join(chain(*lines.values()))))
        known = (n for n in failure.raised.classes if n in own or _is_builtin_error(n))
        name = next(known, "an exception")
        if not frames:
            asserted = name in ("AssertionError", "BaseException")
            return Failure("The test's assertion failed." if asserted else f"The test met {name}.")
        unwritten = name == "NotImplementedError"
        return Failure(f"Your code raised {name}.", frames=frames, not_started=unwritten)


def _is_builtin_error(name: str) -> bool:
    return bool(re.search("Error|Exception|Exit|Stop|Warning", name)) and hasattr(builtins, name)
