"""Lets plain pytest run a course's suites. It does nothing in any other project."""

import sys
from pathlib import Path

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("grader")
    group.addoption("--grader-submission", type=Path, help="check these modules, unconfined")
    group.addoption("--grader-seed", type=int, default=0, help="the seed of the checks' inputs")


@pytest.hookimpl(tryfirst=True)
def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> None:
    if file_path.parent.parts[-2:] == ("solutions", "suites"):
        if str(file_path.parent) not in sys.path:  # for the suites' helpers, in any import mode
            sys.path.append(str(file_path.parent))
        parent.config.pluginmanager.import_plugin("grader.suite.plugin")
