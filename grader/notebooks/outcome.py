"""What an autograding did, and how it is told to the instructor."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import mean, median
from typing import NamedTuple

from grader.reports.terminal import Line
from grader.text import counted, listed, marks, one_line


class Change(NamedTuple):
    student: str
    what: str
    before: float | None
    after: float | None
    manual: float | None = None
    """A manual mark, which still counts in place of both."""
    points: float = math.inf


@dataclass
class Outcome:
    assignment: str
    marked: int = 0
    current: int = 0
    confined: bool = True
    changes: list[Change] = field(default_factory=list)
    notes: list[tuple[str, str]] = field(default_factory=list)
    stale_feedback: bool = False
    # The reason, by student:
    unreadable: dict[str, str] = field(default_factory=dict)
    refused: dict[str, str] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)
    # The class as it now stands, whichever run marked it:
    scores: list[float] = field(default_factory=list)
    points: float = 0
    penalized: int = 0
    awaiting: int = 0
    unsuited_tests: list[str] = field(default_factory=list)

    @property
    def exit_code(self) -> int:
        return 3 if self.failed else 1 if self.unreadable or self.refused else 0


def outcome_lines(outcome: Outcome) -> Iterator[Line]:
    name, scores = outcome.assignment, outcome.scores
    current = f", {outcome.current:,} up to date" if outcome.current else ""
    yield Line(f"{name}: {counted(outcome.marked, 'submission')} marked{current}.", "heading")
    if scores:
        yield Line(
            f"Out of {marks(outcome.points)}: mean {marks(mean(scores))}, median "
            f"{marks(median(scores))}, lowest {marks(min(scores))}, highest {marks(max(scores))}."
        )
    if outcome.penalized:
        yield Line(f"Late penalties: {counted(outcome.penalized, 'submission')}.")
    if outcome.awaiting:
        yield Line(f"To review in the formgrader: {counted(outcome.awaiting, 'submission')}.")
    if outcome.unsuited_tests:
        yield Line(unsuited_warning(outcome.unsuited_tests), "mistake")
    if not outcome.confined:
        yield Line("The submitted code ran without confinement.", "failed")
    yield from _section("Marks that changed", [(c.student, _change(c)) for c in outcome.changes])
    yield from _section("Notes", outcome.notes)
    yield from _section(
        "Unreadable, so not marked (mend the file or mark it by hand: an export shows a missing "
        "mark as 0)",
        list(outcome.unreadable.items()),
        is_problem=True,
    )
    unsaved = [*outcome.refused.items(), *outcome.failed.items()]
    yield from _section("Not marked, and tried again on the next run", unsaved, is_problem=True)
    if outcome.stale_feedback:
        yield Line("")
        yield Line(f"Some feedback is out of date: nbgrader generate_feedback {name} --force")


def unsuited_warning(tags: list[str]) -> str:
    return (
        f"Test cells that you added are not run, and must be marked by hand: {listed(tags)}. "
        "To have one marked for you, move its check into the exercise's suite."
    )


def _section(title: str, rows: list[tuple[str, str]], is_problem: bool = False) -> Iterator[Line]:
    if not rows:
        return
    yield Line("")
    yield Line(f"{title}:", "failed" if is_problem else "heading")
    width = max(len(student) for student, _ in rows)
    for student, text in sorted(rows):
        yield Line(one_line(f"  {student:{width}}  {text}"), "failed" if is_problem else "")


def _change(change: Change) -> str:
    before, after = ("none" if n is None else marks(n) for n in (change.before, change.after))
    moved = f"{change.what}: {before} → {after}"
    if change.manual is None:
        return moved
    excess = f", though the most is {marks(change.points)}" if change.manual > change.points else ""
    return f"{moved} (your mark of {marks(change.manual)} stands{excess})"
