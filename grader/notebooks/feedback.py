"""What a student reads: the checks under each test cell, and a summary at the top."""

from collections.abc import Iterable, Iterator
from html import escape

from grader.notebooks.nodes import LESSON_PREFIX, Node, markdown_cell, role
from grader.notebooks.rebuilding import preformatted
from grader.reports.markup import with_code
from grader.reports.terminal import SIGNS, failures_by_cause, item_lines
from grader.results import CheckResult, ItemResult
from grader.text import marks, shortened

_COLOURS = {"passed": "#1a7f37", "failed": "#c62828", "not_started": "#6e7781"}
_CELL = "text-align: left; vertical-align: top; padding: 4px 8px; border: none"
_MOST_PRINTED_CHARACTERS = 2000


def test_outputs(item: ItemResult, score: float, points: float) -> list[Node]:
    """nbgrader reads the plain number. Pages show the HTML, and other viewers the text."""
    text = "\n".join(line.text for line in item_lines(item))
    page = _checks_html(item, points / item.max_score)
    return [
        _result({"text/plain": repr(score), "text/html": f"<b>{_out_of(score, points)}</b>"}),
        {
            "output_type": "display_data",
            "metadata": {},
            "data": {"text/plain": text, "text/html": page},
        },
    ]


def unmarked_outputs(reason: str) -> list[Node]:
    """On stderr, since nbgrader takes anything else for a pass."""
    return [{"output_type": "stream", "name": "stderr", "text": reason}]


def summary_cell(marked: Iterable[tuple[str, ItemResult, float, float]], notes: list[str]) -> Node:
    """`marked` gives each item's test cell id, result, score and points."""
    rows = [
        _row(item.status, f'<a href="#{tag}">{_title(item)}</a>', _out_of(score, points))
        for tag, item, score, points in marked
    ]
    table = f"<h3>Automatic marks</h3>{_table(rows)}" if rows else ""
    return markdown_cell(f"<div>{table}{''.join(map(preformatted, notes))}</div>")


def folded(cell: Node) -> Node:
    """A lesson shrinks to its title, so that the answers and their marks stand together."""
    if not role(cell).get("grade_id", "").startswith(LESSON_PREFIX):
        return cell
    title, _, text = cell["source"].partition("\n")
    summary = '<summary style="display: list-item; cursor: pointer">Show the text</summary>'
    return cell | {"source": f"{title}\n\n<details>{summary}\n\n{text}\n\n</details>"}


def _title(item: ItemResult) -> str:
    return escape(f"Quiz: {item.title}" if item.kind == "quiz" else item.title)


def _result(data: dict[str, str]) -> Node:
    return {"output_type": "execute_result", "execution_count": None, "metadata": {}, "data": data}


def _checks_html(item: ItemResult, scale: float) -> str:
    first_of_cause = {checks[0].id for checks in failures_by_cause(item)}
    is_quiz = item.kind == "quiz"
    rows = [
        _row(
            "passed" if check.passed else "failed" if item.status == "failed" else "not_started",
            escape(f"{check.id}. {check.title}" if is_quiz else check.title)
            + _explanation(check, in_full=is_quiz or check.id in first_of_cause),
            _out_of(check.score * scale, check.max_score * scale),
        )
        for check in item.checks
    ]
    # The class keeps MathJax from acting on what a student's code printed or raised.
    return f'<div class="tex2jax_ignore">{_table(rows)}{"".join(_asides(item))}</div>'


def _explanation(check: CheckResult, in_full: bool) -> str:
    if check.passed:
        return ""
    if not in_full:
        return " <i>(same cause as above)</i>"
    details = check.message.removeprefix(check.mistake or "").strip("\n")
    mistake = f"<br><b>{with_code(check.mistake)}</b>" if check.mistake else ""
    return mistake + (preformatted(details) if details else "")


def _asides(item: ItemResult) -> Iterator[str]:
    yield from (preformatted(f"Note: {note}") for note in item.notes)
    if item.status == "failed" and item.output:
        printed = shortened(item.output, _MOST_PRINTED_CHARACTERS)
        yield preformatted(f"Your code printed:\n{printed}")


def _table(rows: list[str]) -> str:
    style = "width: 100%; table-layout: auto; margin: 0.5em 0; font-size: inherit; border: none"
    return f'<table style="{style}">{"".join(rows)}</table>'


def _row(status: str, content: str, standing: str) -> str:
    return (
        f'<tr><td style="{_CELL}; width: 1em; color: {_COLOURS[status]}">{SIGNS[status]}</td>'
        f'<td style="{_CELL}">{content}</td>'
        f'<td style="{_CELL}; text-align: right; white-space: nowrap">{standing}</td></tr>'
    )


def _out_of(score: float, points: float) -> str:
    return f"{marks(score)} / {marks(points)}"
