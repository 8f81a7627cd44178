"""Finds the checks in an exercise's suite. Every test counts, or the course is refused."""

import ast
import importlib
import inspect
import math
import re
import sys
import traceback
import unittest
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest

from grader.course import Course
from grader.course.reading import read_text
from grader.errors import CourseError
from grader.marking import asserts
from grader.marking.imports import Finder
from grader.marking.intercepts import reading_at_hand
from grader.sandbox.pytest_driver import (
    Address,
    Driver,
    Importer,
    SourceFile,
    applies,
    arguments_of,
    fixtures_of,
)
from grader.sandbox.source import module_name
from grader.suite import plugin

CURRENT_FOLDER = "cwd"
NO_CASES = "its list of cases is empty"
_TEST_FILE = re.compile(r"test[\w-]*|[\w-]*_tests?", re.IGNORECASE)
_READS_FILES = re.compile(r"\b(open|Path|tmp_path\w*|tmpdir|tempfile|os|read_\w+|load\w*)\b")
_LEFT_OUT = "mend that, or list it under `skip` in course.toml"


@dataclass(frozen=True, eq=False)
class Check:
    id: str
    title: str
    weight: float
    name: str = ""
    """As pytest calls it."""
    address: Address = Address("", (), "", 0)  # noqa: RUF009 (immutable)
    arguments: tuple[str, ...] | None = None
    """Its fixtures, if all are our own. pytest's machinery is slower than many a check."""
    seconds: float = 0.0
    """What its `timeout` mark allows."""


