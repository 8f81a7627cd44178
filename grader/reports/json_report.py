"""The JSON report."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from grader.files import replacing
from grader.reports.withholding import without_right_answers
from grader.results import Report

_OPENING = '"submissions": ['


def _fields(result: Any) -> dict[str, Any]:
    return {name: getattr(result, name) for name in result.__slots__}


_to_json = json.JSONEncoder(default=_fields, ensure_ascii=False, allow_nan=False).encode


def write_json(report: Report, path: Path) -> None:
    """A submission a line, so that the whole text is never in memory."""
    head = {name: value for name, value in _fields(report).items() if name != "submissions"}
    with replacing(path) as file:
        file.write(f"{_to_json(head).removesuffix('}')}, {_OPENING}".encode())
        for position, submission in enumerate(report.submissions):
            text = (",\n" if position else "\n") + _to_json(without_right_answers(submission))
            file.write(text.encode(errors="backslashreplace"))
        file.write(b"\n]}\n")


def read_json(path: Path) -> Iterator[dict[str, Any]]:
    """The report's own fields, and then each submission's."""
    with path.open(encoding="utf-8-sig") as file:
        first = file.readline().rstrip()
        if first.startswith("{") and first.endswith(_OPENING):
            yield json.loads(first + "]}")
            for line in file:
                if line.strip() == "]}":
                    return
                yield json.loads(line.rstrip().removesuffix(","))
            raise ValueError("it ends too soon")
        report = json.loads(first + file.read())  # another program has laid it out anew
        yield report
        yield from report["submissions"]
