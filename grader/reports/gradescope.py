"""Gradescope's results.json: a test for each exercise and quiz."""

import json
from pathlib import Path
from typing import Any

from grader.files import write_atomically
from grader.reports.terminal import item_lines
from grader.reports.withholding import receipt
from grader.results import ItemResult, SubmissionResult


def write_gradescope(result: SubmissionResult, seed: int, path: Path, *, public: bool) -> None:
    withheld = [] if public else [item for item in result.items if item.kind == "quiz"]
    results: dict[str, Any] = {
        "output": "\n".join(filter(None, [result.message, *result.notes, *map(receipt, withheld)])),
        "output_format": "text",  # the default renders HTML
        "stdout_visibility": "hidden",
        "extra_data": {"seed": seed},
    }
    # With neither score nor tests, Gradescope reports that the autograder failed: not a zero.
    if result.score is not None:
        results["tests"] = [_test(item, hidden=item in withheld) for item in result.items]
        if not withheld:
            results["score"] = result.score
    write_atomically(path, json.dumps(results, indent=1) + "\n")


def _test(item: ItemResult, *, hidden: bool) -> dict[str, Any]:
    return {
        "name": f"{item.id}: {item.title}",
        "name_format": "text",
        "score": item.score,
        "max_score": item.max_score,
        "status": "passed" if item.status == "passed" else "failed",
        "output": "\n".join(line.text for line in item_lines(item)).rstrip(),
        "output_format": "text",
        "visibility": "after_published" if hidden else "visible",
    }
