"""Results as lines of text. Each line has a style, but reads the same without it."""

from collections.abc import Callable, Iterable, Iterator
from typing import Literal, NamedTuple

from rich.cells import cell_len

from grader.results import CheckResult, ItemResult, Report, SubmissionResult
from grader.text import counted, marks

WIDTH = 78
SIGNS = {"passed": "✓", "failed": "✗", "not_started": "·"}
RAN_INSIDE = "Tests that ran inside shared a process with the code that they marked."
_MOST_PRINTED_LINES = 12


class Line(NamedTuple):
    text: str
    style: Literal["", "passed", "failed", "not_started", "mistake", "heading"] = ""


Show = Callable[[Iterable[Line]], None]


def submission_lines(result: SubmissionResult) -> Iterator[Line]:
    """One submission in full."""
    yield from (Line(f"Note: {note}") for note in result.notes)
    for item in result.items:
        yield from item_lines(item)
    yield Line("")
    if not all(item.apart for item in result.items):
        yield Line(RAN_INSIDE, "not_started")
    yield summary_line(result)


def summary_line(result: SubmissionResult) -> Line:
    if result.score is None:
        return Line(f"! {result.id}: {result.status.replace('_', ' ')}. {result.message}", "failed")
    name = f"{result.id} (late)" if result.late else result.id
    return Line(_spread(name, standing(result.score, result.max_score)), "heading")


def confinement(report: Report) -> str:
    if not report.confined:
        return "marked without confinement"
    return f"confined by {report.confinement}" if report.confinement else ""


def standing(score: float, most: float) -> str:
    """As in "6/10 (60%)"."""
    return f"{marks(score)}/{marks(most)} ({percent(score, most):g}%)" if most else "no marks shown"


def percent(score: float, most: float) -> float:
    return int(score / most * 1000 + 1e-6) / 10  # 99.96 is not 100


def item_lines(item: ItemResult) -> Iterator[Line]:
    yield Line(_spread(f"{SIGNS[item.status]} {_name(item)}", _standing(item)), item.status)
    yield from (Line(f"  Note: {note}") for note in item.notes)
    if item.status == "failed":
        for checks in failures_by_cause(item):
            yield from _failure_lines(item, checks)
        yield from _printed_lines(item.output)
        yield Line("")


def failures_by_cause(item: ItemResult) -> list[list[CheckResult]]:
    """The failed checks, with those that would say the same thing grouped behind the first."""
    groups: dict[object, list[CheckResult]] = {}
    for check in item.checks:
        if not check.passed:
            cause = check.mistake or (check.file and (check.file, check.line)) or check.message
            own = item.kind == "quiz" and check.answer
            groups.setdefault(check.id if own else cause, []).append(check)
    return list(groups.values())


def _failure_lines(item: ItemResult, checks: list[CheckResult]) -> Iterator[Line]:
    first = checks[0]
    for check in checks if item.kind == "exercise" else ():
        worth = f"0/{marks(check.max_score)}" if check.max_score else ""
        yield Line(_spread(f"  ✗ {item.id} · {check.title}", worth), "failed")
    if item.kind == "quiz":
        yield Line(f"  ✗ {', '.join(check.id for check in checks)}", "failed")
    for number, text in enumerate(first.message.split("\n")):
        yield Line(f"    {text}", "mistake" if first.mistake and number == 0 else "")


def _printed_lines(output: str) -> Iterator[Line]:
    lines = output.splitlines()
    if lines:
        yield Line("  Your code printed:")
        yield from (Line(f"  │ {text[:200]}") for text in lines[:_MOST_PRINTED_LINES])
    if len(lines) > _MOST_PRINTED_LINES:
        yield Line(f"  │ … and {counted(len(lines) - _MOST_PRINTED_LINES, 'more line')}")


def _name(item: ItemResult) -> str:
    if item.kind == "quiz":
        return f"{item.id} (quiz)"
    return item.id if item.apart else f"{item.id} (tests ran inside)"


def _standing(item: ItemResult) -> str:
    state = "not started  " if item.status == "not_started" else ""
    if item.status == "passed" and item.is_untried:
        return "loads, but is untried"
    if not item.max_score:  # visible examples
        return state.strip() or f"{sum(c.passed for c in item.checks)} of {len(item.checks)} pass"
    return f"{state}{marks(item.score)}/{marks(item.max_score)}"


def _spread(left: str, right: str) -> str:
    return f"{left}  {right.rjust(WIDTH - cell_len(left) - 2)}".rstrip()
