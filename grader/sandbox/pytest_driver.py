"""Imports, collects and runs tests, again and again. The only user of pytest's internals.

The trusted side uses it for tests that run apart, and a learner's process for those inside.
"""

import ast
import importlib
import inspect
import logging
import os
import sys
import unittest
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from functools import cached_property
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import CodeType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

import pytest
from _pytest.compat import legacy_path
from _pytest.config import get_config, parse_warning_filter
from _pytest.config.argparsing import Parser
from _pytest.fixtures import FixtureFunctionDefinition
from _pytest.logging import LogCaptureHandler, caplog_handler_key, caplog_records_key
from _pytest.skipping import evaluate_condition

from grader.sandbox.source import packages_of

_UNUSED_PLUGINS = """
    cacheprovider debugging doctest faulthandler junitxml legacypath pastebin setuponly setupplan
    stepwise subtests terminal terminalprogress threadexception tmpdir unraisableexception warnings
"""


class Address(NamedTuple):
    """Finds a test again after its module has been imported anew."""

    module: str
    classes: tuple[str, ...]
    function: str
    case: int
    """Its position among the function's parameters."""


class SourceFile(NamedTuple):
    path: str
    text: str


class Importer:
    """Finds modules among these texts, and compiles each once. `assert` always counts."""

    def __init__(
        self,
        files: Mapping[str, SourceFile],
        rewrite: Callable[[ast.Module], ast.Module],
        names: Mapping[str, object],
    ) -> None:
        self.files = files
        self.names = names
        """What each module starts with."""
        self._rewrite = rewrite
        self._packages = packages_of(files)
        self._code: dict[str, CodeType] = {}

    def has(self, name: str) -> bool:
        return name in self.files or name in self._packages

    def find_spec(self, name: str, *search: object, **more: object) -> ModuleSpec | None:
        if not self.has(name):
            return None
        return ModuleSpec(name, self, is_package=name in self._packages)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        if file := self.files.get(module.__name__):
            if module.__name__ not in self._code:
                tree = ast.fix_missing_locations(self._rewrite(ast.parse(file.text, file.path)))
                code = compile(tree, file.path, "exec", dont_inherit=True, optimize=0)
                self._code[module.__name__] = code
            vars(module).update(self.names, __file__=file.path)
            exec(self._code[module.__name__], vars(module))


