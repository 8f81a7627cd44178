"""Turns source into modules, a statement at a time, so that one bad line costs nothing else."""

import __future__

import ast
import builtins
import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from types import ModuleType
from typing import Any, NoReturn

from grader.sandbox.source import Chunk, Modules

PACKAGE = "exercises"
Place = tuple[str, int, int]
"""A top-level statement: file, line and column."""

_CANNOT_HANG = (ast.FunctionDef, ast.Import, ast.ImportFrom)


class UnreadableFile(Exception):
    pass


def _no_input(prompt: object = "") -> NoReturn:
    raise EOFError("input() has nobody to ask while your code is being checked")


class Loader:
    """A set of modules that may import each other, the standard library and `packages`."""

    def __init__(self, sources: Modules, packages: Collection[str], prefix: str = PACKAGE) -> None:
        self.sources = sources
        self.packages = packages
        self.loaded: dict[str, ModuleType] = {}
        self.skipped: list[BaseException] = []
        """What each top-level statement or notebook cell that failed raised."""
        self.avoid: Collection[Place] = ()
        self.announce: Callable[[Place | None], None] = lambda place: None
        """Told which statement runs, so that one which kills the process can be avoided next."""
        self.replacements: Mapping[str, Mapping[str, object]] = {}
        self._running: Place | None = None
        self._package = sys.modules[prefix] = ModuleType(prefix)
        vars(self._package).update(__path__=[], __getattr__=self._package_attribute)
        self._builtins = vars(builtins) | {
            "__import__": self._import,
            "input": _no_input,
            "exit": sys.exit,
            "quit": sys.exit,
        }

    def load(self, name: str) -> ModuleType:
        if name in self.loaded:
            return self.loaded[name]
        chunks = self.sources[name]
        parsed = list(self._parse(chunks))
        prefix = self._package.__name__
        module = self.loaded[name] = ModuleType(f"{prefix}.{name}")
        sys.modules[module.__name__] = module  # dataclasses look their module up there
        namespace = vars(module)
        namespace.update(__builtins__=self._builtins, __package__=prefix, __file__=f"{name}.py")
        for chunk, tree in parsed:
            earlier = dict(namespace) if chunk.fills_gaps else {}
            self._run(chunk.file, tree, namespace)
            namespace.update(earlier)
        namespace.update(self.replacements.get(name, {}))
        return module

    def close(self) -> None:
        for module in (self._package, *self.loaded.values()):
            sys.modules.pop(module.__name__, None)

    def is_own(self, name: str) -> bool:
        # A learner's numpy.py or random.py never takes the place of the real one.
        return name in self.sources and not self._is_allowed(name)

    def _is_allowed(self, name: str) -> bool:
        return name in sys.stdlib_module_names or name in self._allowed_packages()

    def _allowed_packages(self) -> set[str]:
        return {"numpy", *(name.partition(".")[0] for name in self.packages)}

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
            outer, risky = self._running, _is_risky(statement)
            if risky:
                self._now_running(place)
            try:
                code = compile(ast.Module([statement], []), file, "exec", flags, dont_inherit=True)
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

    def _package_attribute(self, name: str) -> ModuleType:
        if name not in self.sources:
            raise AttributeError(f"your files have no {name}.py")
        return self.load(name)

    def _import(
        self,
        name: str,
        globals: Any = None,
        locals: Any = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        top, _, rest = name.partition(".")
        if level or self.is_own(top):
            return self._import_own(name)
        if top == PACKAGE:
            module = self._import_own(rest)
            return module if fromlist else self._package
        # C code that imports for its own needs passes a list; an import statement never does.
        if self._is_allowed(top) or isinstance(fromlist, list):
            return builtins.__import__(name, globals, locals, fromlist or (), level)
        raise ModuleNotFoundError(
            f"{top} is not one of your files, and the course allows only "
            f"{', '.join(sorted(self._allowed_packages()))} and the standard library"
        )

    def _import_own(self, name: str) -> ModuleType:
        if name and name not in self.sources:
            raise ModuleNotFoundError(f"your files have no {name}.py")
        return self.load(name) if name else self._package


def _statements(tree: ast.Module) -> Iterator[ast.stmt]:
    for statement in tree.body:
        if isinstance(statement, ast.Import):  # `import matplotlib, numpy` still gives numpy
            for alias in statement.names:
                yield ast.copy_location(ast.Import([alias]), statement)
        else:
            yield statement


def _is_risky(statement: ast.stmt) -> bool:
    is_docstring = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return not (is_docstring or isinstance(statement, _CANNOT_HANG))
