"""A feedback page for each learner, and one report on the class. Each is a single HTML file."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import lru_cache
from html import escape
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import jinja2
from markupsafe import Markup

from grader.course import Exercise, Quiz
from grader.files import replacing
from grader.reports.excerpts import excerpt, listings
from grader.reports.insight import Insight
from grader.reports.naming import file_name
from grader.reports.notes import UNCLAIMED, notes_on_losses
from grader.reports.terminal import RAN_INSIDE, SIGNS, confinement, failures_by_cause, percent
from grader.results import Report, SubmissionResult
from grader.sandbox.source import Modules
from grader.text import counted, marks

CLASS_PAGE = "index.html"
LEARNER_PAGES = "learners"
LOW_PERCENT = 50


class _Row(NamedTuple):
    """What the class report keeps of a result."""

    result: SubmissionResult
    scores: Sequence[tuple[str, float]]
    concerns: list[str]
    """Notes that may explain lost marks."""
    percent: float | None


def write_pages(
    report: Report,
    title: str,
    items: Sequence[Exercise | Quiz],
    folder: Path,
    code: Callable[[str], Modules] | None = None,
    unclaimed: Collection[str] = (),
) -> None:
    """`code` gives a learner's modules, by the id of their submission."""
    modules = lru_cache(maxsize=1)(code or (lambda learner: {}))
    templates = _templates(report=report, title=title, modules=modules)
    insight = Insight()
    rows, links, taken = [], {}, set[str]()
    for result in report.submissions:
        page = f"{LEARNER_PAGES}/{file_name(result.id, taken)}.html"
        _write(templates.get_template("learner.html"), folder / page, result=result)
        insight.add(result)
        links[result.id] = quote(page)
        rows.append(_row(result))
    _write(
        templates.get_template("class.html"),
        folder / CLASS_PAGE,
        insight=insight,
        items=items,
        exercises=[item for item in items if isinstance(item, Exercise)],
        quizzes=[item for item in items if isinstance(item, Quiz)],
        rows=rows,
        links=links,
        unclaimed=unclaimed,
    )


def with_code(sentence: str) -> Markup:
    """Escaped, and with what is in `backticks` shown as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(sentence)))


def _row(result: SubmissionResult) -> _Row:
    scores = [(item.status, item.score) for item in result.items]
    share = None if result.score is None else percent(result.score, result.max_score or 1)
    lost_marks = result.score is not None and not result.reaches(100)
    concerns = [*result.notes, *notes_on_losses(result)] if lost_marks else []
    return _Row(replace(result, items=()), scores, concerns, share)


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
    templates.globals.update(excerpt=excerpt, listings=listings, confinement=confinement)
    templates.globals.update(RAN_INSIDE=RAN_INSIDE, UNCLAIMED=UNCLAIMED, LOW_PERCENT=LOW_PERCENT)
    return templates


def _write(template: jinja2.Template, path: Path, **values: Any) -> None:
    with replacing(path) as file:
        for part in template.generate(values):
            file.write(part.encode(errors="backslashreplace"))
