"""Makes what a student wrote or displayed safe to show: the formgrader would run its scripts."""

import base64
import html
import re
from dataclasses import replace
from typing import Any

from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from turbohtml.clean import OnDisallowed, Policy, Sanitizer

from grader.notebooks.nodes import Node, markdown_cell
from grader.text import printable, shortened

MAX_SHOWN_CHARACTERS = 128 * 1024
_MOST_RENDERED_CHARACTERS = 32 * 1024
_NEEDS_CARE = re.compile(r"<[a-zA-Z/!?]|\][(:]")
"""HTML, links and pictures."""
_BASE64 = re.compile(r"[A-Za-z0-9+/=\s]*")
_USUAL = Policy.relaxed()
_SANITIZER = Sanitizer(
    replace(
        _USUAL,
        tags=_USUAL.tags | {"audio", "video", "source", "details", "summary", "center", "font"},
        attributes={
            **_USUAL.attributes,
            "*": frozenset({"title", "style", "align", "color", "border"}),
            "a": frozenset({"href"}),
            "table": frozenset({"class"}),
            **dict.fromkeys(("audio", "video", "source"), frozenset({"src", "type", "controls"})),
        },
        attribute_values={"table": {"class": frozenset({"dataframe"})}},
        url_schemes=_USUAL.url_schemes | {"data"},
        remove_with_content=frozenset({"style"}),
        on_disallowed_tag=OnDisallowed.ESCAPE,
    )
)


def preformatted(text: str) -> str:
    """HTML on one line, in which neither Markdown nor MathJax finds anything to act on."""
    escaped = html.escape(text).translate({ord(c): f"&#{ord(c)};" for c in "\n$\\"})
    return f'<pre style="white-space: pre-wrap; word-break: normal; margin: 0">{escaped}</pre>'


def safe_cell(cell: Node) -> Node:
    """For one whose text is the student's."""
    text = printable(shortened(cell["source"], MAX_SHOWN_CHARACTERS))
    if cell["cell_type"] == "code":
        return cell | {"source": text}
    is_markdown = cell["cell_type"] == "markdown"
    shown = _safe_markdown(text, cell.get("attachments")) if is_markdown else preformatted(text)
    return markdown_cell(shown) | {"metadata": cell["metadata"]}


def safe_output(output: Node) -> Node:
    if "data" not in output:
        return output
    data, safe, metadata = output["data"], {}, {}
    texts = {kind: value for kind, value in data.items() if isinstance(value, str)}
    for kind, text in texts.items():
        if kind == "text/html":
            if "<script" not in text or "text/plain" not in texts:  # else it needs its script
                safe[kind] = _SANITIZER.sanitize(text)
        elif kind == "text/markdown":
            safe[kind] = _safe_markdown(text, None)
        elif kind == "image/svg+xml":  # as a picture, it runs nothing
            encoded = base64.b64encode(text.encode()).decode()
            safe.setdefault("text/html", f'<img src="data:{kind};base64,{encoded}">')
        elif kind in ("image/png", "image/jpeg", "image/gif") and _BASE64.fullmatch(text):
            safe[kind], metadata[kind] = text, _size(output["metadata"].get(kind))
        elif kind == "text/latex":
            safe[kind] = text.replace("<", r"\lt ")
        elif kind == "text/plain":
            safe[kind] = text
    return output | {"data": safe, "metadata": {k: size for k, size in metadata.items() if size}}


def _size(metadata: object) -> dict[str, int]:
    given = metadata if isinstance(metadata, dict) else {}
    return {key: given[key] for key in ("width", "height") if type(given.get(key)) is int}


def _safe_markdown(text: str, attachments: Any) -> str:
    if len(text) > _MOST_RENDERED_CHARACTERS:
        return preformatted(text)
    if not _NEEDS_CARE.search(text):
        return text
    try:
        renderer = IPythonRenderer(escape=False, attachments=attachments, exclude_anchor_links=True)
        page = MarkdownWithMath(renderer=renderer).render(text)
    except Exception:  # a missing attachment, say, which would break the whole page
        return preformatted(text)
    # On one line, so that Markdown leaves it as it is.
    return f"<div>{_SANITIZER.sanitize(page).replace(chr(10), '&#10;')}</div>"
