"""Prints report lines, in colour where that is wanted."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import typer

from grader.text import printable

if TYPE_CHECKING:
    from grader.reports.terminal import Line

_STYLES: dict[str, dict[str, Any]] = {
    "passed": {"fg": "green"},
    "failed": {"fg": "red"},
    "not_started": {"dim": True},
    "mistake": {"bold": True},
    "heading": {"bold": True},
}


def show(lines: Iterable["Line"]) -> None:
    styles = {} if os.environ.get("NO_COLOR") else _STYLES
    for written, style in lines:
        text = printable(written)
        typer.echo(typer.style(text, **styles[style]) if style in styles else text)
