"""Turns the outcomes of an exercise's checks into its result."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from grader.course import Exercise
from grader.results import CheckResult, ItemResult, total_marks
from grader.sandbox.limits import MAX_PRINTED_BYTES
from grader.suite.failure import Failure
from grader.suite.session import Session
from grader.text import printable, shortened

MAX_MESSAGE = 4000
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+>")


class Outcome(NamedTuple):
    id: str
    title: str
    points: float
    failure: Failure | None


def exercise_result(
    exercise: Exercise, outcomes: Sequence[Outcome], session: Session
) -> ItemResult:
    failures = [outcome.failure for outcome in outcomes if outcome.failure]
    untouched = len(failures) == len(outcomes) and all(f.not_started for f in failures)
    return ItemResult(
        id=exercise.id,
        title=exercise.title,
        kind="exercise",
        status="not_started" if untouched else "failed" if failures else "passed",
        score=total_marks(outcome.points for outcome in outcomes if not outcome.failure),
        max_score=total_marks(outcome.points for outcome in outcomes),
        checks=tuple(map(_check_result, outcomes)),
        notes=tuple(map(_steady, session.notes)),
        output=_output(session.printed),
    )


def each_note_once(items: Sequence[ItemResult]) -> tuple[ItemResult, ...]:
    """A notebook's scratch cell is skipped for every exercise. Say so again only at a failure."""
    told: set[str] = set()
    kept = []
    for item in items:
        fresh = tuple(note for note in item.notes if note not in told)
        kept.append(item if item.status == "failed" else replace(item, notes=fresh))
        told.update(item.notes)
    return tuple(kept)


def _check_result(outcome: Outcome) -> CheckResult:
    failure, points = outcome.failure, round(outcome.points, 6)
    if failure is None:
        return CheckResult(outcome.id, outcome.title, True, points, points)
    return CheckResult(
        outcome.id,
        outcome.title,
        passed=False,
        score=0.0,
        max_score=points,
        message=_steady(shortened(str(failure), MAX_MESSAGE)),
        mistake=None if failure.not_started else printable(failure.advice) or None,
        file=failure.file,
        line=failure.line,
    )


def _steady(text: str) -> str:
    """Printable, and without the memory addresses that would make two runs' reports differ."""
    return _ADDRESS.sub(">", printable(text))


def _output(printed: str) -> str:
    kept = _steady(printed).encode()
    text = kept[:MAX_PRINTED_BYTES].decode(errors="ignore")
    cut = f"\n[only the first {MAX_PRINTED_BYTES // 1024} KiB are kept]"
    return text + cut if len(kept) > MAX_PRINTED_BYTES else text
