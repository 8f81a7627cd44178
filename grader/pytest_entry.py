"""Lets plain pytest run a course's suites. It does nothing in any other project."""

import importlib
from pathlib import Path

import pytest

_PLUGINS = ("grader.suite.plugin", "grader.authoring.plain_pytest")


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("grader")
    group.addoption(
        "--grader-submission",
        type=lambda folder: Path(folder).resolve(),
        help="check these modules, unconfined",
    )
    group.addoption("--grader-seed", type=int, default=0, help="the seed of the checks' inputs")


@pytest.hookimpl(tryfirst=True)
def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> None:
    if file_path.parent.parts[-2:] == ("solutions", "suites"):
        for name in _PLUGINS:
            parent.config.pluginmanager.import_plugin(name)
        submission = parent.config.getoption("grader_submission")
        importlib.import_module(_PLUGINS[1]).make_importable(file_path.parent, submission)
