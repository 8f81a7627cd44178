"""Turns the outcomes of an exercise's checks into its result."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from grader.course import Course
from grader.marking.advice import Advice
from grader.marking.attempts import Attempt
from grader.marking.checks import Check
from grader.results import CheckResult, ItemResult, total_marks
from grader.sandbox.limits import MAX_PRINTED_BYTES
from grader.text import printable, shortened

MAX_MESSAGE = 4000
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+>")


def exercise_result(course: Course, done: Attempt, advice: Mapping[Check, Advice]) -> ItemResult:
    exercise, transcript = course.exercises[done.session.program.name], done.session.transcript
    folder = done.session.sandbox.last_path

    def steady(text: str) -> str:
        """Printable, and without the addresses and paths that would make two reports differ."""
        text = _ADDRESS.sub(">", printable(text))
        return text.replace(f"{folder}/", "") if folder else text

    weights = sum(check.weight for check in done.outcomes)
    points = {
        check: check.weight and check.weight * exercise.points / weights for check in done.outcomes
    }
    checks = []
    for check, failure in done.outcomes.items():
        most, figures = round(points[check], 6), done.pictures.get(check, ())
        result = CheckResult(check.id, check.title, True, most, most, figures=figures)
        if failure:
            says, blames = advice.get(check, ("", None))
            result = replace(
                result,
                passed=False,
                score=0.0,
                message=steady(shortened(failure.message(says or failure.advice), MAX_MESSAGE)),
                mistake=printable(says) or None,
                file=failure.file,
                line=failure.line,
                blames=blames,
            )
        checks.append(result)
    unstarted = [
        why for check, why in done.failures.items() if why.not_started and check not in advice
    ]
    is_untouched = len(unstarted) == len(checks)
    return ItemResult(
        id=exercise.id,
        title=exercise.title,
        kind="exercise",
        status="not_started" if is_untouched else "failed" if done.failures else "passed",
        score=total_marks(points[check] for check in points if check not in done.failures),
        max_score=total_marks(points.values()),
        checks=tuple(checks),
        notes=tuple(map(steady, transcript.notes)),
        output=_cut(steady(transcript.printed)),
        apart=not exercise.inside,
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


def _cut(printed: str) -> str:
    kept = printed.encode()
    text = kept[:MAX_PRINTED_BYTES].decode(errors="ignore")
    cut = f"\n[only the first {MAX_PRINTED_BYTES // 1024} KiB are kept]"
    return text + cut if len(kept) > MAX_PRINTED_BYTES else text
