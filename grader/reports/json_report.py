"""The JSON report."""

import json
from pathlib import Path
from typing import Any

from grader.files import replacing
from grader.results import Report


def _fields(result: Any) -> dict[str, Any]:
    return {name: getattr(result, name) for name in result.__slots__}


_to_json = json.JSONEncoder(default=_fields, ensure_ascii=False, allow_nan=False).encode


def write_json(report: Report, path: Path) -> None:
    """A submission a line, so that the whole text is never in memory."""
    head = _to_json(_fields(report) | {"submissions": []}).removesuffix("]}")
    with replacing(path) as file:
        file.write(head.encode())
        for position, submission in enumerate(report.submissions):
            file.write(f"{',' * bool(position)}\n{_to_json(submission)}".encode())
        file.write(b"\n]}\n")