class Suite:
    """An exercise's tests. `load_reference` gives the solution of any exercise, as a module."""

    def __init__(
        self,
        course: Course,
        exercise: str,
        driver: Driver,
        load_reference: Callable[[str], ModuleType],
    ) -> None:
        self.course, self.exercise, self.driver = course, course.exercises[exercise], driver
        self.path, self.load_reference = course.suite_path(exercise), load_reference
        self.folder = course.suites / exercise
        """For its further test files, helpers and data."""
        self.files, self.tests, self.conftests = self._find_files()
        if not self.tests:
            raise CourseError(f"{self.path} is missing: write the exercise's suite there")
        self.path = Path(self.files[self.tests[0]].path)
        self.importer = Importer(self.files, asserts.KeepOperands().visit, asserts.NAMES)
        self.exercises = {
            **{name: id for id in course.exercises for name in _spellings(id)},
            **course.aliases(exercise),
            self.exercise.module: exercise,
        }
        self.finder = Finder(self.importer, self.exercises, load_reference)
        self.items: dict[Address, Any] = {}
        self.stated_points = 0.0
        """The sum of its tests' `@weight`s."""
        with self.finder.installed(), driver.scratch_fixtures(), reading_at_hand(self.data_at_hand):
            self.checks = self._read_checks()
        # A suite that has never heard of the `learner` fixture has its own way to the code.
        asks = {name for item in self.items.values() for name in item.fixturenames}
        imports_work = not self.exercises.keys().isdisjoint(self.finder.modules)
        self.is_ordinary = imports_work or "learner" not in asks

    @cached_property
    def hidden_files(self) -> dict[str, SourceFile]:
        """Its own modules, and the helpers that they may import."""
        found, pending = {}, [*self.tests, *self.conftests]
        while pending:
            name = pending.pop()
            if name not in found and Path(self.files[name].path).is_relative_to(self.course.suites):
                found[name] = self.files[name]
                words = set(re.findall(r"\w+", found[name].text))
                pending += (other for other in self.files if other.rpartition(".")[2] in words)
        return found

    @cached_property
    def data(self) -> dict[str, Path]:
        """The data files in its folder, by their paths from there."""
        own = self.course.files(str(self.folder.relative_to(self.course.root)))
        return {p.relative_to(self.folder).as_posix(): p for p in own if p.suffix != ".py"}

    @cached_property
    def data_at_hand(self) -> dict[str, Path]:
        """Those that its tests, and they alone, find in the current folder."""
        prefix = f"{CURRENT_FOLDER}/"
        return {n.removeprefix(prefix): p for n, p in self.data.items() if n.startswith(prefix)}

    @cached_property
    def text(self) -> str:
        return "\n".join(file.text for file in self.hidden_files.values())

    @cached_property
    def words(self) -> set[str]:
        return set(re.findall(r"\w+", self.text))

    @cached_property
    def reads_files(self) -> bool:
        return bool(self.course.provided or _READS_FILES.search(self.text))

    @property
    def may_use_files(self) -> bool:
        """An ordinary suite always may, whatever its text shows."""
        return self.is_ordinary or self.reads_files

    def import_tests(self) -> tuple[dict[str, ModuleType], list[ModuleType]]:
        """The test modules by name, and the conftests, nearest first."""
        conftests = [importlib.import_module(name) for name in self.conftests]
        return {name: importlib.import_module(name) for name in self.tests}, conftests

    def collect(
        self, tests: dict[str, ModuleType], conftests: list[ModuleType]
    ) -> dict[Address, Any]:
        found = (self.driver.collect(module, conftests) for module in tests.values())
        return {address: item for items in found for address, item in items.items()}

    def where(self, check: Check, error: BaseException) -> str:
        path = self.files[check.address.module].path
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == path]
        return f"{path}{f', line {lines[-1]}' if lines else ''}: {check.name}"

    def _find_files(self) -> tuple[dict[str, SourceFile], list[str], list[str]]:
        """Provided modules, then helpers for all suites, then those in this one's own folder."""
        course, own = self.course, self.folder
        paths = {module_name(name): path for name, path in course.provided.items()}
        paths = {name: path for name, path in paths.items() if path.suffix == ".py"}
        paths |= course.suite_helpers
        local = sorted(own.rglob("*.py"), key=lambda path: (len(path.parts), path))
        shared = {"shared_conftest": paths["conftest"]} if "conftest" in paths else {}
        # Any of its folders may be on the import path: a/b.py is a.b, and b too.
        libraries = {"numpy", *sys.stdlib_module_names, *course.manifest.packages}
        for path in reversed(local):
            parts = module_name(path.relative_to(own).as_posix()).split(".")
            tails = (parts[n:] for n in range(len(parts)))
            paths |= {".".join(tail): path for tail in tails if tail[0] not in libraries}
        more = [p for p in local if _TEST_FILE.fullmatch(p.stem) and "def test" in read_text(p)]
        main = {self.path.stem: self.path} if self.path.is_file() else {}
        paths |= main
        tests = main | {self._name_for(path, paths): path for path in more}
        conftests = {self._name_for(p, paths): p for p in reversed(local) if p.stem == "conftest"}
        paths |= tests | conftests | shared
        files = {name: SourceFile(str(path), read_text(path)) for name, path in paths.items()}
        return files, [*tests], [*conftests, *shared]

    def _name_for(self, path: Path, paths: dict[str, Path]) -> str:
        """In a package only if it needs one, since its folder may be named like the exercise."""
        name = module_name(path.relative_to(self.folder).as_posix())
        if re.search(r"(?m)^\s*from +\.", read_text(path)):
            return name
        return (
            path.stem
            if paths.get(path.stem) == path
            else f"{self.exercise.id}/{name}".replace(".", "/")
        )

    def _read_checks(self) -> list[Check]:
        try:
            with warnings.catch_warnings(record=True, action="always") as warned:
                self.items = self.collect(*self.import_tests())
        except (Exception, SystemExit, pytest.skip.Exception, pytest.fail.Exception) as error:
            raise self._loading_problem(error) from None
        ids = _distinct_ids(self.items)
        left_out = dict(self._uncollected(warned))
        left_out |= {ids[a]: why for a, item in self.items.items() if (why := _why_not_run(item))}
        if refused := {
            name: why for name, why in left_out.items() if name not in self.exercise.skip
        }:
            raise LeftOut(self.path, refused)
        if unknown := set(self.exercise.skip) - {*left_out, *ids.values()}:
            raise CourseError(
                f"{self.path} has no {min(unknown)}: take it off `skip` in course.toml"
            )
        wanted = [address for address in self.items if ids[address] not in self.exercise.skip]
        if not wanted:
            raise CourseError(f"{self.path} has no checks: add a test_ function")
        checks = [_check(ids[address], address, self.items[address]) for address in wanted]
        # As on Gradescope, once any test has a `@weight`, those without earn nothing.
        weights = [getattr(self.items[address].function, "__weight__", 0) for address in wanted]
        if not all(
            isinstance(weight, int | float) and 0 <= weight < math.inf for weight in weights
        ):
            raise CourseError(f"{self.path}: weight: give a number that is 0 or more")
        self.stated_points = sum(weights)
        if self.stated_points:
            return [replace(c, weight=weight) for c, weight in zip(checks, weights, strict=True)]
        return checks

    def _uncollected(self, warned: list[warnings.WarningMessage]) -> Iterator[tuple[str, str]]:
        for warning in warned:
            found = re.match(r"cannot collect (?:test class )?'(\w+)'", str(warning.message))
            if found and Path(warning.filename).is_relative_to(self.course.suites):
                yield found[1], f"pytest {warning.message}"
        for module in self.tests:
            tree = ast.parse(self.files[module].text)
            for body in (tree.body, *(n.body for n in tree.body if isinstance(n, ast.ClassDef))):
                tests = [
                    node
                    for node in body
                    if isinstance(node, ast.FunctionDef | ast.ClassDef)
                    and node.name.startswith(("test", "Test"))
                ]
                last = {node.name: node for node in tests}
                for node in (node for node in tests if last[node.name] is not node):
                    yield f"{node.name}@{node.lineno}", "a later test of the same name replaces it"

    def _loading_problem(self, error: BaseException) -> CourseError:
        if isinstance(error, CourseError):
            return error
        if isinstance(error, pytest.skip.Exception | unittest.SkipTest):
            return CourseError(f"{self.path} is skipped ({error}), so it marks nothing: mend that")
        if isinstance(error, SyntaxError):
            return CourseError(
                f"{error.filename}, line {error.lineno}: {error.msg}: mend that line"
            )
        frames = traceback.extract_tb(error.__traceback__)
        own = [f for f in frames if Path(f.filename).is_relative_to(self.course.root)]
        where = f"{own[-1].filename}, line {own[-1].lineno}" if own else str(self.path)
        return CourseError(f"{where}: the suite can't be loaded: {type(error).__name__}: {error}")


