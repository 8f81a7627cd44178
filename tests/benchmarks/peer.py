"""The least that plain pytest needs to run the bundled suites: it reads no course."""

import importlib
from pathlib import Path
from types import SimpleNamespace

import pytest

from grader.authoring.plain_pytest import _grader_check, local_session  # noqa: F401
from grader.pytest_entry import pytest_addoption  # noqa: F401
from grader.sandbox.source import Chunk

pytest_plugins = ["grader.suite.plugin"]
COURSE = SimpleNamespace(
    manifest=SimpleNamespace(packages=()), provided_modules={}, with_provided=dict
)


@pytest.fixture(scope="module")
def _grader_session(request):
    name = request.path.stem.removeprefix("test_")
    file = request.config.getoption("grader_submission") / "exercises" / f"{name}.py"
    modules = {name: [Chunk(file.name, file.read_text(encoding="utf-8"))]}
    with local_session(COURSE, name, modules, Path.cwd()) as session:
        yield session, lambda: importlib.import_module(name)
