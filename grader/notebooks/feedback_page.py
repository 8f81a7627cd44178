"""The page that `generate_feedback` writes: a table of marks on top, and no hidden test."""

import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial
from html import escape
from pathlib import Path
from typing import Any
from unittest.mock import patch

from jinja2 import pass_context
from nbconvert.exporters import HTMLExporter, TemplateExporter
from nbconvert.filters import Highlight2HTML, strip_ansi
from nbconvert.filters.widgetsdatatypefilter import WidgetsDataTypeFilter
from nbgrader.api import Gradebook
from nbgrader.preprocessors import ClearHiddenTests, getgrades

from grader.notebooks.feedback import OURS, SUBMITTED_AS, is_answer, kind_of, out_of, row, table
from grader.notebooks.nodes import Node, is_test, role, tag_of
from grader.text import listed, marks, shortened

_CONTENTS = re.compile(r'<div id="toc">.*?</div>', re.DOTALL)
_UNDESCRIBED = re.compile(r"<img(?= )(?![^<>]*\balt=)")
_NO_DESCRIPTION = '<img alt="No description has been provided for this image"'
_REMEMBERED_CELLS = 1024
_DEFINED = re.compile(r"^(?:(?:def|class) +(\w+)|(\w+) *=(?!=))", re.MULTILINE)
_FRAME = re.compile(r"\s*(?:Cell In\s*\[|File |<ipython-input)")
_LINE_NUMBER = re.compile(r"^[\s>-]*\d+ ")
_GENERATED_ID = re.compile(r"cell-[0-9a-f]{8,}")
_STYLE = """<style>
.anchor-link { display: none }
#notebook img { max-width: 100%; height: auto }
#notebook .panel-heading { display: flow-root; height: auto }
#toc p { margin: 0 }
#notebook pre { word-break: normal }
.MathJax_Display, .MJXc-display, .output_html, .text_cell_render { overflow-x: auto }
.text_cell_render td, .text_cell_render th, .dataframe td, .dataframe th { padding: 4px 8px }
@media (max-width: 600px) {
  .container, .container > .panel > .panel-body { padding: 4px }
  .output_subarea { max-width: 100% }
}
</style>"""
_SHORTEST_QUOTE = 12
"""A shorter line of a test is left out only where it stands alone."""


class PageExporter(HTMLExporter):
    """Gives nbgrader's page, but does only once what a class has in common."""

    def __init__(self, converter: Any) -> None:
        super().__init__(parent=converter, config=converter.config, optimistic_validation=True)  # type: ignore[no-untyped-call]
        self._clearer = ClearHiddenTests(parent=converter, enforce_metadata=False)
        self._gradebook = cache(Gradebook)  # a new one would compile every query again
        self._markdown: Any = lru_cache(_REMEMBERED_CELLS)(partial(super().markdown2html, {}))
        self._highlighted = lru_cache(_REMEMBERED_CELLS)(self._highlight)
        for step in (*converter.preprocessors, partial(self._prepare)):
            self.register_preprocessor(step)  # type: ignore[no-untyped-call]
        self.register_filter("highlight_code", self.filters.get("highlight_code", self._code))  # type: ignore[no-untyped-call]

    def render(self, notebook: Any, resources: Any) -> tuple[str, Any]:
        language = notebook.metadata.get("language_info", {})
        self._lexer = language.get("pygments_lexer", language.get("name"))
        shown = WidgetsDataTypeFilter(self._nb_metadata, resources, parent=self)  # type: ignore[no-untyped-call]
        self.register_filter("filter_data_type", shown)  # type: ignore[no-untyped-call]
        # HTMLExporter's own method then parses the whole page, to give pictures an `alt`.
        with patch.object(getgrades, "Gradebook", self._gradebook):
            page, resources = TemplateExporter.from_notebook_node(self, notebook, resources)
        page = _finished(_UNDESCRIBED.sub(_NO_DESCRIPTION, page), resources)
        if sent_as := notebook.metadata.get(SUBMITTED_AS):  # `fetch_feedback` asks for that name
            copy = {f"{Path(sent_as).name}.html": page.encode()}
            resources["outputs"] = {**resources.get("outputs", {}), **copy}
        return page, resources

    @pass_context
    def markdown2html(self, context: Any, source: str) -> Any:
        if self.embed_images or context.get("cell", {}).get("attachments"):
            return super().markdown2html(context, source)
        return self._markdown(source)

    def _code(self, source: str, language: str | None = None, metadata: Any = None) -> Any:
        return self._highlighted(source, language or self._lexer)

    def _highlight(self, source: str, language: str | None) -> Any:
        return Highlight2HTML(pygments_lexer=language, parent=self)(source)  # type: ignore[no-untyped-call]

    def _prepare(self, notebook: Any, resources: Any) -> tuple[Any, Any]:
        """After nbgrader has put the gradebook's marks and comments into the cells."""
        cells = notebook.cells = [cell for cell in notebook.cells if kind_of(cell) != "marks"]
        _hide_tests(cells, self._clearer)
        for cell in cells:
            if role(cell).get("comment") == "No response." and "points" not in role(cell):
                role(cell)["comment"] = None  # the test below it says so
        is_unread = any(kind_of(cell) == "blank" for cell in cells)
        if not is_unread or any(role(cell).get("score") for cell in cells):
            totals = resources["nbgrader"]
            resources["grader_marks"] = _marks_table(
                cells, totals, self._unmarked(totals), self._markdown
            )
        return notebook, resources

    def _unmarked(self, names: Node) -> set[str]:
        """The cells that still await a person. nbgrader gives them as 0."""
        with self._gradebook(names["db_url"]) as book:
            keys = (names[key] for key in ("notebook", "assignment", "student"))
            grades = book.find_submission_notebook(*keys).grades
            return {g.name for g in grades if g.auto_score is None and g.manual_score is None}


