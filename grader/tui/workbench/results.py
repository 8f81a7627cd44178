"""An exercise's result, as the workbench shows it."""

from collections.abc import Iterator

from textual.content import Content

from grader.reports.terminal import failures_by_cause
from grader.results import CheckResult, ItemResult
from grader.text import counted, marks, shortened
from grader.tui import look
from grader.workspace.checking import HIDDEN_CHECKS_REMAIN

_MOST_PRINTED_LINES = 200


def result_text(result: ItemResult, ways_on: Content) -> Content:
    """`ways_on` names the keys that make sense now."""
    notes = [look.text(f"! {note}", look.WARN) for note in result.notes]
    kit = look.text("" if result.max_score else HIDDEN_CHECKS_REMAIN, look.WARN)
    if result.status != "failed":
        why = result.checks[0].message.partition("\n")[0]
        if not why and result.is_untried:
            why = "Python can read it."
        head = look.text(why) if why else look.text("Well done!", f"bold {look.GOOD}")
        return look.paragraphs(head, kit, ways_on, *notes, look.check_list(result))
    failures = (look.lines(*_failure(checks)) for checks in failures_by_cause(result))
    return look.paragraphs(*failures, *notes, kit, look.check_list(result))


def printed_text(output: str) -> Content:
    printed = output.splitlines()
    shown = look.text("\n".join(shortened(line, 500) for line in printed[:_MOST_PRINTED_LINES]))
    if (more := len(printed) - _MOST_PRINTED_LINES) > 0:
        return look.lines(shown, look.text(f"… and {counted(more, 'more line')}", look.MUTED))
    return shown


def failing_line(result: ItemResult, file: str) -> int | None:
    failed = result.checks if result.status == "failed" else ()
    return next((check.line for check in failed if check.file == file), None)


def headline(result: ItemResult) -> Content:
    if result.status == "not_started":
        return look.text("○ Not started", "bold")
    if result.status == "passed" and result.is_untried:
        return look.text("✓ Loads, but is untried", "bold")
    passing, what = sum(check.passed for check in result.checks), "checks"
    points = f" · {marks(result.score)}/{marks(result.max_score)}"
    if not result.max_score:
        what, points = "examples", ""
    if result.status == "passed":
        return look.text(f"✓ All {what} pass{points}", f"bold {look.GOOD}")
    return look.text(f"✗ {passing} of {len(result.checks)} {what} pass{points}", f"bold {look.BAD}")


def _failure(checks: list[CheckResult]) -> Iterator[Content]:
    first, *alike = checks
    more = f" (+{len(alike)} alike)" if alike else ""
    yield look.text(f"✗ {first.title}", look.BAD) + look.text(more, look.MUTED)
    for number, line in enumerate(first.message.split("\n")):
        if first.mistake and number == 0:
            yield look.text(line, f"bold {look.WARN}")
        elif first.file and line.startswith(f"{first.file}, line {first.line}"):
            yield look.text(f"▶ {line}", look.FOCUS)
        else:
            yield look.text(line, look.MUTED if line.startswith("  ") else "")
