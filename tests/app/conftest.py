import sys
from contextlib import ExitStack, closing
from copy import copy
from dataclasses import replace

import pytest

from app.driving import small_course
from grader.course import load_course
from grader.sandbox.parent.launch import start_launcher
from grader.workspace import create_workspace, find_workspace
from support import COURSE, write_files

collect_ignore = ["released_workspace", *["test_terminal.py"] * (sys.platform == "win32")]


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def warm_launcher():
    """In place of `start_launcher`: the apps share one, since each takes long to warm up."""
    started = {}

    def shared(settings):
        key = sys.executable, repr(replace(settings, secrets=()))
        if key not in started:
            started[key] = stack.enter_context(closing(start_launcher(settings)))
        lent = copy(started[key])
        lent.close = lambda: None
        return lent

    with ExitStack() as stack:
        yield shared


@pytest.fixture(autouse=True)
def like_the_command(monkeypatch, warm_launcher):
    monkeypatch.setattr("grader.marking.launching.start_launcher", warm_launcher)
    monkeypatch.delenv("NO_COLOR", raising=False)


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
