"""Turns source into modules, a statement at a time, so that one bad line costs nothing else."""

import __future__

import ast
import builtins
import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from importlib.util import resolve_name
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

from grader.sandbox.source import Chunk, Modules, aliases_in, packages_of

PACKAGE = "exercises"
Place = tuple[str, int, int]
"""A top-level statement: file, line and column."""


class UnreadableFile(Exception):
    pass


def no_input(prompt: object = "") -> NoReturn:
    raise EOFError("input() has nobody to ask while your code is being checked")


class Loader:
    """A set of modules that may import each other, the standard library and `packages`."""

    def __init__(self, sources: Modules, packages: Collection[str], prefix: str = PACKAGE) -> None:
        self.sources = sources
        self.folder = Path()
        """Where the modules' `__file__` says that they are."""
        self.loaded: dict[str, ModuleType] = {}
        self.skipped: list[BaseException] = []
        """What each top-level statement or notebook cell that failed raised."""
        self.avoid: Collection[Place] = ()
        self.announce: Callable[[Place | None], None] = lambda place: None
        """Told which statement runs, so that one which kills the process can be avoided next."""
        self.replacements: Mapping[str, Mapping[str, object]] = {}
        self.has_plain_names = False
        """Whether each module's `__name__` is the one that tests import, without the prefix."""
        self.aliases = aliases_in(sources)
        self._known_as = {id: name for name, id in self.aliases.items()}
        self.builtins = vars(builtins) | {
            "__import__": self._import,
            "input": no_input,
            "exit": sys.exit,
            "quit": sys.exit,
        }
        self._allowed = {"numpy", *(name.partition(".")[0] for name in packages)}
        self._packages = packages_of(sources)
        self._running: Place | None = None
        self._prefix = prefix
        self._root = self._new_module("")

    def load(self, name: str) -> ModuleType:
        parent, _, last = name.rpartition(".")
        package = self.load(parent) if parent else self._root
        # As in Python, a package's __init__.py starts before any module in it.
        if (home := self._known_as.get(name, "").rpartition(".")[0]) in self.sources:
            self.load(home)
        if name in self.loaded:
            return self.loaded[name]
        if name in self.aliases:
            module = self.loaded[name] = self._import_own(self.aliases[name])
            sys.modules[self._full_name(name)] = module
        else:
            parsed = list(self._parse(self.sources.get(name, ())))
            module = self.loaded[name] = self._new_module(name)
            namespace = vars(module)
            for chunk, tree in parsed:
                earlier = dict(namespace) if chunk.fills_gaps else {}
                self._run(chunk.file, tree, namespace)
                namespace.update(earlier)
            namespace.update(self.replacements.get(name, {}))
        vars(package)[last] = module
        return module

    def forget(self) -> None:
        """The next import runs each module anew."""
        self.close()
        for name in filter(self.is_own, (*self.loaded, *self.aliases)):
            sys.modules.pop(name, None)
        self.loaded, self._root = {}, self._new_module("")

    def run_whole(self, name: str, namespace: dict[str, Any]) -> None:
        """Run a module as Python would: its first error ends it."""
        namespace.update(self._attributes(name))
        for chunk, tree in list(self._parse(self.sources[name])):
            exec(compile(tree, chunk.file, "exec", dont_inherit=True, optimize=0), namespace)

    def close(self) -> None:
        for name in ("", *self.loaded):
            sys.modules.pop(self._full_name(name), None)

    def is_own(self, name: str) -> bool:
        # A learner's numpy.py or random.py never takes the place of the real one.
        return self._has(name) and not self._is_allowed(name.partition(".")[0])

    def beside(self, name: str) -> str:
        """What `.name` is to an exercise, which is loaded apart from the package it belongs in."""
        homes = ["", *(f"{home}." for home in (*sorted(packages_of(self.aliases)), *self.aliases))]
        return next((home + name for home in homes if self._has(home + name)), name)

    def _has(self, name: str) -> bool:
        return name in self.sources or name in self._packages

    def _is_allowed(self, name: str) -> bool:
        return name in sys.stdlib_module_names or name in self._allowed

    def _full_name(self, name: str) -> str:
        return f"{self._prefix}.{name}" if name else self._prefix

    def _attributes(self, name: str) -> dict[str, Any]:
        package = name if name in self._packages else name.rpartition(".")[0]
        return {
            "__builtins__": self.builtins,
            "__package__": self._full_name(package),
            "__file__": f"{self.folder}/{name.replace('.', '/')}.py",
        }

    def _new_module(self, name: str) -> ModuleType:
        module = ModuleType(self._full_name(name))
        sys.modules[module.__name__] = module  # dataclasses look their module up there
        vars(module).update(self._attributes(name))
        if self.has_plain_names and self.is_own(plain := self._known_as.get(name, name)):
            module.__name__, sys.modules[plain] = plain, module
        if not name or name in self._packages:
            vars(module).update(__path__=[], __getattr__=lambda part: self._submodule(name, part))
        return module

    def _submodule(self, package: str, part: str) -> ModuleType:
        name = f"{package}.{part}" if package else self.beside(part)
        if not self._has(name):
            raise AttributeError(f"your files have no {name.replace('.', '/')}.py")
        return self.load(name)

    def _parse(self, chunks: Sequence[Chunk]) -> Iterator[tuple[Chunk, ast.Module]]:
        answer = [chunk for chunk in chunks if not chunk.fills_gaps][-1:]
        for chunk in chunks:
            try:
                if chunk.problem:
                    raise UnreadableFile(chunk.problem)
                yield chunk, ast.parse(chunk.text, chunk.file)
            except (SyntaxError, ValueError, RecursionError, MemoryError, UnreadableFile) as error:
                if chunk in answer:  # any other cell of a notebook may be scratch work
                    raise
                self.skipped.append(error)

    def _run(self, file: str, tree: ast.Module, namespace: dict[str, Any]) -> None:
        flags = 0
        for statement in _statements(tree):
            place = (file, statement.lineno, statement.col_offset)
            if place in self.avoid:
                continue
            if _is_text(statement):
                if statement is tree.body[0]:
                    namespace["__doc__"] = ast.get_docstring(tree, clean=False)
                continue
            outer, risky = self._running, not _cannot_hang(statement)
            if risky:
                self._now_running(place)
            try:
                alone = ast.Module([statement], [])
                code = compile(alone, file, "exec", flags, dont_inherit=True, optimize=0)
                flags |= code.co_flags & __future__.annotations.compiler_flag
                exec(code, namespace)
            except (KeyboardInterrupt, MemoryError):  # what filled the memory may still hold it
                raise
            except BaseException as error:
                self.skipped.append(error)
            if risky:
                self._now_running(outer)

    def _now_running(self, place: Place | None) -> None:
        self._running = place
        self.announce(place)

    def _import(
        self,
        name: str,
        globals: Any = None,
        locals: Any = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        top, _, rest = name.partition(".")
        if level:
            return self._import_own(self._resolve(name, globals["__package__"], level))
        if self.is_own(top):
            module = self._import_own(name)
            return module if fromlist else self.load(top)
        if top == PACKAGE:
            module = self._import_own(rest)
            return module if fromlist else self._root
        # C code that imports for its own needs passes a list; an import statement never does.
        if self._is_allowed(top) or isinstance(fromlist, list):
            return builtins.__import__(name, globals, locals, fromlist or (), level)
        raise ModuleNotFoundError(
            f"{top} is not one of your files, and the course allows only "
            f"{', '.join(sorted(self._allowed))} and the standard library",
            name=top,
        )

    def _resolve(self, name: str, package: str, level: int) -> str:
        """A relative import. A file that was handed in without its package still finds the rest."""
        level = min(level, package.count(".") + 1)
        beside = resolve_name("." * level + name, package).partition(".")[2]
        elsewhere = (known for known in self.sources if f".{known}".endswith(f".{name}"))
        return beside if not name or self._has(beside) else next(elsewhere, beside)

    def _import_own(self, name: str) -> ModuleType:
        if name and not self._has(name):
            raise ModuleNotFoundError(f"your files have no {name.replace('.', '/')}.py", name=name)
        return self.load(name) if name else self._root


def _statements(tree: ast.Module) -> Iterator[ast.stmt]:
    for statement in tree.body:
        if isinstance(statement, ast.Import):  # `import matplotlib, numpy` still gives numpy
            for alias in statement.names:
                yield ast.copy_location(ast.Import([alias]), statement)
        else:
            yield statement


def _is_text(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _cannot_hang(node: ast.AST | None) -> bool:
    """Announcing a statement costs more than running most."""
    match node:
        case None | ast.FunctionDef() | ast.Import() | ast.ImportFrom() | ast.Constant():
            return True
        case ast.Expr(value=value) | ast.Assign(targets=[ast.Name()], value=value):
            return _cannot_hang(value)
        case ast.List(elts=parts) | ast.Tuple(elts=parts) | ast.Set(elts=parts):
            return all(map(_cannot_hang, parts))
        case ast.Dict():
            return all(map(_cannot_hang, node.keys + node.values))
        case ast.ClassDef(bases=[], keywords=[], decorator_list=[]):
            return all(map(_cannot_hang, node.body))
    return False
