"""An exercise's result, as the workbench shows it."""

from textual.content import Content

from grader.results import ItemResult
from grader.text import counted, marks, shortened
from grader.tui import look
from grader.tui.failures import Failures
from grader.workspace.checking import HIDDEN_CHECKS_REMAIN

_MOST_PRINTED_LINES = 200
_LONGEST_TITLE = 30
"""That fits the pane at 80 columns."""


def result_text(failures: Failures, ways_on: Content) -> Content:
    """`ways_on` names the keys that make sense now."""
    result = failures.result
    notes = [look.text(f"! {note}", look.WARN) for note in result.notes]
    kit = look.text(
        "" if result.max_score or result.is_untried else HIDDEN_CHECKS_REMAIN, look.WARN
    )
    if not failures.checks:
        why = result.checks[0].message.partition("\n")[0]
        if not why and result.is_untried:
            why = "Python can read it."
        head = look.text(why) if why else look.text("Well done!", f"bold {look.GOOD}")
        return look.paragraphs(head, kit, ways_on, *notes, look.check_list(result))
    verdict = look.lines(*failures.verdict())
    return look.paragraphs(verdict, failures.call(), *notes, kit, failures.check_list())


def printed_text(output: str) -> Content:
    printed = output.splitlines()
    shown = look.text("\n".join(shortened(line, 500) for line in printed[:_MOST_PRINTED_LINES]))
    if (more := len(printed) - _MOST_PRINTED_LINES) > 0:
        return look.lines(shown, look.text(f"… and {counted(more, 'more line')}", look.MUTED))
    return shown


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
    title = f"✗ {passing} of {len(result.checks)} {what} pass{points}"
    if len(title) > _LONGEST_TITLE:
        title = title.replace(f" {what}", "")
    return look.text(title, f"bold {look.BAD}")
