"""Tries a draft against its solution, in a course of its own, to find how it can be marked."""

import re
import shutil
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath

from grader.authoring.importing import lessons
from grader.authoring.importing.drafts import Draft, Files, write_course
from grader.authoring.importing.patches import unseen_apart
from grader.authoring.importing.sources import parse
from grader.authoring.proofs import SOLUTION_SEEDS, seeds_that_matter
from grader.course import load_course
from grader.encoding import decode
from grader.errors import CourseError
from grader.marking.checks import CURRENT_FOLDER, NO_CASES, LeftOut
from grader.marking.launching import start_sandbox
from grader.marking.marker import Marker
from grader.marking.rubric import Rubric
from grader.marking.trials import ReferenceFails
from grader.remote.connection import MAX_REQUESTS
from grader.remote.proxies import NEEDS_INSIDE
from grader.sandbox.limits import Limits
from grader.sandbox.parent.launch import Launcher
from grader.sandbox.settings import Confinement
from grader.submissions import Submission
from grader.text import counted, listed, shortened

# Whether inside, and how many times the usual time limits, from the most wanted way to the least.
_WAYS = ((False, 1), (False, 4), (True, 1), (False, 16), (True, 4), (True, 16))
_HEADROOM = 2
"""A solution must pass in half the time that learners get."""
_MOST_MEMORY_MIB = 8192
_MOST_EVALUATIONS = MAX_REQUESTS // 8
"""A right answer may call a test's function several times as often as the solution does."""
_WRITTEN = re.compile(r"replaced or removed (.*), which the course provides")
_SLOW = re.compile(r"Your code (was still \w+|used all \S+ s)")
_LARGE = re.compile(r"Your code .*\bmemory\b|MemoryError")
_SKIPPED = re.compile(r"\b(Skipped|SkipTest|XFailed)\b")
_NOTHING = "def __getattr__(name):\n    raise AttributeError(name)\n"


