"""Runs tests beside the learner's code, for those that patch, subclass or inspect it.

Code that is written to deceive can pass here. The known tricks can't: it gains nothing by changing
the testing tools, by skipping or exiting, or by an object that equals everything.
"""

import ast
import builtins
import importlib
import io
import linecache
import math
import re
import sys
import traceback
import unittest
import unittest.mock
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from functools import partial
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numpy as np
import numpy.testing
import pytest

from grader.sandbox.commands import Command, script_patches
from grader.sandbox.loader import PACKAGE, Loader
from grader.sandbox.pytest_driver import Address, Driver, Importer, SourceFile

_TOOLS = (
    *(builtins, math, np, numpy.testing, pytest, pytest.MonkeyPatch, pytest.Function),
    *(unittest, unittest.case, unittest.TestCase, unittest.mock, unittest.mock.NonCallableMock),
)
_HONEST = "@honest"
_ARRANGES = r"patch|Mock|\b(modules|seed|stdin|environ|argv|builtins)\b"
_MOST_ITEMS = 10_000
_remembered: list[tuple[Any, dict[str, Any]]] = []
_driver: list[Driver] = []


def warm_up() -> None:
    _driver.append(Driver(Path(Path.cwd().anchor), [_Fixtures()]))
    # Tools such as freezegun look at every name of every module, and the API can't be read here.
    vars(sys.modules["grader"]).pop("__dir__", None)


def remember_tools() -> None:
    """Before any of the learner's code has run."""
    _remembered[:] = _tools_now()


def _tools_now() -> list[tuple[Any, dict[str, Any]]]:
    libraries = filter(None, map(sys.modules.get, ("pandas.testing", "torch", "torch.testing")))
    return [(tool, dict(vars(tool))) for tool in (*_TOOLS, *libraries)]


def _restore_tools(tools: list[tuple[Any, dict[str, Any]]] = _remembered) -> None:
    sys.settrace(None)
    for tool, members in tools:
        now = vars(tool)
        for name in [name for name, value in members.items() if now.get(name, now) is not value]:
            setattr(tool, name, members[name])


@contextmanager
def _keeping_tools() -> Iterator[None]:
    """As the test has them, with its patches."""
    tools = _tools_now()
    try:
        yield
    finally:
        _restore_tools(tools)


class _Fixtures:
    subject: tuple[Any, int] = (None, 0)

    @pytest.fixture
    def learner(self) -> Any:
        return _Fixtures.subject[0]()

    @pytest.fixture
    def rng(self) -> np.random.Generator:
        return np.random.default_rng(_Fixtures.subject[1])


class Tests:
    def __init__(
        self,
        loader: Loader,
        run_script: Callable[..., tuple[int, str]],
        name: str,
        alias: str,
        files: Any,
        data: Any,
        tests: Any,
        conftests: Any,
    ) -> None:
        self._load = partial(loader.load, name)
        sys.modules[alias] = self._load()
        package, _, last = alias.rpartition(".")
        while package:
            parent = loader.load(package) if loader.is_own(package) else ModuleType(package)
            vars(sys.modules.setdefault(package, parent)).setdefault("__path__", [])
            setattr(sys.modules[package], last, sys.modules[f"{package}.{last}"])
            package, _, last = package.rpartition(".")
        importing = _Importing(loader, name, alias)
        if "." not in alias and _prepares_import([text for _, _, text in files], alias):
            loader.forget()
        for chunk in (chunk for chunks in loader.sources.values() for chunk in chunks):
            lines = io.StringIO(chunk.text).readlines()  # for `inspect.getsource`
            linecache.cache[chunk.file] = len(chunk.text), None, lines, chunk.file
        modules = {own: own for own in loader.sources} | loader.aliases | {alias: name}
        for patch in script_patches(modules, partial(_captured, run_script)):
            setattr(*patch)
        # Tests that read the code's own file look for it beside or above themselves.
        folders = {folder for _, path, _ in files for folder in Path(path).parents}
        last, code = alias.rpartition(".")[2], loader.sources[name][-1].text.encode()
        places = {name, last, f"src/{last}", alias.replace(".", "/")}
        copies = [(folder / f"{place}.py", code) for folder in folders for place in places]
        for path, content in (*copies, *data):
            with suppress(PermissionError):  # a provided file stays
                Path(path).parent.mkdir(parents=True, exist_ok=True)
                Path(path).write_bytes(content)
        sources = {module: SourceFile(f"{Path.cwd()}/{path}", text) for module, path, text in files}
        suite = sys.modules["grader.suite"] = ModuleType("grader.suite")
        vars(suite).update(points=pytest.mark.points)
        sys.meta_path[:0] = importing, Importer(sources, _Guarded().visit, {_HONEST: _honest})
        _restore_tools()
        shared = [importlib.import_module(module) for module in conftests]
        self._items: dict[Address, Any] = {}
        for module in tests:
            self._items |= _driver[0].collect(importlib.import_module(module), shared)

    def run(self, address: tuple[Any, ...], seed: int, token: str) -> str:
        """Gives the token back only if the test has run to its end."""
        _Fixtures.subject = self._load, seed
        _restore_tools()
        _driver[0].run(self._items[Address(*address)])
        return token


