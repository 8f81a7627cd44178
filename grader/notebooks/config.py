"""An nbgrader course's two files of settings: nbgrader_config.py, and our grader.toml."""

import json
import logging
from contextlib import chdir
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import tomlkit
from nbgrader.apps import AutogradeApp
from pydantic import Field, model_validator

from grader.course.models import Model
from grader.course.reading import read_model, read_text
from grader.errors import UsageError
from grader.files import write_atomically
from grader.sandbox.settings import Confinement

CONFIG_FILE = "nbgrader_config.py"
SETTINGS_FILE = "grader.toml"
_NEW_SETTINGS = """\
# The assignments that grader marks. Keep this file from students: a seed decides the inputs.
format = 1
# With true, submitted code runs even on a machine that can't confine it.
unconfined = false
"""
_OWN_EXCHANGE = 'c.Exchange.root = str(Path(__file__).resolve().parent / "exchange")'
# Named, not imported: nbgrader carries on after a failed import, but stops at a bad name.
_HOOKS = {
    "GenerateAssignment": "grader.notebooks.hooks.ReleaseExporter",
    "Autograde": "grader.notebooks.hooks.AutogradeExporter",
    "GenerateFeedback": "grader.notebooks.hooks.FeedbackExporter",
}
_EXPORT = "grader.notebooks.hooks.CsvExport"
_EXPORT_LINES = [
    "# In `nbgrader export`, work that could not be marked has no score, in place of 0.",
    f'c.ExportApp.plugin_class = "{_EXPORT}"',
]


class AssignmentSettings(Model):
    """Empty for an assignment that was not made from a course."""

    course: str | None = None
    """The folder with the suites, from the nbgrader course folder."""
    seed: int | None = None

    @model_validator(mode="after")
    def _both_or_neither(self) -> Self:
        if (self.course is None) != (self.seed is None):
            raise ValueError("course and seed go together: set both")
        return self


class BridgeSettings(Model):
    format: Literal[1] = 1
    unconfined: bool = False
    use_this_python: bool = False
    """Even for a notebook whose kernel is another Python."""
    # What cells may use:
    readable: list[str] = Field(default_factory=list)
    programs: list[str] = Field(default_factory=list)
    environment: list[str] = Field(default_factory=list)
    memory_mib: Annotated[int, Field(ge=32)] = 2048
    folder_mib: Annotated[int, Field(ge=1)] = 256
    assignments: dict[str, AssignmentSettings] = Field(default_factory=dict)

    @property
    def confinement(self) -> Confinement:
        return Confinement.IF_POSSIBLE if self.unconfined else Confinement.REQUIRED


def read_settings(root: Path, unconfined: bool = False) -> BridgeSettings:
    path = root / SETTINGS_FILE
    settings = read_model(path, BridgeSettings) if path.exists() else BridgeSettings()
    return settings.model_copy(update={"unconfined": True}) if unconfined else settings


def save_assignment(root: Path, name: str, entry: AssignmentSettings, unconfined: bool) -> None:
    """Keeps the file's comments and other entries."""
    path = root / SETTINGS_FILE
    document = tomlkit.parse(read_text(path) if path.exists() else _NEW_SETTINGS)
    if unconfined:
        document["unconfined"] = True
    assignments = document.setdefault("assignments", tomlkit.table(is_super_table=True))
    assignments.setdefault(name, tomlkit.table()).update(entry.model_dump(exclude_none=True))
    write_atomically(path, tomlkit.dumps(document))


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
    lines += [comment, *hooks] if hooks else []
    return lines if "plugin_class" in config.ExportApp else [*lines, *_EXPORT_LINES]


def guard_export(config: Any, root: Path) -> str | None:
    """Keeps unmarked work from being exported as 0. Gives what the instructor should know.

    nbgrader also reads settings as JSON, so the instructor's own file can stay as it is.
    """
    plugin, path = config.ExportApp.get("plugin_class"), (root / CONFIG_FILE).with_suffix(".json")
    if plugin == _EXPORT:
        return None
    if plugin is not None:
        return "Your own export plugin may give 0 for work that is not marked: mark it first."
    try:
        settings = json.loads(path.read_bytes()) if path.exists() else {}
        settings.setdefault("ExportApp", {})["plugin_class"] = _EXPORT
        write_atomically(path, json.dumps(settings, indent=1) + "\n")
    except (OSError, ValueError) as error:
        return f"`nbgrader export` gives 0 for unmarked work, since {path} can't be set: {error}"
    return f"Wrote {path.name}, so that `nbgrader export` gives such work no score."


def append_lines(root: Path, lines: list[str]) -> None:
    if not lines:
        return
    if _OWN_EXCHANGE in lines:
        (root / "exchange").mkdir(exist_ok=True)
    path = root / CONFIG_FILE
    before = path.read_bytes() if path.exists() else b""  # in whatever encoding it has
    gap = b"\n" if before and not before.endswith(b"\n") else b""
    write_atomically(path.resolve(), before + gap + "\n".join([*lines, ""]).encode())


def _course_id(root: Path) -> str:
    # The exchange uses the id in glob patterns.
    return "".join(c if c.isalnum() or c in "-_." else "-" for c in root.name) or "course"
