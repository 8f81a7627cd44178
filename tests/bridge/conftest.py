import shutil
import sys
from functools import cache

import pytest
from nbgrader.api import get_alembic_version
from nbgrader.apps.api import NbGraderAPI

from bridge.classroom import DUE, NAME
from bridge.ordinary import DOUBLING, Classroom
from grader.notebooks.config import load_nbgrader
from grader.notebooks.creation import create_assignment
from support import ENVIRONMENT

ALEMBIC_VERSION = cache(get_alembic_version)
"""nbgrader starts a process to find it, for each new gradebook."""


@pytest.fixture(autouse=True)
def own_environment(monkeypatch):
    """nbgrader in this process needs `alembic` on PATH, and puts its folder on the import path."""
    monkeypatch.setenv("PATH", ENVIRONMENT["PATH"])
    monkeypatch.setattr("nbgrader.api.get_alembic_version", ALEMBIC_VERSION)
    monkeypatch.setattr(sys, "path", list(sys.path))


@pytest.fixture
def api():
    """What the formgrader's buttons call, for a course folder."""

    def opened(root):
        app = load_nbgrader(root)
        return NbGraderAPI(app.coursedir, parent=app)

    return opened


@pytest.fixture
def root(tmp_path, tmp_path_factory, api, monkeypatch):
    """The current folder: a course with `he` and the quiz, generated and with a due date."""
    model = tmp_path_factory.getbasetemp() / "model course"
    if not model.exists():
        create_assignment(model, None, ["he", NAME], None, unconfined=False)
        assert api(model).generate_assignment(NAME)["success"]
        with api(model).gradebook as gradebook:
            gradebook.update_or_create_assignment(NAME, duedate=DUE)
    monkeypatch.chdir(shutil.copytree(model, tmp_path / "course"))
    return tmp_path / "course"


@pytest.fixture
def classroom(tmp_path, api, monkeypatch):
    """Makes an ordinary nbgrader course, as the current folder."""

    def made(notebooks=None, **options):
        room = Classroom(tmp_path / "course", api, notebooks or {"one": DOUBLING}, **options)
        monkeypatch.chdir(room.root)
        return room

    return made