def _prepares_import(texts: list[str], name: str) -> bool:
    """Whether the tests may arrange something for the module's top level to meet."""
    tops = [node for text in texts for node in ast.parse(text).body]
    imports = [node for node in tops if isinstance(node, ast.Import | ast.ImportFrom)]
    others = [node for node in tops if node not in imports and not hasattr(node, "name")]
    if re.search(_ARRANGES, "\n".join(map(ast.unparse, others))):
        return True
    word = rf"\b{re.escape(name)}\b"
    is_at_top = re.search(word, "\n".join(map(ast.unparse, imports + others)))
    return not is_at_top and any(re.search(word, text) for text in texts)


class _Importing:
    """Runs the module where a test imports or reloads it, to meet what that has patched."""

    def __init__(self, loader: Loader, name: str, alias: str) -> None:
        self._loader, self._name, self._alias = loader, name, alias
        self._has_run = False
        self._spec = loader.load(name).__spec__ = ModuleSpec(alias, self)  # type: ignore[arg-type]

    def find_spec(self, name: str, *search: object, **more: object) -> ModuleSpec | None:
        return self._spec if name == self._alias else None

    def create_module(self, spec: ModuleSpec) -> ModuleType | None:
        if self._name in self._loader.loaded:
            return None
        with _keeping_tools():
            module = self._loader.load(self._name)
        self._has_run = True
        return module

    def exec_module(self, module: ModuleType) -> None:
        has_run, self._has_run = self._has_run, False
        if not has_run:
            with _keeping_tools():
                self._loader.run_whole(self._name, vars(module))

    def get_code(self, name: str) -> CodeType:
        """For `runpy`."""
        chunks = self._loader.sources[self._name]
        text = "\n".join(chunk.text for chunk in chunks)
        return compile(text, chunks[-1].file, "exec", dont_inherit=True)


def _captured(run_script: Callable[..., tuple[int, str]], command: Command) -> tuple[str, str, int]:
    name, args, *rest, _ = command
    with (
        _keeping_tools(),
        redirect_stdout(io.StringIO()) as out,
        redirect_stderr(io.StringIO()) as err,
    ):
        try:
            code, ending = run_script(name, (f"{name}.py", *args), *rest)
        except Exception:
            code, ending = 1, traceback.format_exc()
    return out.getvalue(), err.getvalue() + ending, code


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
    homes = (
        getattr(kind.__eq__, "__globals__", {}),
        getattr(sys.modules.get(kind.__module__), "__dict__", {}),
    )
    return any(str(home.get("__package__")).partition(".")[0] == PACKAGE for home in homes)


def _equals_anything(item: Any) -> bool:
    try:
        return bool(item == object())
    except Exception:
        return False
