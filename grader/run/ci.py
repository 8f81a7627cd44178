"""What a run does of its own accord in CI."""

import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from grader.course.answers import ANSWERS_FILE
from grader.encoding import decode
from grader.reports.excerpts import place_of
from grader.results import CheckResult, ItemResult
from grader.submissions import Submission


def _is_set(name: str) -> bool:
    return os.environ.get(name, "").lower() not in ("", "0", "false")


def on_github() -> bool:
    return _is_set("GITHUB_ACTIONS")


def job_summary() -> Path | None:
    return Path(path) if (path := os.environ.get("GITHUB_STEP_SUMMARY")) else None


def in_ci() -> bool:
    return bool(on_github() or job_summary() or _is_set("GITLAB_CI") or _is_set("CI"))


@contextmanager
def commands_stopped() -> Iterator[None]:
    """GitHub acts on `::command::` and `##[command]` in a log, whoever printed them."""
    if not on_github():
        yield
        return
    token = secrets.token_hex(16)
    print(f"::stop-commands::{token}", flush=True)
    try:
        yield
    finally:
        print(f"::{token}::", flush=True)


def locate(
    path: Path, submission: Submission, item: ItemResult, check: CheckResult
) -> dict[str, str]:
    """Where in the repository a failure belongs. A zip or a notebook has no such place."""
    file, line = None, None
    if item.kind == "quiz":
        text = decode(submission.answers or b"")
        file, line = ANSWERS_FILE, _line_of(rf"^[ \t]*{re.escape(check.id)}[ \t]*=", text, item.id)
    elif place := place_of(submission.modules, item.id, check):
        file, line = place.chunk.file, place.line
    if not file:
        return {}
    found = (path if file == path.name else path / submission.top / file).resolve()
    repository = Path(os.environ.get("GITHUB_WORKSPACE", "")).resolve()
    if not (os.path.isfile(found) and found.is_relative_to(repository)):  # noqa: PTH113
        return {}
    return {"file": found.relative_to(repository).as_posix(), "line": str(line or 1)}


def _line_of(pattern: str, text: str, after: str = "") -> int | None:
    found = re.compile(pattern, re.MULTILINE).search(text, max(0, text.find(after)))
    return text.count("\n", 0, found.start()) + 1 if found else None
