"""An instructor's folder: which file an import, or a path in the code, stands for."""

import ast
import os
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from grader.authoring.importing.sources import Import, imports_in, parse, paths_in
from grader.course.reading import read_text
from grader.course.stubs import mark_in
from grader.errors import CourseError

File = PurePosixPath
"""Relative to the folder."""

_CLUTTER = re.compile(
    r"\..*|__pycache__|__MACOSX|node_modules|site-packages|build|dist|htmlcov|submissions|.*\.egg-info"
)
_TEST_NAME = re.compile(r"test_?(?P<a>[\w-]*)|(?P<b>[\w-]*)_tests?", re.IGNORECASE)
_SOLVED = r"solutions?|soln?|solved|answers?|reference|model_answers?"
_UNSOLVED = r"starters?|starter_code|stubs?|templates?|skeletons?|students?|handouts?"
_AFFIX = re.compile(rf"[_-]({_SOLVED}|{_UNSOLVED})$|^({_SOLVED}|{_UNSOLVED})[_-]", re.IGNORECASE)


class Tree:
    def __init__(self, source: Path) -> None:
        # A package's own name is part of its modules' names.
        self.root = source.parent if (source / "__init__.py").is_file() else source
        self.files = sorted(File(path.relative_to(self.root)) for path in _walk(source))
        self.modules = [file for file in self.files if file.suffix == ".py"]
        self._texts: dict[File, str] = {}
        self._trees: dict[File, ast.Module] = {}
        self._imports: dict[File, list[tuple[str, File, int]]] = {}
        self._by_name: dict[str, list[File]] = defaultdict(list)
        self._by_part: dict[str, list[File]] = defaultdict(list)
        for file in self.files:
            if file.suffix == ".py":
                for name in {_parts(file)[-1], plain_name(file)}:
                    self._by_name[name].append(file)
            else:
                for part in set(file.parts):
                    self._by_part[part].append(file)

    def content(self, file: File) -> bytes:
        return (self.root / file).read_bytes()

    def text(self, file: File) -> str:
        if file not in self._texts:
            self._texts[file] = read_text(self.root / file)
        return self._texts[file]

    def syntax(self, file: File) -> ast.Module:
        if file not in self._trees:
            self._trees[file] = parse(self.text(file), file)
        return self._trees[file]

    def is_test(self, file: File) -> bool:
        return bool(_TEST_NAME.fullmatch(file.stem)) and b"def test" in self.content(file)

    def has_marks(self, file: File) -> bool:
        return any(map(mark_in, self.text(file).split("\n")))

    def local_names(self) -> set[str]:
        return {*self._by_name, *(part for file in self.modules for part in file.parent.parts)}

    def conftests(self, test: File) -> list[File]:
        return [file for folder in test.parents if (file := folder / "conftest.py") in self.modules]

    def imports(self, file: File) -> list[tuple[str, File, int]]:
        """The folder's modules that this one imports or runs: the name it uses, file and line."""
        if file not in self._imports:
            tree = self.syntax(file)
            found = [each for wanted in imports_in(tree) for each in self._resolve(wanted, file)]
            for path in sorted(paths_in(tree)):
                name = File(path).stem
                if path.endswith(".py") and (script := self.find(name, file)):
                    found.append((name, script, 0))
            self._imports[file] = [each for each in found if each[1] != file]
        return self._imports[file]

    def reach(self, start: Iterable[File], through: Callable[[File], bool]) -> dict[File, str]:
        """What these import, and what that imports in turn, each by the longest name used."""
        found: dict[File, str] = {}
        pending = list(start)
        for file in pending:
            for name, other, _ in self.imports(file):
                if other not in found and through(other):
                    pending.append(other)
                found[other] = max(
                    found.get(other, ""), name, key=lambda n: (n.count("."), bool(n))
                )
        return found

    def find(self, name: str, near: File) -> File | None:
        """Of a solution and a stub that go by one name, the solution."""
        versions = self.versions(name, near)
        return max(versions, key=self._solvedness) if versions else None

    def versions(self, name: str, near: File) -> list[File]:
        *packages, last = name.split(".")
        files = [
            file
            for file in self._by_name.get(last, ())
            if not packages or list(_parts(file)[:-1][-len(packages) :]) == packages
        ]
        if name in sys.stdlib_module_names:
            files = [
                f for f in files if f.parent == near.parent or subject_of(near) == name.lower()
            ]
        files = _nearest(files, near)
        # x.py to fill in, beside solution.py.
        beside = (file.with_name("solution.py") for file in files if self.is_unsolved(file))
        return files + [file for file in beside if file in self.modules and file not in files]

    def is_unsolved(self, file: File) -> bool:
        try:
            nodes = ast.walk(self.syntax(file))
        except CourseError:
            return False
        bodies = [ast.unparse(n.body[-1]) for n in nodes if isinstance(n, ast.FunctionDef)]
        empty = r"(?s)pass|\.\.\.|raise NotImplementedError.*|return( None)?|['\"].*"
        return bool(bodies) and all(re.fullmatch(empty, body) for body in bodies)

    def _solvedness(self, file: File) -> tuple[object, ...]:
        role = says(file, _SOLVED) - is_starter(file)
        return not self.is_unsolved(file), role, -len(file.parts)

    def _resolve(self, wanted: Import, file: File) -> Iterator[tuple[str, File, int]]:
        base = list(file.parent.parts[: len(file.parts) - wanted.level]) if wanted.level else []
        outside = 0
        while (
            outside < len(base) - 1
            and File(*base[: outside + 1], "__init__.py") not in self.modules
        ):
            outside += 1
        parts = [*base[outside:], *filter(None, (*wanted.module.split("."), wanted.name))]
        for end in range(1, len(parts) + 1):
            name = ".".join(parts[:end])
            if found := self.find(name, file):
                yield name, found, wanted.line
            elif end == 1 and name in sys.stdlib_module_names:
                return

    def data(self, modules: Iterable[File]) -> dict[File, str]:
        """The data files that these name, each with the path from the first folder named."""
        found: dict[File, str] = {}
        modules = list(modules)
        paths = {module: paths_in(self.syntax(module)) for module in modules}
        named = {part for some in paths.values() for path in some for part in path.split("/")}
        for module in modules:
            for path in paths[module]:
                for file in _nearest(self._matching(path), module):
                    home = module.parent if file.is_relative_to(module.parent) else File()
                    parts = file.relative_to(home).parts
                    start = next((n for n, part in enumerate(parts) if part in named), -1)
                    found.setdefault(file, "/".join(parts[start:]))
        return found

    def _matching(self, path: str) -> list[File]:
        parts = [part for part in path.split("/") if part.strip(".*")]
        if not parts:
            return []
        if "*" not in parts[-1]:
            files = self._by_part.get(parts[-1], [])
        elif re.search(r"\.\w+$", parts[-1]):
            files = [f for f in self.files if f.suffix != ".py" and fnmatchcase(f.name, parts[-1])]
        else:
            files = []
        return [file for file in files if fnmatchcase(f"/{file}/", f"*/{'/'.join(parts)}/*")]


