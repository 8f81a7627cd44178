"""Finds the learner's own modules and packages that the marked code imports."""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache, cached_property
from os.path import commonprefix
from pathlib import PurePosixPath

from grader.course import Course
from grader.sandbox.source import Chunk
from grader.submissions.contents import Contents, Module
from grader.submissions.names import home, is_backup, original_stem, stem_of
from grader.submissions.python import RUN_INLINE, module_name

_IMPORT = re.compile(
    r"[\n;:][ \t]*+(?:from[ \t]++([\w.]++)[ \t]++import\b[ \t]*+"
    r"(\([^()]*+\)|(?:\\\n|[^\n;#])*+)"
    r"|import[ \t]++([\w., ]++))"
)
_RUN = re.compile(re.escape(RUN_INLINE) + r"([\w.]+)")


class Helpers:
    def __init__(self, contents: Contents, course: Course) -> None:
        self.found: dict[str, Module] = {}
        """By the name under which each is imported."""
        self.rivals: dict[str, Module] = {}
        """By that name, another file that has it, with other code."""
        self._course = course
        self._names_in = cache(_names_in)  # one script may answer every exercise
        self._notebooks = {_parts(each.path)[-1]: each for each in contents.notebooks}
        self._packages = {"numpy", *(name.partition(".")[0] for name in course.manifest.packages)}
        self._modules = contents.modules
        # A second copy of an exercise's module would have classes of its own.
        names = Counter(each.module for each in course.exercises.values())
        self._exercises = {*course.exercises, *(name for name in names if names[name] == 1)}

    @cached_property
    def _by_ending(self) -> dict[tuple[str, ...], list[Module]]:
        found = defaultdict(list)
        for module in self._modules:
            renamed = module.path.with_name(f"{original_stem(stem_of(module.path.name))}.py")
            for parts in {_parts(module.path), _parts(renamed)}:
                for start in range(len(parts)):
                    found[parts[start:]].append(module)
        return found

    def with_files_run(self, chunks: Sequence[Chunk], near: PurePosixPath) -> list[Chunk]:
        """Puts what a cell runs with `%run -i`, or the notebook that it runs, before that cell."""
        result: list[Chunk] = []
        for chunk in chunks:
            for name in dict.fromkeys(_RUN.findall(chunk.text)):
                module, notebook = self._find(name, near), self._notebooks.get(name.split(".")[-1])
                if module:
                    self.found.setdefault(name, module)
                run = [module.chunk] if module else notebook.whole() if notebook else []
                result += [each._replace(fills_gaps=chunk.fills_gaps) for each in run]
            result.append(chunk)
        return result

    def exercises_imported_by(self, chunks: Sequence[Chunk]) -> list[str]:
        names = (name for chunk in chunks for name in self._names_in(chunk.text, ""))
        return [name for name in names if name in self._course.exercises]

    def imported_by(self, chunks: Sequence[Chunk], near: PurePosixPath) -> dict[str, Module]:
        """Directly or not. `near` is the file that the chunks come from."""
        reached: dict[str, Module] = {}
        pending = [(chunk.text, "", near) for chunk in chunks]
        while pending:
            text, package, path = pending.pop()
            for name in self._names_in(text, package):
                top = name.partition(".")[0]
                is_own = top not in sys.stdlib_module_names and top not in self._packages
                if name in reached or name in self._exercises or not is_own:
                    continue
                if module := self.found.get(name) or self._find(name, path):
                    reached[name] = self.found[name] = module
                    inside = name if module.path.stem == "__init__" else name.rpartition(".")[0]
                    pending.append((module.chunk.text, inside, module.path))
        return reached

    def _find(self, name: str, near: PurePosixPath) -> Module | None:
        """The nearest file whose path ends so. An LMS may have dropped its folders."""
        parts = tuple(name.split("."))
        flat = [each for each in self._by_ending.get(parts[-1:], ()) if each.file.upload]
        modules = self._by_ending.get(parts) or flat
        if not modules:
            return None

        def distance(module: Module) -> tuple[object, ...]:
            shared = len(commonprefix([home(module.path).parts, home(near).parts]))  # noqa: RUF071
            is_beside = module.path.parent == near.parent
            depth, is_renamed = len(_parts(module.path)), _parts(module.path)[-1] != parts[-1]
            order = (not is_beside, depth, -module.file.upload, is_renamed, module.is_real)
            return is_backup(module.path), -shared, *order

        nearest = min(modules, key=distance)
        for other in modules:
            if other.chunk.text.split() != nearest.chunk.text.split():
                self.rivals[name] = other
        return nearest


def _names_in(text: str, package: str) -> list[str]:
    """Any that may be a module's, with the packages above it."""
    is_by_name = "import_module" in text or "__import__" in text
    names = re.findall(r"""["']([\w.]++)["']""", text) if is_by_name else []
    for source, taken, plain in _IMPORT.findall(f"\n{text}"):
        names += re.findall(r"(?:^|,) *+([\w.]++)", plain)
        if dots := len(source) - len(source.lstrip(".")):
            above = package.split(".")[: max(package.count(".") + 2 - dots, 0)]
            source = ".".join([*above, source[dots:]])
        names += [source, *(f"{source}.{each}" for each in re.findall(r"\w+", taken))]
    found: list[str] = []
    for name in names:
        parts = [part for part in name.split(".") if part][:32]
        parts = parts[1:] if parts[:1] == ["exercises"] else parts
        found += (".".join(parts[: end + 1]) for end in range(len(parts)))
    return list(dict.fromkeys(found))


def _parts(path: PurePosixPath) -> tuple[str, ...]:
    """Those of a package are its folder's."""
    name = module_name(path.parent / f"{stem_of(path.name)}.py")
    return tuple(name.removesuffix(".__init__").split("."))