class Driver:
    """One pytest session, which takes no setting, plugin or conftest.py from around it."""

    def __init__(self, root: Path, plugins: Iterable[object]) -> None:
        arguments = ["-c", os.devnull, f"--rootdir={root}", "--noconftest", "--capture=no"]
        arguments += ["--assert=plain", "--disable-plugin-autoload"]
        arguments += [f"-pno:{name}" for name in (*_UNUSED_PLUGINS.split(), "logging")]
        self._problem: BaseException | None = None
        with pytest.MonkeyPatch.context() as patch:
            for name in ("PYTEST_ADDOPTS", "PYTEST_PLUGINS", "PYTEST_DEBUG"):
                patch.delenv(name, raising=False)
            manager = get_config(arguments).pluginmanager
            for plugin in (self, *plugins):
                manager.register(plugin)
            self.config = manager.hook.pytest_cmdline_parse(pluginmanager=manager, args=arguments)
        options = {"tbstyle": "short", "fulltrace": False, "showlocals": False, "verbose": 0}
        vars(self.config.option).update(options)
        self._session = pytest.Session.from_config(self.config)
        self.config._do_configure()
        self.config.hook.pytest_sessionstart(session=self._session)

    def collect(self, module: ModuleType, conftests: Iterable[ModuleType]) -> dict[Address, Any]:
        """The module's tests, in order. Raises what stops pytest from collecting them."""
        for conftest in conftests:
            if add_options := vars(conftest).get("pytest_addoption"):
                add_options(Parser(processopt=self._use_default, _ispytest=True))
            for name, value in vars(conftest).items():
                if type(value) is FixtureFunctionDefinition or name == "pytest_generate_tests":
                    vars(module).setdefault(name, value)
        node = pytest.Module.from_parent(self._session, path=Path(str(module.__file__)))
        vars(node)["_getobj"], self._problem = lambda: module, None  # which reads `pytestmark`
        items: list[Any] = list(self._session.genitems(node))
        self._session.testsfailed = 0
        if self._problem:
            raise self._problem
        # pytest is slow to warn of an unknown mark, and would do so at each import.
        marks = {mark.name for item in items for mark in item.iter_markers()}
        for name in marks.difference(self.config.getini("markers")):
            self.config.addinivalue_line("markers", name)
        seen: Counter[tuple[Any, ...]] = Counter()
        found = {}
        for item in items:
            classes = tuple(n.name for n in item.listchain() if isinstance(n, pytest.Class))
            function = module.__name__, classes, item.originalname
            found[Address(*function, seen[function])] = item
            seen[function] += 1
        return found

    def _use_default(self, option: Any) -> None:
        names = option.dest, *option.names()
        vars(self.config.option).update(dict.fromkeys(names, getattr(option, "default", None)))

    def pytest_addoption(self, parser: Parser) -> None:
        parser.addini("mock_use_standalone_module", "for `mocker`", default=False)

    @contextmanager
    def scratch_fixtures(self) -> Iterator[None]:
        """Afterwards, the fixtures that were collected meanwhile are torn down and forgotten."""
        manager = self._session._fixturemanager
        before = {name: _copy(table) for name, table in vars(manager).items()}
        try:
            yield
        finally:
            try:
                self.tear_down()
            finally:
                vars(manager).update(before)
                if runner := vars(self).pop("_runner", None):
                    runner.close()

    def tear_down(self) -> None:
        self._session._setupstate.teardown_exact(None)

    def run(self, item: Any) -> None:
        """Run a test with its fixtures. No report or traceback is rendered."""
        state = self._session._setupstate
        item._initrequest()
        if item.cls and hasattr(item, "_instance"):  # each run gets an instance of its own
            del item._instance
            item._obj = None
        # Tearing down as far as its class or module keeps their fixtures for the next test.
        state.teardown_exact(item.parent)
        try:
            state.setup(item)
            marks = [*item.iter_markers("filterwarnings")][::-1]
            with warnings.catch_warnings() if marks else nullcontext():
                for rule in (rule for mark in marks for rule in mark.args):
                    warnings.filterwarnings(*parse_warning_filter(rule, escape=False))
                self._call(item)
        finally:
            state.teardown_exact(item.parent)

    def _call(self, item: Any) -> None:
        if isinstance(item.instance, unittest.TestCase):
            run_case(item.instance)
        elif inspect.iscoroutinefunction(item.function):
            self._await(item.obj(**{name: item.funcargs[name] for name in arguments_of(item)}))
        else:
            item.runtest()

    @cached_property
    def _runner(self) -> Any:
        """One event loop for `async` tests and their fixtures, as pytest-asyncio gives."""
        import asyncio

        return asyncio.Runner()

    def _await(self, awaitable: Any) -> Any:
        return self._runner.get_loop().run_until_complete(awaitable)

    @pytest.hookimpl(tryfirst=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> None:
        function = fixturedef.func
        if inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function):

            def awaited(**given: Any) -> Iterator[Any]:
                made = function(**given)
                yield self._await(anext(made) if inspect.isasyncgen(made) else made)
                if inspect.isasyncgen(made):
                    self._await(anext(made, None))

            fixturedef.func = awaited

    def pytest_exception_interact(self, call: pytest.CallInfo[Any]) -> None:
        if call.excinfo and not self._problem:
            self._problem = call.excinfo.value

    @pytest.fixture
    def caplog(self, request: pytest.FixtureRequest) -> Iterator[pytest.LogCaptureFixture]:
        handler = request.node.stash[caplog_handler_key] = LogCaptureHandler()
        request.node.stash[caplog_records_key] = {"call": handler.records}
        logging.getLogger().addHandler(handler)
        fixture = pytest.LogCaptureFixture(request.node, _ispytest=True)
        yield fixture
        fixture._finalize()
        logging.getLogger().removeHandler(handler)

    @pytest.fixture(scope="session")
    def tmp_path_factory(self) -> "_Folders":
        return _Folders()

    @pytest.fixture
    def tmp_path(self, tmp_path_factory: "_Folders") -> Path:
        return tmp_path_factory.mktemp("tmp")

    @pytest.fixture
    def tmpdir(self, tmp_path: Path) -> Any:
        return legacy_path(tmp_path)

    @pytest.fixture(scope="session")
    def tmpdir_factory(self, tmp_path_factory: "_Folders") -> Any:
        return SimpleNamespace(mktemp=lambda *a, **k: legacy_path(tmp_path_factory.mktemp(*a, **k)))

    @pytest.fixture
    def mocker(self) -> Iterator[Any]:
        mocker = importlib.import_module("pytest_mock").MockerFixture(self.config)
        yield mocker
        mocker.stopall()

    @pytest.fixture
    def record_property(self) -> Callable[[str, object], None]:
        return lambda name, value: None

    @pytest.fixture
    def subtests(self) -> "_Subtests":
        return _Subtests()


