"""GitHub Actions: the job summary, and annotations on the learner's lines."""

import html
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import zip_longest
from pathlib import Path

from grader.reports.notes import notes_on_losses
from grader.reports.terminal import SIGNS, failures_by_cause, item_lines, standing
from grader.results import CheckResult, ItemResult, SubmissionResult
from grader.text import marks, one_line, printable, shortened

Locate = Callable[[ItemResult, CheckResult], dict[str, str]]
"""Gives an annotation's `file` and `line`, as far as they are known."""

_MOST_ANNOTATIONS = 10
_MOST_SUMMARY_BYTES = 2**20  # GitHub discards a larger summary whole
_CUT = b"\n\nThe rest does not fit in a job summary: see the log.\n"
_MARKDOWN = re.compile(r"[\\`*\[\]<>&|~$#!@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")


def annotations(result: SubmissionResult, locate: Locate) -> Iterator[str]:
    """GitHub shows only ten, so each failed item gets one before any gets a second."""
    if result.message:
        yield _error(result.message, title=f"{result.id} was not marked")
    failed = [item for item in result.items if item.status == "failed"]
    rounds = zip_longest(*([(item, same) for same in failures_by_cause(item)] for item in failed))
    causes = [cause for each in rounds for cause in each if cause]
    for item, checks in causes[:_MOST_ANNOTATIONS]:
        first = checks[0]
        what = ", ".join(check.id for check in checks) if item.kind == "quiz" else first.title
        yield _error(first.message, **locate(item, first), title=f"{item.id} · {what}")


def _error(message: str, **properties: str) -> str:
    written = ",".join(
        f"{name}={_escaped(value).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in properties.items()
    )
    return f"::error {written}::{_escaped(shortened(message, 4000))}"


def _escaped(text: str) -> str:
    return printable(text).replace("%", "%25").replace("\n", "%0A")


def append_summary(blocks: Iterable[str], path: Path) -> None:
    with path.open("ab") as file:
        for block in blocks:
            content = f"{block}\n".encode()
            if file.tell() + len(content) + len(_CUT) > _MOST_SUMMARY_BYTES:
                file.write(_CUT)
                return
            file.write(content)


def submission_summary(title: str, result: SubmissionResult) -> Iterator[str]:
    yield f"\n## {_text(title)}: {_mark(result)}\n"
    yield from (f"{_text(note)}\n" for note in filter(None, [result.message, *result.notes]))
    if result.items:
        yield "| | item | marks |\n| --- | --- | ---: |"
    for item in result.items:
        state = " (not started)" if item.status == "not_started" else ""
        name = _text(f"{item.id}: {item.title}{state}")
        yield f"| {SIGNS[item.status]} | {name} | {marks(item.score)}/{marks(item.max_score)} |"
    for item in result.items:
        if item.status == "failed" or item.notes:
            lines = "\n".join(line.text for line in item_lines(item)).rstrip()
            yield f"\n<pre>{html.escape(printable(lines), quote=False)}</pre>"


def class_summary(title: str, results: Iterable[SubmissionResult]) -> Iterator[str]:
    yield f"\n## {_text(title)}\n\n| submission | marks | notes |\n| --- | ---: | --- |"
    for result in results:
        late = "Late." if result.late else ""
        notes = " ".join(
            filter(None, [late, result.message, *result.notes, *notes_on_losses(result)])
        )
        yield f"| {_text(result.id)} | {_mark(result)} | {_text(notes)} |"


def _mark(result: SubmissionResult) -> str:
    return "not marked" if result.score is None else standing(result.score, result.max_score)


def _text(text: str) -> str:
    """With character references for all that Markdown would act on."""
    return _MARKDOWN.sub(lambda found: f"&#{ord(found[0])};", one_line(text))
