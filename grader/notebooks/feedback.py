"""The autograded notebook, as markers and students read it."""

from collections.abc import Iterable, Iterator
from html import escape

from grader.notebooks.marked import MarkedNotebook
from grader.notebooks.nodes import (
    LESSON_PREFIX,
    REPORT_TAG,
    TOOLS_TAG,
    Node,
    markdown_cell,
    notebook,
    role,
    tag_of,
)
from grader.notebooks.rebuilding import NUMBER
from grader.notebooks.safe_html import preformatted, safe_cell, safe_output
from grader.reports.pages import with_code
from grader.reports.terminal import SIGNS, failures_by_cause, item_lines
from grader.results import CheckResult, ItemResult
from grader.submissions.notebook.cells import test_tag
from grader.text import marks, shortened

SUBMITTED_AS = "grader_submitted_as"
"""In the notebook's metadata: the name that the student gave the file, without its ending."""
OURS = "grader"
"""In a cell's metadata: the `kind` of a cell that we added, or a test's `title` and `score`."""
_COLOURS = {"passed": "#1a7f37", "failed": "#c62828", "not_started": "#6e7781"}
_CELL = "text-align: left; vertical-align: top; padding: 4px 8px; border: none"
_MOST_PRINTED_CHARACTERS = 2000


def autograded_notebook(marked: MarkedNotebook) -> Node:
    master, details = marked.master, marked.details
    items = {test_tag(item.id): item for item in details.items}
    cells = [_notice([*details.flags, *details.notes])] if details.flags or details.notes else []
    cells += [_marks_cell(marked)] if items else []
    for cell in marked.cells or ():
        tag, number = tag_of(cell), cell.get(NUMBER)
        cell = dict(cell) if _is_instructors(cell, marked) else safe_cell(cell)
        cell.pop(NUMBER, None)
        if cell["cell_type"] == "code" and master.suite_tests:
            cell["execution_count"] = number  # by which the suites' messages name it
        if cell.get("outputs") and tag not in master.suite_tests:
            cell["outputs"] = list(map(safe_output, cell["outputs"]))
        if tag in marked.scores:
            known = {"title": _title(items[tag])} if tag in items else {}
            cell["metadata"] = cell["metadata"] | {OURS: known | {"score": marked.scores[tag]}}
        if not master.suite_tests:
            cells.append(cell)
        elif tag not in (TOOLS_TAG, REPORT_TAG):
            cells.append(_folded(cell))
    renamed = marked.submitted_as not in (None, master.name)
    metadata = master.released["metadata"] | (
        {SUBMITTED_AS: marked.submitted_as} if renamed else {}
    )
    return _numbered(cells, metadata)


def unreadable_notebook(marked: MarkedNotebook, earlier: Node | None) -> Node:
    """The work that was marked before, if any. Otherwise only the cells that take a mark."""
    told = [f"This hand-in could not be marked. {marked.unreadable}", "Please hand it in again."]
    cells = [c for c in earlier["cells"] if kind_of(c) != "unreadable"] if earlier else []
    if earlier and not any(kind_of(cell) == "blank" for cell in cells):
        told.append("Below are your earlier hand-in and its marks.")
        return _numbered([_notice(told, "unreadable"), *cells], earlier["metadata"])
    blanks = [
        _blank(cell) for cell in marked.master.cells if "points" in role(cell) or is_answer(cell)
    ]
    return _numbered([_notice(told, "unreadable"), *blanks], marked.master.released["metadata"])


def is_answer(cell: Node) -> bool:
    return bool(role(cell).get("solution"))


def kind_of(cell: Node) -> str | None:
    kind: str | None = cell["metadata"].get(OURS, {}).get("kind")
    return kind


def _blank(cell: Node) -> Node:
    text = "# Not read." if cell["cell_type"] == "code" else "*Not read.*"
    return cell | {"source": text, "metadata": cell["metadata"] | {OURS: {"kind": "blank"}}}


def _is_instructors(cell: Node, marked: MarkedNotebook) -> bool:
    """Only the master's own cells have an id. A student's copy may bring other attachments."""
    is_known = (cell["cell_type"], cell["source"]) in marked.master.typed_texts
    return is_known and ("id" in cell or "attachment:" not in cell["source"])


def _numbered(cells: list[Node], metadata: Node) -> Node:
    return notebook([cell | {"id": f"cell-{n}"} for n, cell in enumerate(cells)], metadata)