def _walk(source: Path) -> Iterator[Path]:
    for folder, inner, names in os.walk(source):
        inner[:] = [name for name in inner if not _is_clutter(Path(folder, name))]
        for path in (Path(folder, name) for name in names if not name.startswith(".")):
            if path.is_file() and path.resolve().is_relative_to(source):
                yield path


def _is_clutter(folder: Path) -> bool:
    signs = ("pyvenv.cfg", "conda-meta", "exercises/course.toml")
    return bool(_CLUTTER.fullmatch(folder.name)) or any((folder / sign).exists() for sign in signs)


def _parts(file: File) -> tuple[str, ...]:
    return file.parent.parts if file.stem == "__init__" else file.with_suffix("").parts


def plain_name(file: File) -> str:
    """ "bank", for bank.py, bank_solution.py or bank/__init__.py."""
    return _AFFIX.sub("", _parts(file)[-1])


def subject_of(test: File) -> str:
    """ "bank", for test_bank.py or bank_test.py."""
    found = _TEST_NAME.fullmatch(test.stem)
    return (found["a"] or found["b"] or "").lower() if found else ""


def says(file: File, words: str) -> bool:
    return bool(re.search(rf"(?i)(^|[/_. -])({words})([/_. -]|$)", str(file)))


def is_solved(file: File) -> bool:
    """By its name or its folder's."""
    return says(file, _SOLVED)


def is_starter(file: File) -> bool:
    return says(file, _UNSOLVED)


def _nearest(files: list[File], near: File) -> list[File]:
    """Those of the same assignment: src/hw1/ is nearer to tests/hw1/ than src/hw2/ is."""
    general = re.compile(rf"(?i)tests?|src|{_SOLVED}|{_UNSOLVED}")
    own = {part for part in (*near.parent.parts, subject_of(near)) if not general.fullmatch(part)}

    def closeness(file: File) -> int:
        return len(own.intersection(file.parent.parts))

    best = max(map(closeness, files), default=0)
    return [file for file in files if closeness(file) == best]
