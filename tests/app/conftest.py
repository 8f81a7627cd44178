import gc
import sys

import pytest

from app.driving import small_course
from grader.course import load_course
from grader.workspace import create_workspace, find_workspace
from support import COURSE, write_files

collect_ignore = ["released_workspace", *["test_terminal.py"] * (sys.platform == "win32")]


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(autouse=True)
def like_the_command(monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    thresholds = gc.get_threshold()
    gc.set_threshold(50_000)
    yield
    gc.set_threshold(*thresholds)


@pytest.fixture
def course(tmp_path):
    return small_course(tmp_path / "course")


@pytest.fixture
def workspace(tmp_path, course):
    return create_workspace(tmp_path / "workspace", course)


@pytest.fixture
def kit(tmp_path, course):
    return find_workspace(load_course(write_files(tmp_path / "kit", course.kit())).root)


@pytest.fixture
def bundled(tmp_path):
    return create_workspace(tmp_path / "bundled", COURSE)
