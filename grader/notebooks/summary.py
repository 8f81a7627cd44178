"""What an autograding did, and how it is told to the instructor."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple

from grader.reports.class_lines import section
from grader.reports.shared_numbers import HEADING, shared_lines
from grader.reports.terminal import Line
from grader.results import SharedNumbers
from grader.text import counted, listed, marks, one_line

_MOST_LISTED = 3


class MarkChange(NamedTuple):
    student: str
    what: str
    before: float | None
    after: float | None
    manual: float | None = None
    """A manual mark, which still counts in place of both."""
    points: float = math.inf


@dataclass
class Summary:
    assignment: str
    marked: int = 0
    current: int = 0
    confined: bool = True
    changes: list[MarkChange] = field(default_factory=list)
    notes: list[tuple[str, str]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    stale_feedback: bool = False
    export_advice: str | None = None
    report: Path | None = None
    # The reason, by student:
    unreadable: dict[str, str] = field(default_factory=dict)
    refused: dict[str, str] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)
    # The class as it now stands, whichever run marked it:
    scores: list[float] = field(default_factory=list)
    points: float = 0
    penalized: int = 0
    awaiting: int = 0
    flags: list[tuple[str, str]] = field(default_factory=list)
    shared_numbers: tuple[SharedNumbers, ...] = ()

    @property
    def exit_code(self) -> int:
        return 3 if self.failed else 1 if self.unreadable or self.refused else 0


def summary_lines(summary: Summary) -> Iterator[Line]:
    name, scores = summary.assignment, summary.scores
    current = f", {summary.current:,} up to date" if summary.current else ""
    yield Line(f"{name}: {counted(summary.marked, 'submission')} marked{current}.", "heading")
    if scores:
        yield Line(
            f"Out of {marks(summary.points)}: mean {marks(mean(scores))}, median "
            f"{marks(median(scores))}, lowest {marks(min(scores))}, highest {marks(max(scores))}."
        )
    if summary.penalized:
        yield Line(f"Late penalties: {counted(summary.penalized, 'submission')}.")
    if summary.awaiting:
        yield Line(f"To review in the formgrader: {counted(summary.awaiting, 'submission')}.")
    yield from (Line(warning, "mistake") for warning in summary.warnings)
    if not summary.confined:
        yield Line("The submitted code ran without confinement.", "failed")
    yield from _section("Marks that changed", [(c.student, _change(c)) for c in summary.changes])
    yield from _section("Notes", _grouped(summary.notes))
    yield from _section("Flagged in the formgrader", _grouped(summary.flags))
    yield from section(HEADING, shared_lines(summary.shared_numbers))
    yield from _section(
        "Unreadable, so not marked (mend the file, or mark it by hand)",
        list(summary.unreadable.items()),
        is_problem=True,
    )
    unsaved = [*summary.refused.items(), *summary.failed.items()]
    yield from _section("Not marked, and tried again on the next run", unsaved, is_problem=True)
    closing = [
        summary.export_advice,
        summary.stale_feedback
        and f"Some feedback is out of date: nbgrader generate_feedback {name} --force",
        summary.report and f"The class report: {summary.report}",
    ]
    if lines := [Line(text) for text in closing if text]:
        yield from (Line(""), *lines)


def _grouped(rows: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """What many students share takes one line."""
    students = defaultdict(list)
    for student, text in sorted(rows):
        students[text].append(student)
    few = [(student, text) for student, text in rows if len(students[text]) <= _MOST_LISTED]
    return few + [
        (counted(len(names), "student"), f"{text} ({listed(names, _MOST_LISTED)})")
        for text, names in students.items()
        if len(names) > _MOST_LISTED
    ]


def _section(title: str, rows: list[tuple[str, str]], is_problem: bool = False) -> Iterator[Line]:
    if not rows:
        return
    yield Line("")
    yield Line(f"{title}:", "failed" if is_problem else "heading")
    width = max(len(student) for student, _ in rows)
    for student, text in sorted(rows):
        yield Line(one_line(f"  {student:{width}}  {text}"), "failed" if is_problem else "")


def _change(change: MarkChange) -> str:
    before, after = ("none" if n is None else marks(n) for n in (change.before, change.after))
    moved = f"{change.what}: {before} → {after}"
    if change.manual is None:
        return moved
    excess = f", though the most is {marks(change.points)}" if change.manual > change.points else ""
    return f"{moved} (your mark of {marks(change.manual)} stands{excess})"