def _finished(page: str, resources: Any) -> str:
    """With the table in place of nbgrader's list of nameless links."""
    page = page.replace("</head>", f"{_STYLE}</head>", 1)
    if not (marks_table := resources.get("grader_marks", "")):
        page = re.sub(r"\(Score: [^)<]*\)</h4>", "(not marked)</h4>", page, count=1)
    return _CONTENTS.sub(lambda _: marks_table, page, count=1)


def _marks_table(
    cells: list[Node], totals: Node, unmarked: set[str], markdown: Callable[[str], str]
) -> str:
    rows, comments, heading = [], list[str](), ""
    for cell in cells:
        labels, tag, ours = role(cell), tag_of(cell), cell["metadata"].get(OURS, {})
        if cell["cell_type"] == "markdown" and not is_answer(cell):
            heading = [heading, *re.findall(r"^#+ +(.+)", cell["source"], re.MULTILINE)][-1]
        if labels.get("comment"):
            comments.append(f"<div><i>{markdown(labels['comment'])}</i></div>")
        if "points" not in labels:
            continue
        score, points = labels["score"], labels["points"]
        kind = "test" if is_test(cell) else "task" if labels.get("task") else "answer"
        label = kind if _GENERATED_ID.fullmatch(tag) else tag
        named = f"{shortened(heading.strip(' #*'), 80)} ({label})" if heading else label
        anchor = tag if labels["grade"] else f"comment-{tag}"
        text = f'<a href="#{escape(anchor)}">{escape(ours.get("title", named))}</a>'
        if is_test(cell) and ours.get("score", score) != score:
            text += f" (set by your marker; the automatic mark was {marks(ours['score'])})"
        status = "passed" if score >= points else "failed"
        if tag in unmarked:
            status, text = "not_started", f"{text} (not marked yet)"
        rows.append(row(status, text + "".join(comments), out_of(score, points)))
        comments.clear()
    if comments:
        rows.append(row("", "Other comments" + "".join(comments), ""))
    if totals["late_penalty"]:
        rows.append(row("", "Late penalty", f"−{marks(totals['late_penalty'])}"))
    rows.append(row("", "<b>Total</b>", f"<b>{out_of(totals['score'], totals['max_score'])}</b>"))
    return f'<div id="toc">{table(rows)}</div>'


def _hide_tests(cells: list[Node], clearer: Any) -> None:
    hidden: dict[str, set[str]] = {}
    for cell in cells:
        if _is_restored(cell):
            before = _lines(cell["source"])
            clearer.preprocess_cell(cell, {}, 0)
            if lines := before - _lines(cell["source"]):
                hidden[tag_of(cell)] = lines
                cell["source"] = (
                    f"{cell['source'].rstrip()}\n# Hidden tests are not shown.".lstrip()
                )
    shown = {line for cell in cells if _is_restored(cell) for line in _lines(cell["source"])}
    secret = set().union(*hidden.values()) - shown
    answers = "\n".join(cell["source"] for cell in cells if is_answer(cell))
    names = {function or variable for function, variable in _DEFINED.findall(answers)}
    for cell in cells if secret else ():
        for output in cell.get("outputs", ()):
            _censor(output, secret, names)


def _is_restored(cell: Node) -> bool:
    """Autograding brings hidden lines back in a read-only cell too."""
    is_fixed = is_test(cell) or (role(cell).get("locked") and not is_answer(cell))
    return bool(is_fixed) and cell["cell_type"] == "code"


def _lines(text: str) -> set[str]:
    return set(filter(None, map(str.strip, text.splitlines())))


def _censor(output: Node, secret: set[str], names: set[str]) -> None:
    """A student's code can read the test that calls it, so all that it prints is filtered."""
    if "traceback" in output:
        output["traceback"] = list(_censored_traceback(output["traceback"], secret, names))
        output["evalue"] = _without(output["evalue"], secret)
    elif "text" in output:
        output["text"] = _without(output["text"], secret)
    elif any(_quoted(text, secret) for text in output["data"].values() if isinstance(text, str)):
        output["data"] = {"text/plain": _without(output["data"].get("text/plain", ""), secret)}


def _censored_traceback(entries: list[str], secret: set[str], names: set[str]) -> Iterator[str]:
    for entry in map(strip_ansi, entries):
        if (quoted := _quoted(entry, secret)) and _FRAME.match(entry):
            tested = sorted(names.intersection(re.findall(r"\w+", " ".join(quoted))))
            yield f"  In a hidden test{f' of {listed(tested)}' if tested else ''}"
        else:
            yield _without(entry, secret)


def _quoted(text: str, secret: set[str]) -> list[str]:
    lines = {each for line in _lines(text) for each in (line, _LINE_NUMBER.sub("", line).strip())}
    return [
        line
        for line in secret
        if line in lines
        or (len(line) >= _SHORTEST_QUOTE and any(form in text for form in _spellings(line)))
    ]


def _spellings(line: str) -> set[str]:
    """As `print`, `repr` and HTML give it."""
    return {line, repr(line)[1:-1], repr(f"{line}\"'")[1:-4], escape(line), escape(line, False)}


def _without(text: str, secret: set[str]) -> str:
    if not (quoted := set(_quoted(text, secret))):
        return text
    return "\n".join("[a hidden test]" if _quoted(x, quoted) else x for x in text.split("\n"))
