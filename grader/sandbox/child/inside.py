"""Runs tests beside the learner's code, for those that patch, subclass or inspect it.

Code that is written to deceive can pass here. The known tricks can't: it gains nothing by changing
the testing tools, by skipping or exiting, or by an object that equals everything.
"""

import ast
import builtins
import importlib
import math
import sys
import unittest
import unittest.mock
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import numpy.testing
import pytest

from grader.sandbox.loader import Loader
from grader.sandbox.pytest_driver import Address, Driver, Importer, SourceFile

_TOOLS = (
    *(builtins, math, np, numpy.testing, pytest, pytest.MonkeyPatch, pytest.Function),
    *(unittest, unittest.case, unittest.TestCase, unittest.mock, unittest.mock.NonCallableMock),
)
_HONEST = "@honest"
_MOST_ITEMS = 10_000
_remembered: list[tuple[Any, dict[str, Any]]] = []
_driver: list[Driver] = []


def warm_up() -> None:
    _driver.append(Driver(Path(Path.cwd().anchor), [_Fixtures()]))


def remember_tools() -> None:
    """Before any of the learner's code has run."""
    libraries = filter(None, map(sys.modules.get, ("pandas.testing", "torch", "torch.testing")))
    _remembered[:] = [(tool, dict(vars(tool))) for tool in (*_TOOLS, *libraries)]


def _restore_tools() -> None:
    sys.settrace(None)
    for tool, members in _remembered:
        now = vars(tool)
        for name in [name for name, value in members.items() if now.get(name, now) is not value]:
            setattr(tool, name, members[name])


class _Fixtures:
    subject: tuple[Any, int] = (None, 0)

    @pytest.fixture
    def learner(self) -> Any:
        return _Fixtures.subject[0]

    @pytest.fixture
    def rng(self) -> np.random.Generator:
        return np.random.default_rng(_Fixtures.subject[1])


class Tests:
    def __init__(
        self,
        loader: Loader,
        name: str,
        alias: str,
        files: Any,
        data: Any,
        tests: Any,
        conftests: Any,
    ) -> None:
        self._module = sys.modules[alias] = loader.load(name)
        package, _, last = alias.rpartition(".")
        while package:
            parent = loader.load(package) if loader.is_own(package) else ModuleType(package)
            vars(sys.modules.setdefault(package, parent)).setdefault("__path__", [])
            setattr(sys.modules[package], last, sys.modules[f"{package}.{last}"])
            package, _, last = package.rpartition(".")
        # Tests that read the code's own file look for it beside or above themselves.
        folders = {folder for _, path, _ in files for folder in Path(path).parents}
        last, code = alias.rpartition(".")[2], loader.sources[name][-1].text.encode()
        places = {last, f"src/{last}", alias.replace(".", "/")}
        copies = [(folder / f"{place}.py", code) for folder in folders for place in places]
        for path, content in (*copies, *data):
            with suppress(PermissionError):  # a provided file stays
                Path(path).parent.mkdir(parents=True, exist_ok=True)
                Path(path).write_bytes(content)
        sources = {module: SourceFile(f"{Path.cwd()}/{path}", text) for module, path, text in files}
        suite = sys.modules["grader.suite"] = ModuleType("grader.suite")
        vars(suite).update(points=pytest.mark.points)
        sys.meta_path.insert(0, Importer(sources, _Guarded().visit, {_HONEST: _honest}))
        _restore_tools()
        shared = [importlib.import_module(module) for module in conftests]
        self._items: dict[Address, Any] = {}
        for module in tests:
            self._items |= _driver[0].collect(importlib.import_module(module), shared)

    def run(self, address: tuple[Any, ...], seed: int, token: str) -> str:
        """Gives the token back only if the test has run to its end."""
        _Fixtures.subject = self._module, seed
        _restore_tools()
        _driver[0].run(self._items[Address(*address)])
        return token


class _Guarded(ast.NodeTransformer):
    """Passes what a test compares through `_honest`."""

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        node.left, *node.comparators = map(self._guarded, (node.left, *node.comparators))
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        name = getattr(node.func, "attr", None) or getattr(node.func, "id", "")
        if name.startswith("assert") or name.endswith(("close", "_equal")):
            node.args = list(map(self._guarded, node.args))
        return node

    def _guarded(self, node: ast.expr) -> ast.expr:
        if isinstance(node, ast.Constant | ast.Starred):
            return node
        return ast.copy_location(ast.Call(ast.Name(_HONEST, ast.Load()), [node], []), node)


def _honest(value: Any) -> Any:
    pending, seen = [value], 0
    while pending and (seen := seen + 1) < _MOST_ITEMS:
        item = pending.pop()
        kind = type(item)
        if kind in (list, tuple, set, frozenset, dict):
            pending += item.values() if kind is dict else item
        elif _is_the_learners(kind) and _equals_anything(item):
            raise AssertionError(f"a {kind.__name__} claims to equal anything")
    return value


def _is_the_learners(kind: type) -> bool:
    compare = getattr(kind.__eq__, "__globals__", {})
    return bool(compare.get("__package__", "").partition(".")[0] == "exercises") or (
        kind.__module__.startswith("exercises.")
    )


def _equals_anything(item: Any) -> bool:
    try:
        return bool(item == object())
    except Exception:
        return False
