"""Marks as a table: a row for each submission, a column for each item."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from grader.files import write_atomically
from grader.reports.notes import UNCLAIMED, all_notes
from grader.reports.shared_numbers import shared_notes
from grader.reports.terminal import percent
from grader.results import Report, SubmissionResult
from grader.text import shortened

_LONGEST_CELL = 32_000  # Excel's limit is 32,767
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER_OR_DASH = re.compile(r"-[\d.,]*")


def as_text(cell: str) -> str:
    """A cell that a spreadsheet shows, and does not run as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER_OR_DASH.fullmatch(cell) else cell


def write_csv(
    report: Report, items: Sequence[str], path: Path, unclaimed: Iterable[str] = ()
) -> None:
    """`unclaimed` names the files that hold work, but are no one's."""
    text = io.StringIO()
    table = csv.writer(text)
    table.writerow(["id", "status", "score", "max_score", "percent", *items, "late", "notes"])
    shared = shared_notes(report.shared_numbers)
    table.writerows(_row(result, items, shared.get(result.id, [])) for result in report.submissions)
    blanks = [""] * (len(items) + 4)
    table.writerows([as_text(name), "unmatched", *blanks, UNCLAIMED] for name in unclaimed)
    # Without the BOM, Excel garbles names.
    write_atomically(path, text.getvalue().encode("utf-8-sig", "backslashreplace"))


def _row(result: SubmissionResult, items: Sequence[str], shared: list[str]) -> list[str]:
    scores = {item.id: item.score for item in result.items}
    share = None if result.score is None else percent(result.score, result.max_score)
    numbers = [result.score, result.max_score, share, *map(scores.get, items)]
    return [
        as_text(result.id),
        result.status,
        *("" if number is None else f"{number:.10g}" for number in numbers),
        "yes" if result.late else "",
        as_text(shortened(" ".join(shared + all_notes(result)), _LONGEST_CELL)),
    ]
