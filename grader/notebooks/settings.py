"""grader.toml, in the nbgrader course folder: which assignments are ours, and their seeds."""

from pathlib import Path
from typing import Literal

import tomlkit

from grader.course.models import Model
from grader.course.reading import read_model, read_text
from grader.files import write_atomically
from grader.sandbox.settings import Confinement

SETTINGS_FILE = "grader.toml"
_NEW_FILE = """\
# The assignments that grader marks. Keep this file from students: a seed decides the inputs.
format = 1
# With true, submitted code runs even on a machine that can't confine it.
unconfined = false
"""


class AssignmentSettings(Model):
    course: str
    """The folder with the suites, from the nbgrader course folder."""
    seed: int


class Settings(Model):
    format: Literal[1]
    unconfined: bool = False
    assignments: dict[str, AssignmentSettings] = {}  # noqa: RUF012 (pydantic copies it)

    def confinement(self, unconfined: bool = False) -> Confinement:
        return Confinement.IF_POSSIBLE if unconfined or self.unconfined else Confinement.REQUIRED


def read_settings(root: Path) -> Settings:
    path = root / SETTINGS_FILE
    return read_model(path, Settings) if path.exists() else Settings(format=1)


def save_assignment(root: Path, name: str, entry: AssignmentSettings, unconfined: bool) -> None:
    """Keeps the file's comments and other entries."""
    path = root / SETTINGS_FILE
    document = tomlkit.parse(read_text(path) if path.exists() else _NEW_FILE)
    if unconfined:
        document["unconfined"] = True
    assignments = document.setdefault("assignments", tomlkit.table(is_super_table=True))
    assignments.setdefault(name, tomlkit.table()).update(entry.model_dump())
    write_atomically(path, tomlkit.dumps(document))