class LeftOut(CourseError):
    """Tests that would not count. `reasons` has them by the name that `skip` takes."""

    def __init__(self, path: Path, reasons: dict[str, str]) -> None:
        super().__init__(path, reasons)
        self.reasons = reasons

    def __str__(self) -> str:
        path = self.args[0]
        return "\n".join(
            f"{path}: {name}: {why}: {_LEFT_OUT}" for name, why in self.reasons.items()
        )


def _spellings(id: str) -> tuple[str, ...]:
    return id, f"exercises.{id}", id.replace("_", "-")


def _distinct_ids(items: dict[Address, Any]) -> dict[Address, str]:
    """A test's name, with its class and then its module where names would collide."""
    ids = {address: item.name.removeprefix("test_") for address, item in items.items()}
    for prefix in (lambda a: a.classes, lambda a: (a.module,)):
        taken = Counter(ids.values())
        ids = {a: ".".join([*prefix(a), id]) if taken[id] > 1 else id for a, id in ids.items()}
    return ids


def _why_not_run(item: Any) -> str | None:
    for mark in item.iter_markers():
        if "empty parameter set" in str(mark.kwargs.get("reason")):
            return NO_CASES
        if mark.name == "skip" or (mark.name in ("skipif", "xfail") and applies(item, mark)):
            return f"a check can't be marked {mark.name}"
    for flag, word in (("__unittest_skip__", "skip"), ("__unittest_expecting_failure__", "xfail")):
        if getattr(item.function, flag, False) or getattr(item.cls, flag, False):
            return f"a check can't be marked {word}"
    is_awaited = isinstance(item.instance, unittest.IsolatedAsyncioTestCase) or not isinstance(
        item.instance, unittest.TestCase
    )
    is_async = inspect.iscoroutinefunction(item.function)
    if inspect.isasyncgenfunction(item.function) or (is_async and not is_awaited):
        return "nothing would await this test"
    return None


def _check(id: str, address: Address, item: Any) -> Check:
    points = item.get_closest_marker("points")
    weight = next(iter(points.args), None) if points else 1
    if not isinstance(weight, int | float) or not 0 < weight < math.inf:
        raise CourseError(f"{item.path}: {item.name}: points: give a number above 0")
    name = address.function.removeprefix("test_").replace("_", " ")
    title = (inspect.cleandoc(item.function.__doc__ or "") or name).partition("\n")[0]
    case = item.name.removeprefix(address.function)
    title = f"{title.removesuffix('.')} {case}".strip()
    arguments = arguments_of(item) if _is_quick(item) else None
    timeout = item.get_closest_marker("timeout")
    seconds = timeout and next(iter(timeout.args), timeout.kwargs.get("timeout"))
    return Check(id, title, weight, item.name, address, arguments, float(seconds or 0))


def _is_quick(item: Any) -> bool:
    if (item.cls and not _is_plain_case(item.cls)) or inspect.iscoroutinefunction(item.function):
        return False
    if item.get_closest_marker("filterwarnings"):
        return False
    ours = (*plugin.QUICK_FIXTURES, "grader_subject")
    return not hasattr(item, "callspec") and all(
        name in ours and function is not None and function.__module__ == plugin.__name__
        for name, function in fixtures_of(item).items()
    )


def _is_plain_case(kind: type) -> bool:
    """Whether it is a TestCase with nothing to set up for the whole class."""
    own = (vars(base) for base in kind.__mro__ if base.__module__ != "unittest.case")
    has_more = any("setUpClass" in members or "tearDownClass" in members for members in own)
    return issubclass(kind, unittest.TestCase) and not has_more