def _notice(sentences: Iterable[str], kind: str = "notice") -> Node:
    text = preformatted("\n".join(sentences))
    page = f'<div style="border-left: 4px solid #b26a00; padding-left: 8px">{text}</div>'
    return markdown_cell(page) | {"metadata": {OURS: {"kind": kind}}}


def test_outputs(item: ItemResult, score: float, points: float) -> list[Node]:
    """nbgrader reads the plain number. Pages show the HTML, and other viewers the text."""
    text = "\n".join(line.text for line in item_lines(item))
    page = _checks_html(item, points / item.max_score)
    # The cell's own id belongs to the formgrader's score field, which a link must not focus.
    mark = f'<b id="marks-of-{test_tag(item.id)}">Automatic mark: {out_of(score, points)}</b>'
    return [
        _result({"text/plain": repr(score), "text/html": mark}),
        {
            "output_type": "display_data",
            "metadata": {},
            "data": {"text/plain": text, "text/html": page},
        },
    ]


def _marks_cell(marked: MarkedNotebook) -> Node:
    rows = []
    for item in marked.details.items:
        tag = test_tag(item.id)
        link = f'<a href="#marks-of-{tag}">{escape(_title(item))}</a>'
        rows.append(row(item.status, link, out_of(marked.scores[tag], marked.master.points[tag])))
    cell = markdown_cell(f"<div><h3>Automatic marks</h3>{table(rows)}</div>")
    return cell | {"metadata": {OURS: {"kind": "marks"}}}


def _folded(cell: Node) -> Node:
    """A lesson shrinks to its title, so that the answers and their marks stand together."""
    if not tag_of(cell).startswith(LESSON_PREFIX):
        return cell
    title, _, text = cell["source"].partition("\n")
    summary = '<summary style="display: list-item; cursor: pointer">Show the text</summary>'
    return cell | {"source": f"{title}\n\n<details>{summary}\n\n{text}\n\n</details>"}


def _title(item: ItemResult) -> str:
    return f"Quiz: {item.title}" if item.kind == "quiz" else item.title


def _result(data: dict[str, str]) -> Node:
    return {"output_type": "execute_result", "execution_count": None, "metadata": {}, "data": data}


def _checks_html(item: ItemResult, scale: float) -> str:
    first = {check.id: checks[0] for checks in failures_by_cause(item) for check in checks}
    is_quiz = item.kind == "quiz"
    rows = [
        row(
            "passed" if check.passed else "failed" if item.status == "failed" else "not_started",
            escape(f"{check.id}. {check.title}" if is_quiz else check.title)
            + _explanation(check, check if is_quiz else first.get(check.id, check)),
            out_of(check.score * scale, check.max_score * scale),
        )
        for check in item.checks
    ]
    # The class keeps MathJax from acting on what a student's code printed or raised.
    return f'<div class="tex2jax_ignore">{table(rows)}{"".join(_asides(item))}</div>'


def _explanation(check: CheckResult, first: CheckResult) -> str:
    """`first` is the first check that failed for the same cause."""
    if check.passed:
        return ""
    if first is not check:
        return f" <i>(same cause as “{escape(first.title)}”)</i>"
    details = check.message.removeprefix(check.mistake or "").strip("\n")
    mistake = f"<br><b>{with_code(check.mistake)}</b>" if check.mistake else ""
    return mistake + (preformatted(details) if details else "")


def _asides(item: ItemResult) -> Iterator[str]:
    yield from (preformatted(f"Note: {note}") for note in item.notes)
    if item.status == "failed" and item.output:
        printed = shortened(item.output, _MOST_PRINTED_CHARACTERS)
        yield preformatted(f"Your code printed:\n{printed}")


def table(rows: list[str]) -> str:
    style = "width: 100%; table-layout: auto; margin: 0.5em 0; font-size: inherit; border: none"
    return f'<table style="{style}">{"".join(rows)}</table>'


def row(status: str, content: str, standing: str) -> str:
    sign = f'<span style="color: {_COLOURS[status]}">{SIGNS[status]}</span>' if status else ""
    return (
        f'<tr><td style="{_CELL}; width: 1em">{sign}</td>'
        f'<td style="{_CELL}">{content}</td>'
        f'<td style="{_CELL}; text-align: right; white-space: nowrap">{standing}</td></tr>'
    )


def out_of(score: float, points: float) -> str:
    return f"{marks(score)} / {marks(points)}"
