"""Marks as a table: a row for each submission, a column for each item."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from grader.files import write_atomically
from grader.reports.terminal import percent
from grader.results import Report, SubmissionResult

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER_OR_DASH = re.compile(r"-[\d.,]*")


def as_text(cell: str) -> str:
    """A cell that a spreadsheet shows, and does not run as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER_OR_DASH.fullmatch(cell) else cell


def write_rows(rows: Iterable[Sequence[str]], path: Path, encoding: str) -> None:
    table = io.StringIO()
    csv.writer(table).writerows(rows)
    write_atomically(path, table.getvalue().encode(encoding))


def write_csv(report: Report, items: Sequence[str], path: Path) -> None:
    header = ["id", "status", "score", "max_score", "percent", *items, "late", "notes"]
    rows = [_row(result, items) for result in report.submissions]
    write_rows([header, *rows], path, "utf-8-sig")  # without the BOM, Excel garbles names


def _row(result: SubmissionResult, items: Sequence[str]) -> list[str]:
    scores = {item.id: item.score for item in result.items}
    share = None if result.score is None else percent(result.score, result.max_score)
    numbers = [result.score, result.max_score, share, *map(scores.get, items)]
    return [
        as_text(result.id),
        result.status,
        *("" if number is None else f"{number:.10g}" for number in numbers),
        "yes" if result.late else "",
        as_text(" ".join(filter(None, [result.message, *result.notes]))),
    ]