class Trier:
    """One worker's. It keeps its sandboxes warm from one draft to the next."""

    def __init__(self, folder: Path, drafts: Sequence[Draft]) -> None:
        self._folder, self._drafts = folder, drafts
        self._launchers: dict[object, Launcher] = {}

    def close(self) -> None:
        while self._launchers:
            self._launchers.popitem()[1].close()

    def settle(self, draft: Draft) -> Draft | str:
        """The draft with the settings under which its solution passes, or why there are none."""
        problems = {False: unseen} if (unseen := self._unseen(draft)) else {}
        apart: CourseError | None = None
        is_slow = {False: False, True: False}
        for inside, factor in _WAYS:
            if inside in problems and not is_slow[inside]:
                continue
            limits = _stretched(draft.limits, factor)
            way = replace(draft, inside=problems[False] if inside else "", limits=limits)
            try:
                return self._fit(way)
            except CourseError as error:
                problems[inside] = self._reason(error, inside)
                if inside and apart and _failures(apart).keys() == _failures(error).keys():
                    problems[inside] = self._reason(apart, inside)  # which tells it better
                apart = apart if inside else error
                is_slow[inside] = bool(_SLOW.search(str(error)))
        return "\n".join([problems[True], *draft.notes])

    def _unseen(self, draft: Draft) -> str:
        suite = {n: text for n, text in (draft.tests | draft.hidden).items() if n.endswith(".py")}
        paths = [PurePosixPath(name).with_suffix("").parts for name in suite]
        reached = {".".join(parts[n:]) for parts in paths for n in range(len(parts))}
        for each in (draft, *self._needed(draft)):
            reached |= {each.module, each.module.rpartition(".")[2]}
        solution = parse(draft.solution, draft.origin)
        for name, content in suite.items():
            for what in unseen_apart(parse(decode(content), name), solution, reached):
                return f"its tests patch or watch their own process: {name}, {what}"
        return ""

    def _fit(self, draft: Draft) -> Draft:
        """Skips what pytest would skip, and gives the solution the files and memory it lacks."""
        bare = draft
        while True:
            try:
                return self._with_examples(self._trimmed(self._prove(draft), bare))
            except LeftOut as error:
                if error.reasons.keys() <= draft.skip.keys():
                    raise
                if NO_CASES in error.reasons.values() and (mended := self._mended(draft, error)):
                    draft = mended  # they may be made from a listing of its data files
                    continue
                reasons = {name: _plainly(why) for name, why in error.reasons.items()}
                draft = replace(draft, skip=draft.skip | reasons)
            except CourseError as error:
                if not (mended := self._mended(draft, error)):
                    raise
                draft = mended

    def _mended(self, draft: Draft, error: CourseError) -> Draft | None:
        failures = _failures(error)
        told = "\n".join(failures.values()) or str(error)
        if skips := {
            name: "it skips itself" for name in failures if _SKIPPED.search(failures[name])
        }:
            return replace(draft, skip=draft.skip | skips)
        if _LARGE.search(told) and (memory := 4 * draft.limits.memory_mib) <= _MOST_MEMORY_MIB:
            return replace(draft, limits=replace(draft.limits, memory_mib=memory))
        if (NEEDS_INSIDE in told and not draft.inside) or _SLOW.search(told):
            return None
        if outputs := set(_WRITTEN.findall(told)) & draft.provided.keys():  # left from a run
            return replace(draft, provided=_without(draft.provided, outputs))
        spare = {k: v for each in (*self._needed(draft), draft) for k, v in each.on_demand.items()}
        if not spare or draft.has_data:
            return None
        return replace(draft, provided=spare | draft.provided, has_data=True)

    def _trimmed(self, draft: Draft, bare: Draft) -> Draft:
        """Learners get a data file only if it is not enough that the tests can read it."""
        added = sorted(draft.provided.keys() - bare.provided.keys())
        groups = defaultdict(list)
        for name in added:  # case1.in goes with case2.in
            groups[re.sub(r"\d+", "", name) if len(added) < 30 else Path(name).suffix].append(name)
        for group in groups.values():
            fewer = replace(draft, provided=_without(draft.provided, group))
            at_hand = {f"{CURRENT_FOLDER}/{name}": draft.provided[name] for name in group}
            for other in (fewer, replace(fewer, hidden=draft.hidden | at_hand)):
                with suppress(CourseError):
                    if (proved := self._prove(other)).checks == draft.checks:
                        draft = proved
                        break
        return draft

    def _prove(self, draft: Draft) -> Draft:
        name = draft.id
        with self._marker(draft) as marker:
            suite = marker.rubric.suite(name)
            seeds = seeds_that_matter(suite, SOLUTION_SEEDS)
            for seed in seeds:
                marker.prove(name, seed)
            if marker.trials.prove(suite, seeds[-1]).evaluations > _MOST_EVALUATIONS:
                raise CourseError(f"The suite's functions are called very often, {NEEDS_INSIDE}.")
            empty = Submission("empty", marker.course.modules_with(name, _NOTHING))
            if not marker.attempt(empty, name, seeds[-1], hasty=True).failures:
                raise CourseError("its tests pass with no code at all, so they would mark nothing")
            asked = marker.course.names[name]
        # An example that passes by chance would fail right code.
        lesson = lessons.with_examples(draft.lesson, asked if len(seeds) == 1 else ())
        points = suite.stated_points or draft.points
        return replace(draft, lesson=lesson, points=points, checks=len(suite.checks))

    def _with_examples(self, draft: Draft) -> Draft:
        """Only those that the solution passes stay visible examples."""
        while "```pycon" in draft.lesson:
            with self._marker(draft) as marker:
                solution = Submission("solution", marker.course.solution_modules)
                checks = marker.mark_examples(solution, draft.id, 0).checks
            failed = [number for number, check in enumerate(checks) if not check.passed]
            if (lesson := lessons.without_examples(draft.lesson, failed)) == draft.lesson:
                break
            draft = replace(draft, lesson=lesson)
        return draft

    def _needed(self, draft: Draft) -> list[Draft]:
        found = [draft]
        for each in found:
            known = {other.origin for other in found}
            found += [d for d in self._drafts if d.origin in each.needs and d.origin not in known]
        return found[1:]

    @contextmanager
    def _marker(self, draft: Draft) -> Iterator[Marker]:
        shutil.rmtree(self._folder, ignore_errors=True)
        write_course(self._folder, "trial", "Trial", [*self._needed(draft), draft])
        course = load_course(self._folder)
        course.limits = _stretched(course.limits, 1 / _HEADROOM)
        key = (*course.manifest.packages,), bool(draft.inside), course.limits.memory_mib
        if key not in self._launchers:
            if len(self._launchers) > 2:  # each holds its packages in memory
                self.close()
            launcher = self._launchers[key] = start_sandbox(course, Confinement.IF_POSSIBLE)
            # So that a file which the solution writes is named, and known to be no input.
            launcher.folder = partial(launcher.folder, protected=False)  # type: ignore[method-assign]
        marker = Marker(Rubric(course, [draft.id]), self._launchers[key])
        try:
            yield marker
        finally:
            marker.trials.close()

    def _reason(self, error: CourseError, inside: bool) -> str:
        told = str(error)
        if isinstance(error, ReferenceFails) and error.failures:
            name, how = next(iter(error.failures.items()))
            if inside:
                some = f"{counted(len(error.failures), 'test')} ({listed(error.failures)})"
                told = f"its solution fails {some}. Mend that, or mark the test skip.\n"
                told += how
            elif found := re.search(rf"The suite(.*), {re.escape(NEEDS_INSIDE)}", told):
                told = f"its tests need the learner's process: the suite{found[1]}"
            elif _SLOW.search(told):
                told = "it is too slow apart"
            else:
                told = (
                    f"its solution passes only there: apart, {name} ends in {how.splitlines()[-1]}"
                )
        return shortened(
            re.sub(rf"{re.escape(str(self._folder))}/|/[^ ']*/grader-\w+/\d+/", "", told), 600
        )


def _stretched(limits: Limits, factor: float) -> Limits:
    times = {key: value * factor for key, value in vars(limits).items() if key.endswith("_seconds")}
    return replace(limits, **times)


def _failures(error: CourseError) -> dict[str, str]:
    return error.failures if isinstance(error, ReferenceFails) else {}


def _plainly(reason: str) -> str:
    return reason.replace("a check can't be marked", "it is marked")


def _without(files: Files, names: Collection[str]) -> Files:
    return {name: content for name, content in files.items() if name not in names}
