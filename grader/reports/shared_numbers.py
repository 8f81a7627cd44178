"""Finds the hand-ins that answered with the same code for their own numbers."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from grader.course import Exercise, Quiz
from grader.results import ItemResult, Report, SharedNumbers
from grader.text import listed

HEADING = "Hand-ins that share their numbers (no mark is affected)"


def find_shared(hand_ins: Iterable[tuple[str, Iterable[ItemResult]]]) -> tuple[SharedNumbers, ...]:
    """By ticket, and not by the numbers themselves, which honest learners can share."""
    holders = defaultdict(list)
    for name, items in hand_ins:
        for item in items:
            for check in item.checks:
                if check.ticket:
                    holders[f"{item.id}.{check.id}", check.ticket].append(name)
    groups = defaultdict(list)
    for (question, _), names in holders.items():
        if len(names) > 1:
            groups[tuple(sorted(names))].append(question)
    return tuple(SharedNumbers(names, tuple(groups[names])) for names in sorted(groups))


def has_own_numbers(items: Iterable[Exercise | Quiz]) -> bool:
    quizzes = (item for item in items if isinstance(item, Quiz))
    return any(question.values for quiz in quizzes for question in quiz.questions)


def with_shared_numbers(report: Report, items: Iterable[Exercise | Quiz]) -> Report:
    if not has_own_numbers(items):
        return report  # and a large class is not read again
    shared = find_shared((result.id, result.items) for result in report.submissions)
    return replace(report, shared_numbers=shared)


def shared_lines(shared: Iterable[SharedNumbers]) -> list[str]:
    return [f"{listed(group.submissions, 30)}: {listed(group.questions)}" for group in shared]


def shared_notes(shared: Iterable[SharedNumbers]) -> dict[str, list[str]]:
    """By submission. They name other learners, so they are for staff only."""
    notes = defaultdict(list)
    for group in shared:
        for name in group.submissions:
            first = [other for other in group.submissions[:6] if other != name][:5]
            more = len(group.submissions) - 1 - len(first)
            others = ", ".join(first) + (f" and {more:,} more" if more else "")
            notes[name].append(f"Shares its numbers for {listed(group.questions)} with {others}.")
    return dict(notes)
