"""A feedback page for each learner, and one report on the class. Each is a single HTML file."""

import hashlib
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2

from grader.course import Exercise, Quiz
from grader.files import replacing
from grader.reports.insight import Insight
from grader.reports.markup import with_code
from grader.reports.terminal import SIGNS, failures_by_cause, percent
from grader.results import Report
from grader.text import counted, marks

CLASS_PAGE = "index.html"
LEARNER_PAGES = "learners"
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)  # on Windows
_MOST_NAME_CHARACTERS = 56  # of up to four bytes each, in a name of at most 255


def write_pages(report: Report, title: str, items: Sequence[Exercise | Quiz], folder: Path) -> None:
    templates = _templates(report=report, title=title)
    insight = Insight()
    rows, links, taken = [], {}, set[str]()
    for result in report.submissions:
        page = f"{LEARNER_PAGES}/{_file_name(result.id, taken)}.html"
        _write(templates.get_template("learner.html"), folder / page, result=result)
        insight.add(result)
        links[result.id] = quote(page)
        rows.append((replace(result, items=()), [(i.status, i.score) for i in result.items]))
    _write(
        templates.get_template("class.html"),
        folder / CLASS_PAGE,
        insight=insight,
        items=items,
        exercises=[item for item in items if isinstance(item, Exercise)],
        quizzes=[item for item in items if isinstance(item, Quiz)],
        rows=rows,
        links=links,
    )


def _templates(**shared: Any) -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        auto_reload=False,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(marks=marks, counted=counted, with_code=with_code)
    templates.globals.update(shared, signs=SIGNS, percent=percent, causes=failures_by_cause)
    return templates


def _write(template: jinja2.Template, path: Path, **values: Any) -> None:
    with replacing(path) as file:
        for part in template.generate(values):
            file.write(part.encode(errors="backslashreplace"))


def _file_name(name: str, taken: set[str]) -> str:
    """The id where it makes a harmless file name of its own; otherwise part of it, and its hash."""
    kept = (c if unicodedata.category(c)[0] in "LMN" or c in " ._-" else "_" for c in name)
    safe = "".join(kept)[:_MOST_NAME_CHARACTERS].strip(" .-")
    if _DEVICE.match(safe):
        safe = f"_{safe}"
    if safe != name or _as_compared(safe) in taken:
        safe += f"_{hashlib.sha256(name.encode()).hexdigest()[:12]}"
    taken.add(_as_compared(safe))
    return safe


def _as_compared(name: str) -> str:
    """By the file systems of macOS and Windows."""
    return unicodedata.normalize("NFC", name).casefold()
