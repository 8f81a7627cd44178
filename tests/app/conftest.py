import gc
import sys
from contextlib import ExitStack, closing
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
    """Gives a branch of a fork server that is kept, since starting one takes a third of a test."""
    started = {}

    def branch(settings):
        key = sys.executable, repr(replace(settings, secrets=()))
        if key not in started:
            started[key] = stack.enter_context(closing(start_launcher(settings)))
        started[key].wait_until_ready()
        return started[key].branch()

    with ExitStack() as stack:
        yield branch if sys.platform == "linux" else start_launcher


@pytest.fixture(autouse=True)
def like_the_command(monkeypatch, warm_launcher):
    monkeypatch.setattr("grader.marking.launching.start_launcher", warm_launcher)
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
