"""Finds the exercises, tries them on all cores, and puts the course in place whole."""

import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from grader.authoring.importing.drafts import (
    Draft,
    Found,
    files_of,
    give_ids,
    packages_of,
    raised_limits,
    title_from,
    write_course,
)
from grader.authoring.importing.exercism import exercise_folders, read_track
from grader.authoring.importing.folders import read_folder
from grader.authoring.importing.trying import Trier
from grader.authoring.new import course_id, refuse_unless_new
from grader.course.course import MANIFEST
from grader.errors import CourseError, GraderError, UsageError
from grader.marking.capacity import default_jobs
from grader.marking.pool import Setup, run_tasks
from grader.reports.progress import ProgressBar
from grader.reports.terminal import Line
from grader.sandbox.limits import Limits
from grader.text import counted, listed


class Imported(Found):
    def lines(self, folder: Path) -> Iterator[Line]:
        drafts = self.drafts
        for draft in drafts:
            where = f"inside, since {draft.inside}" if draft.inside else "apart"
            yield Line(f"✓ {draft.id} ({draft.origin}): {where}", "passed")
            yield from (Line(f"  {detail}") for detail in _details(draft))
        for name, reason in self.left_out.items():
            yield Line(f"✗ {name} is left out: " + reason.replace("\n", "\n    "), "failed")
        inside = sum(bool(draft.inside) for draft in drafts)
        counts = f"{len(drafts) - inside} apart, {inside} inside"
        if self.left_out:
            counts += f"; {len(self.left_out)} left out"
        yield Line("")
        yield Line(f"Made {counted(len(drafts), 'exercise')} in {folder}: {counts}.", "heading")
        if packages := packages_of(drafts):
            yield Line(f"Learners may import {listed(packages, 30)}.")
        yield from map(Line, self.notes)
        yield Line(f"Read {folder / 'exercises'}: it is all that learners get.")
        yield Line(f"Then run `grader course release KIT --course {folder}`.")


def _details(draft: Draft) -> Iterator[str]:
    yield from (f"skips {name}: {reason}" for name, reason in draft.skip.items())
    if draft.provided:
        yield f"provides {listed(draft.provided)}"
    if limits := raised_limits([draft]):
        raised = ", ".join(f"{key} = {value:g}" for key, value in limits.items())
        yield f"its solution needs more than the usual limits, so the course has {raised}"
    yield from draft.notes


def import_course(source: Path, folder: Path) -> Imported:
    if not source.is_dir():
        raise UsageError(f"{source} is not a folder. Name one that holds solutions and tests.")
    if (source / MANIFEST).is_file():
        raise UsageError(f"{source} is a course already. Use it as it is, with --course.")
    refuse_unless_new(folder)
    source = source.resolve()
    found = read_track(source) if exercise_folders(source) else read_folder(source)
    if not (found.drafts or found.left_out):
        raise UsageError(
            f"{source} has no tests: no test_*.py or *_test.py with a test in it, and no "
            "Exercism exercise. For notebooks, see `grader nbgrader --help`."
        )
    give_ids(found.drafts)
    drafts = _compatible(_tried(found), found.left_out)
    if not drafts:
        reasons = (f"{name}: {reason}" for name, reason in found.left_out.items())
        raise UsageError(
            "\n".join(["No exercise could be made, so nothing was written.", *reasons])
        )
    _put_in_place(folder, drafts)
    return Imported(drafts, found.left_out, found.notes)


def _tried(found: Found) -> list[Draft]:
    drafts = found.drafts
    with tempfile.TemporaryDirectory() as scratch, ProgressBar(len(drafts), "tried") as progress:

        @contextmanager
        def setup() -> Iterator[Callable[[Draft], Draft | str]]:
            def settle(draft: Draft) -> Draft | str:
                try:
                    return trier.settle(draft)
                except CourseError as error:
                    return str(error)
                except (UsageError, GraderError):
                    raise
                except Exception as error:  # ours, so no reason to leave an exercise out
                    raise GraderError(f"trying {draft.origin} failed: {error!r}") from error

            with closing(Trier(Path(scratch, str(os.getpid())).resolve(), drafts)) as trier:
                yield settle

        results: dict[int, Draft | str] = {}
        for position, result in _share_out(drafts, setup):
            results[position] = result
            progress.advance()
    outcomes = [(drafts[position], results[position]) for position in sorted(results)]
    found.left_out.update({str(d.origin): why for d, why in outcomes if isinstance(why, str)})
    return [result for _, result in outcomes if isinstance(result, Draft)]


def _share_out(
    drafts: Sequence[Draft], setup: Setup[Draft, Draft | str]
) -> Iterator[tuple[int, Draft | str]]:
    if hasattr(os, "fork"):
        jobs = default_jobs(Limits.memory_mib)
        yield from run_tasks(drafts, setup, jobs, lambda _: "its tests end the grader's process")
    else:
        with setup() as settle:
            yield from enumerate(map(settle, drafts))


def _compatible(drafts: list[Draft], left_out: dict[str, str]) -> list[Draft]:
    """A course has one exercises/ folder, so two files of one name there must be the same."""
    kept: list[Draft] = []
    written: dict[str, tuple[bytes, Draft]] = {}
    for draft in drafts:
        files = files_of(draft)
        if clashes := [
            path for path in files if written.get(path, (files[path],))[0] != files[path]
        ]:
            left_out[str(draft.origin)] = (
                f"it needs another {clashes[0]} than {written[clashes[0]][1].origin} does. "
                "Rename one of them, or import its folder as a course of its own."
            )
        else:
            written |= {path: (content, draft) for path, content in files.items()}
            kept.append(draft)
    while broken := [(d, need) for d in kept for need in d.needs if str(need) in left_out]:
        left_out |= {str(d.origin): f"it imports {need}, which is left out" for d, need in broken}
        kept = [draft for draft in kept if str(draft.origin) not in left_out]
    return kept


def _put_in_place(folder: Path, drafts: list[Draft]) -> None:
    """It is no course until its last folder has been renamed."""
    folder = folder.resolve()
    near = next(place for place in (folder, *folder.parents) if place.is_dir())
    with tempfile.TemporaryDirectory(prefix=".grader-import-", dir=near) as scratch:
        made = Path(scratch, "course")
        write_course(made, course_id(folder), title_from(folder.name), drafts)
        refuse_unless_new(folder)
        if near == folder:
            for part in ("solutions", "exercises"):
                (made / part).rename(folder / part)
        else:
            folder.parent.mkdir(parents=True, exist_ok=True)
            made.rename(folder)
