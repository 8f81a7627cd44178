"""Compares a run with an earlier JSON report."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from grader.course import Course
from grader.errors import UsageError
from grader.reports.json_report import read_json
from grader.results import REPORT_FORMAT, ScoreChange, SubmissionResult, total_marks

_Scores = dict[str, float]


class EarlierMarks:
    def __init__(self, path: Path, course: Course, seed: int | None) -> None:
        try:
            parts = read_json(path)
            head = next(parts)
            if head["format"] != REPORT_FORMAT:
                raise UsageError(
                    f"{path} has format {head['format']}, which this grader can't read."
                )
            if head["course"] != course.id:
                raise UsageError(
                    f"{path} is a report on the course {head['course']}, not {course.id}. "
                    "Name that course with --course."
                )
            self.seed = int(head["seed"])
            self._scores: dict[str, _Scores] = {
                str(each["id"]): {item["id"]: float(item["score"]) for item in each["items"]}
                for each in parts
            }
        except (ValueError, LookupError, TypeError, RecursionError, OSError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise UsageError(
                f"{path} is not a report that `grader run --json` wrote: {cause}"
            ) from None
        if seed not in (None, self.seed):
            raise UsageError(f"--regrade reuses the seed {self.seed}: leave out --seed.")

    def changes(
        self, results: Iterable[SubmissionResult], items: Sequence[str], whole_class: bool
    ) -> Iterator[ScoreChange]:
        """In the items that both runs marked. A whole class is also searched for who is gone."""
        marked = {item for scores in self._scores.values() for item in scores}
        shared = [item for item in items if item in marked] or items
        gone = dict(self._scores)
        for result in results:
            now = {item.id: item.score for item in result.items}
            yield from _differences(result.id, gone.pop(result.id, {}), now, shared)
        for name, before in gone.items() if whole_class else ():
            yield from _differences(name, before, {}, shared)


def _differences(
    name: str, before: _Scores, now: _Scores, items: Sequence[str]
) -> list[ScoreChange]:
    if bool(before) != bool(now):
        return [ScoreChange(name, "total", _total(before, items), _total(now, items))]
    changed = (item for item in items if before.get(item) != now.get(item))
    return [ScoreChange(name, item, before.get(item), now.get(item)) for item in changed]


def _total(scores: _Scores, items: Sequence[str]) -> float | None:
    return total_marks(scores.get(item, 0.0) for item in items) if scores else None
