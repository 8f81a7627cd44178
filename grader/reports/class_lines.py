"""A class's results as lines of text."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from grader.reports.insight import Insight
from grader.reports.notes import UNCLAIMED, notes_on_losses
from grader.reports.shared_numbers import HEADING, shared_lines
from grader.reports.terminal import Line, summary_line
from grader.results import ScoreChange, SharedNumbers, SubmissionResult
from grader.text import counted, marks

_MOST_MISTAKES = 5


def class_lines(
    results: Iterable[SubmissionResult],
    unmatched: Sequence[str],
    unclaimed: Collection[str] = (),
    shared: Iterable[SharedNumbers] = (),
) -> Iterator[Line]:
    insight = Insight()
    for result in results:
        insight.add(result)
        text, style = summary_line(result)
        yield Line(text, "" if style == "heading" else style)
        notes = (*result.notes, *notes_on_losses(result))
        yield from (Line(f"  Note: {note}", "not_started") for note in notes)
    yield from section(
        "Most common mistakes",
        [
            f"{len(found.makers):,} × {found.item}: {found.says}"
            for found in insight.mistakes()[:_MOST_MISTAKES]
        ],
    )
    yield from section(HEADING, shared_lines(shared))
    yield from section("Files that match no one", unmatched)
    yield from (Line(f"! {name}: {UNCLAIMED}", "failed") for name in unclaimed)
    yield Line("")
    yield Line(_totals(insight), "heading")


def section(heading: str, entries: Sequence[str]) -> Iterator[Line]:
    """Nothing, if there are no entries."""
    if entries:
        yield Line("")
        yield Line(heading, "heading")
        yield from (Line(f"  {entry}") for entry in entries)


def change_lines(changes: Iterable[ScoreChange]) -> Iterator[Line]:
    moved = defaultdict(list)
    for change in changes:
        before, after = (_score(score) for score in (change.before, change.after))
        moved[change.submission].append(f"{change.item} {before} → {after}")
    if not moved:
        yield Line("No marks changed.", "heading")
    entries = [f"{name}: {', '.join(items)}" for name, items in moved.items()]
    yield from section(f"Marks changed for {counted(len(moved), 'submission')}", entries)


def _score(score: float | None) -> str:
    return "no mark" if score is None else marks(score)


def _totals(insight: Insight) -> str:
    statuses = insight.statuses
    counts = [f"{statuses['graded']:,} graded"]
    if statuses["unreadable"]:
        counts.append(f"{statuses['unreadable']:,} unreadable")
    if statuses["grader_error"]:
        counts.append(counted(statuses["grader_error"], "grader error"))
    text = f"{counted(statuses.total(), 'submission')}: {', '.join(counts)}."
    if insight.percentages:
        text += f" Mean {insight.mean:.1f}%, median {insight.median:.1f}%."
    return text
