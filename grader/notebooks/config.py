"""Reads a course's nbgrader configuration, and adds our lines to it."""

import logging
from contextlib import chdir
from pathlib import Path
from typing import Any

from nbgrader.apps import AutogradeApp

from grader.course.reading import read_text
from grader.errors import UsageError
from grader.files import write_atomically

CONFIG_FILE = "nbgrader_config.py"
_OWN_EXCHANGE = 'c.Exchange.root = str(Path(__file__).resolve().parent / "exchange")'
# Named, not imported: nbgrader carries on after a failed import, but stops at a bad name.
_HOOKS = {
    "GenerateAssignment": "grader.notebooks.hooks.ReleaseExporter",
    "Autograde": "grader.notebooks.hooks.AutogradeExporter",
    "GenerateFeedback": "grader.notebooks.hooks.FeedbackExporter",
}


def load_nbgrader(root: Path) -> Any:
    """The application that `nbgrader autograde` would be in this folder, configured alike."""
    app = AutogradeApp(log_level=logging.CRITICAL, raise_config_file_errors=True)
    try:
        with chdir(root):
            app.initialize([])
    except Exception as error:
        raise UsageError(
            f"{root / CONFIG_FILE} can't be loaded: {type(error).__name__}: {error}"
        ) from None
    return app


def missing_lines(app: Any, root: Path) -> list[str]:
    """What the config lacks. A setting that the instructor has made is never overridden."""
    config, lines = app.config, []
    if not (root / CONFIG_FILE).exists():
        lines.append("c = get_config()")
        if "course_id" not in config.CourseDirectory:
            lines.append(f"c.CourseDirectory.course_id = {_course_id(root)!a}")
        if "root" not in config.Exchange and "ExchangeFactory" not in config:
            lines.insert(0, "from pathlib import Path\n")
            lines.append(_OWN_EXCHANGE)
    hooks = []
    for command, hook in _HOOKS.items():
        present = config[command].get("exporter_class")
        if present is None:
            hooks.append(f'c.{command}.exporter_class = "{hook}"')
        elif present != hook and command == "Autograde":
            raise UsageError(
                f"{root / CONFIG_FILE} sets Autograde.exporter_class, which grader needs: "
                "remove that line."
            )
    comment = "\n# grader marks the assignments in grader.toml. All others are left to nbgrader."
    return [*lines, comment, *hooks] if hooks else lines


def append_lines(root: Path, lines: list[str]) -> None:
    if not lines:
        return
    if _OWN_EXCHANGE in lines:
        (root / "exchange").mkdir(exist_ok=True)
    path = root / CONFIG_FILE
    before = [read_text(path).rstrip("\n")] if path.exists() else []
    write_atomically(path.resolve(), "\n".join([*before, *lines, ""]))


def _course_id(root: Path) -> str:
    # The exchange uses the id in glob patterns.
    return "".join(c if c.isalnum() or c in "-_." else "-" for c in root.name) or "course"
