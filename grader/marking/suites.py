"""Collects the hidden suites once, and reruns their checks. The only user of pytest's internals."""

import inspect
import math
import os
import sys
import traceback
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest
from _pytest.config import get_config

from grader.course import Course
from grader.errors import CourseError
from grader.suite import plugin

_UNUSED_PLUGINS = """
    cacheprovider capture debugging doctest faulthandler junitxml legacypath logging pastebin
    setuponly setupplan stepwise subtests terminal threadexception unittest unraisableexception
    warnings
"""


@dataclass(frozen=True, eq=False)
class Check:
    id: str
    title: str
    weight: float
    item: pytest.Function
    plain: bool
    """Whether it is a bare function that asks for our fixtures alone."""

    def run(self) -> None:
        """Run the test function with its fixtures. No report or traceback is rendered."""
        item = self.item
        if self.plain:  # pytest's fixture machinery would take as long as many a check
            subject = item.stash[plugin.SUBJECT]
            item.obj(**{name: getattr(subject, name) for name in item._fixtureinfo.argnames})
            return
        state = item.session._setupstate
        item._initrequest()
        # Tearing down as far as the module keeps module-scoped fixtures for the next check.
        module: Any = item.parent
        state.teardown_exact(module)
        try:
            state.setup(item)
            item.runtest()
        finally:
            state.teardown_exact(module)

    def blame(self, error: BaseException, what: str) -> CourseError:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if Path(frame.filename) == self.item.path]
        line = f", line {lines[-1]}" if lines else ""
        return CourseError(f"{self.item.path}{line}: {self.item.name}: {what}")


def collect(course: Course, exercises: Iterable[str]) -> dict[str, list[Check]]:
    checks: dict[str, list[Check]] = {name: [] for name in exercises}
    paths = [course.suite_path(name) for name in checks]
    for path in paths:
        if not path.is_file():
            raise CourseError(f"{path} is missing: write the exercise's suite there")
    for item in _collect_items(course.suites, paths) if paths else ():
        checks[plugin.exercise_of(item)].append(_check(item))
    for name, found in checks.items():
        if not found:
            raise CourseError(f"{course.suite_path(name)} has no checks: add a test_ function")
        if len({check.id for check in found}) < len(found):
            raise CourseError(f"{course.suite_path(name)}: two checks share a name: rename one")
    return checks


class _Problems:
    def __init__(self) -> None:
        self.first: CourseError | None = None

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.skipped and not self.first:
            self.first = CourseError(f"{report.nodeid} is skipped, so it marks nothing: mend that")

    def pytest_exception_interact(self, node: pytest.Collector, call: pytest.CallInfo[Any]) -> None:
        if call.excinfo and not self.first:
            self.first = _import_problem(node.path, call.excinfo.value)


def _collect_items(folder: Path, paths: list[Path]) -> list[Any]:
    # No setting, plugin or conftest.py is taken from the current folder or the environment.
    arguments = ["-c", os.devnull, f"--rootdir={folder}", f"--confcutdir={folder}"]
    arguments += ["--assert=plain", "--disable-plugin-autoload", f"-p{plugin.__name__}"]
    arguments += [f"-pno:{name}" for name in _UNUSED_PLUGINS.split()]
    arguments += map(str, paths)
    problems, import_path = _Problems(), list(sys.path)
    shadowed = {p.stem: sys.modules.pop(p.stem) for p in folder.glob("*.py") if _is_local(p.stem)}
    try:
        with pytest.MonkeyPatch.context() as patch:
            for name in ("PYTEST_ADDOPTS", "PYTEST_PLUGINS"):
                patch.delenv(name, raising=False)
            manager = get_config(arguments).pluginmanager
            manager.register(problems)
            config = manager.hook.pytest_cmdline_parse(pluginmanager=manager, args=arguments)
        vars(config.option).update(tbstyle="short", fulltrace=False, showlocals=False, verbose=0)
        session = pytest.Session.from_config(config)
        config._do_configure()
        config.hook.pytest_sessionstart(session=session)
        items = list(session.perform_collect())
    except Exception as error:
        raise problems.first or _import_problem(folder / "conftest.py", error) from None
    finally:
        # Another course in this process may have suites and helpers of the same names.
        sys.path[:] = import_path
        for file in folder.glob("*.py"):
            if getattr(sys.modules.get(file.stem), "__file__", None) == str(file):
                del sys.modules[file.stem]
        sys.modules.update(shadowed)
    if problems.first:
        raise problems.first
    return items


def _is_local(module: str) -> bool:
    return module in sys.modules and module.startswith(("test_", "conftest"))


def _import_problem(path: Path, error: BaseException) -> CourseError:
    error = error.__cause__ or error
    if isinstance(error, SyntaxError):
        return CourseError(f"{error.filename}, line {error.lineno}: {error.msg}: mend that line")
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if Path(frame.filename).parent == path.parent]
    where = f"{own[-1].filename}, line {own[-1].lineno}" if own else str(path)
    return CourseError(f"{where}: the suite can't be loaded: {type(error).__name__}: {error}")


def _is_plain(item: pytest.Function) -> bool:
    fixtures = item._fixtureinfo.name2fixturedefs
    return (
        item.cls is None
        and not (inspect.iscoroutinefunction(item.obj) or inspect.isasyncgenfunction(item.obj))
        and all(
            name in fixtures and fixtures[name][-1].func.__module__ == plugin.__name__
            for name in item.fixturenames
            if name != "request"
        )
        and "request" not in item._fixtureinfo.argnames
    )


def _check(item: pytest.Function) -> Check:
    where = f"{item.path}: {item.name}"
    for mark in item.iter_markers():
        if mark.name in ("skip", "skipif", "xfail"):
            raise CourseError(f"{where}: a check can't be marked {mark.name}: remove the mark")
    points = item.get_closest_marker("points")
    weight = next(iter(points.args), None) if points else 1
    if not isinstance(weight, int | float) or not 0 < weight < math.inf:
        raise CourseError(f"{where}: points: give a number above 0")
    name = item.originalname.removeprefix("test_")
    title = (inspect.getdoc(item.function) or name.replace("_", " ")).partition("\n")[0]
    case = item.name.removeprefix(item.originalname)
    return Check(
        name + case, f"{title.removesuffix('.')} {case}".strip(), weight, item, _is_plain(item)
    )