class _Folders:
    """Within the working folder, where the learner's code can reach them."""

    def getbasetemp(self) -> Path:
        import tempfile

        return Path(tempfile.gettempdir())

    def mktemp(self, basename: str, numbered: bool = True) -> Path:
        base = self.getbasetemp()
        names = (
            f"{basename}{n if numbered else ''}" for n in range(sys.maxsize if numbered else 1)
        )
        path = base / next((name for name in names if not (base / name).exists()), basename)
        path.mkdir()
        return path


class _Subtests:
    @contextmanager
    def test(self, msg: object = None, **values: object) -> Iterator[None]:
        """A check earns all or nothing, so its first failure ends it."""
        yield


def _copy(table: Any) -> Any:
    if type(table) is dict:
        return {key: value[:] if type(value) is list else value for key, value in table.items()}
    return table.copy() if type(table) is set else table


def fixtures_of(item: Any) -> dict[str, Any]:
    """The function of each fixture that a test needs, but for those that unittest's plugin adds."""
    definitions = item._fixtureinfo.name2fixturedefs
    return {
        name: definitions[name][-1].func if name in definitions else None
        for name in item.fixturenames
        if not name.startswith("_unittest_setUpClass") and (name != "request" or _asks(item, name))
    }


def applies(item: Any, mark: Any) -> bool:
    """Whether the condition of this `skipif` or `xfail` holds. One without any always does."""
    conditions = [mark.kwargs["condition"]] if "condition" in mark.kwargs else mark.args
    mark = pytest.Mark(mark.name, (), {"reason": ""}, _ispytest=True)
    return not conditions or any(evaluate_condition(item, mark, each)[0] for each in conditions)


def arguments_of(item: Any) -> tuple[str, ...]:
    return tuple(item._fixtureinfo.argnames)


def _asks(item: Any, name: str) -> bool:
    return name in arguments_of(item)


class _Verdict(unittest.TestResult):
    def __init__(self) -> None:
        self.failfast, self.problem, self.passed = True, None, False

    def startTest(self, test: object) -> None:
        pass

    stopTest = startTest

    def addSuccess(self, test: object) -> None:
        self.passed = True

    def addError(self, test: object, err: Any) -> None:
        self.problem = self.problem or err[1]

    addFailure = addError

    def addSubTest(self, test: object, subtest: object, err: Any) -> None:
        if err:
            self.addError(test, err)

    def addSkip(self, test: object, reason: str) -> None:
        self.addError(test, (None, unittest.SkipTest(reason)))

    def addDuration(self, test: object, elapsed: float) -> None:
        pass


def run_case(case: unittest.TestCase) -> None:
    """Raises the first thing that went wrong, after `tearDown` has run."""
    verdict = _Verdict()
    notes = getattr(getattr(case, case._testMethodName), "__dict__", {})
    notes.pop("__score__", None)
    case(verdict)
    if verdict.problem or not verdict.passed:
        raise verdict.problem or unittest.SkipTest("it did not run to its end")
    # gradescope-utils' `partial_credit` tells of a failure by the score alone.
    if "__score__" in notes and notes["__score__"] < notes["__weight__"]:
        raise AssertionError(f"The test gives it {notes['__score__']} of {notes['__weight__']}.")
