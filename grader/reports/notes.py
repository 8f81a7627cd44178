"""What staff should know about a result, beside its marks."""

import re
from collections.abc import Sequence

from grader.results import CheckResult, ItemResult, SubmissionResult
from grader.text import listed

UNCLAIMED = (
    "It seems to hold work, but its name fits no learner's, so it was not marked. "
    "Mark it on its own, or remove it."
)


def is_unread(check: CheckResult) -> bool:
    """Whether a quiz question has an answer that could not be read."""
    return (
        not check.passed and check.answer is None and not check.message.startswith("Not answered")
    )


def all_notes(result: SubmissionResult) -> list[str]:
    """Why it has no score, if so, and every note on it and on its items."""
    own = [note for note in (result.message, *result.notes) if note]
    return own + _item_notes(result.items, own)


def notes_on_losses(result: SubmissionResult) -> list[str]:
    """The notes on items that lost marks, which may explain the loss."""
    return _item_notes([item for item in result.items if item.status != "passed"], result.notes)


def _item_notes(items: Sequence[ItemResult], told: Sequence[str]) -> list[str]:
    """Each once, with all that it is about. `told` are the notes on the whole submission."""
    subjects: dict[str, list[str]] = {}
    for item in items:
        for note in item.notes:
            subjects.setdefault(note, []).append(item.id)
        unread = list(filter(is_unread, item.checks)) if item.kind == "quiz" else []
        for check in unread:
            mention = re.compile(rf"\b{re.escape(check.id)}\b|{re.escape(check.message)}")
            if not any(map(mention.search, (*told, *item.notes))):
                subjects.setdefault(check.message, []).append(f"{item.id} {check.id}")
    return [f"{listed(about, 3)}: {note}" for note, about in subjects.items()]
