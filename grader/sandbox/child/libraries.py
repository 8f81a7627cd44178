"""Imports the allowed packages ahead, and keeps the other installed ones out of sight."""

import importlib
import os
import re
import site
import sys
from collections.abc import Collection, Iterator
from contextlib import suppress
from importlib.machinery import ModuleSpec, all_suffixes
from importlib.util import find_spec, spec_from_file_location
from pathlib import Path

from grader.sandbox.child import warming
from grader.sandbox.confine.access import INSTALL_FOLDERS
from grader.sandbox.limits import MissingPackage
from grader.sandbox.settings import Settings

_STANDARD = Path(os.__file__).parent
_FOR_DEVELOPERS = re.compile(
    r"all|full|complete|.*(test|dev|doc|lint|typ|bench|build|example|maint).*"
)
"""The names of extras that a package's users don't need."""


def prepare(settings: Settings) -> None:
    """Before any package is imported."""
    if settings.packages or settings.any_package:
        for entry in list(sys.path):
            if Path(entry).name in INSTALL_FOLDERS:
                site.addsitedir(entry)  # some packages work only through a .pth file
        warming.choose_font_cache()


def import_ahead(settings: Settings) -> None:
    """Import here, once, what would otherwise cost each learner time and memory."""
    for name in settings.packages:
        try:
            importlib.import_module(name)
        except Exception as error:
            raise MissingPackage(f"{name} can't be imported ({error})") from error
    if settings.packages:
        warming.finish_importing(settings.packages)
    for name in settings.optional_modules:
        with warming.if_it_works():
            importlib.import_module(name)


def importable(settings: Settings) -> set[Path]:
    """The files and folders from which the settings allow modules to come."""
    folders = set(map(Path, sys.path))
    standard = {f for f in folders if f == _STANDARD or f.name in ("lib-dynload", "DLLs")}
    allowed = {*standard, *_imported()}
    if settings.any_package:
        _remember_metadata()
        for folder in folders - standard:
            allowed.update(_installed(folder, settings.readable))
    elif settings.packages:
        allowed.update(_with_dependencies(settings.packages))
    if settings.any_package or any(path.name == "matplotlib" for path in allowed):
        warming.fill_font_cache()
    return allowed


def restrict_imports(allowed: set[Path]) -> None:
    """Any other module is then not found, which a package that can do without it expects."""
    folders = allowed | {path.parent for path in allowed}
    sys.path[:] = [entry for entry in dict.fromkeys(sys.path) if Path(entry) in folders]
    for entry in sys.path:
        names = {path.name for path in allowed if path.parent == Path(entry)}
        finder = _UnlistedFolder(entry, None if Path(entry) in allowed else names)
        sys.path_importer_cache[entry] = finder
    sys.dont_write_bytecode = True


def _imported() -> Iterator[Path]:
    for name, module in list(sys.modules.items()):
        if "." in name or name in sys.stdlib_module_names or name == "grader":
            continue
        attributes = getattr(module, "__dict__", {})
        for folder in map(Path, attributes.get("__path__", ())):
            yield folder
            yield folder.with_name(f"{folder.name}.libs")  # where wheels keep their BLAS
        if "__path__" not in attributes and attributes.get("__file__"):
            yield Path(attributes["__file__"])


def _installed(folder: Path, readable: Collection[str]) -> Iterator[Path]:
    """Any other folder on the path may be a project, of which only the packages count."""
    is_shared = any(folder.resolve().is_relative_to(Path(top).resolve()) for top in readable)
    if is_shared or not set(INSTALL_FOLDERS).isdisjoint(folder.parts):
        yield folder
    elif folder.is_dir():
        for marker in folder.glob("*/__init__.py"):
            if marker.parent.name != "grader":
                yield marker.parent


def _remember_metadata() -> None:
    """`importlib.metadata` keeps its listing of each folder, which can't be made later."""
    from importlib import metadata

    list(metadata.distributions())


def _with_dependencies(packages: Collection[str]) -> Iterator[Path]:
    """The packages' files, and those of what they require or can use if it is installed."""
    from importlib import metadata

    named = {name for package in packages for name in _distributions_of(package.split(".")[0])}
    pending, seen = list(named), set()
    while pending:
        if (name := pending.pop()) in seen:
            continue
        seen.add(name)
        for found in metadata.distributions(name=name):
            listed = (found.read_text("RECORD") or "").splitlines()
            tops = {re.split("[/,]", line, maxsplit=1)[0] for line in listed}
            for top in tops - {"", ".", "..", "__pycache__"}:
                yield Path(str(found.locate_file(top)))
            if not listed:  # Debian's packages have no RECORD
                yield from _places((found.read_text("top_level.txt") or name).split())
            for requirement in found.requires or ():
                extra = re.search(r"""extra *== *["']([^"']+)""", requirement)
                if not extra or (name in named and not _FOR_DEVELOPERS.fullmatch(extra[1])):
                    pending.append(re.split(r"[^\w.-]", requirement, maxsplit=1)[0].lower())


def _distributions_of(module: str) -> list[str]:
    from importlib import metadata

    if module in sys.stdlib_module_names:
        return []
    if any(metadata.distributions(name=module)):
        return [module.lower()]
    return [
        found.name.lower()
        for found in metadata.distributions()
        if re.search(rf"^{module}(/|\.py,)", found.read_text("RECORD") or "", re.MULTILINE)
        or module in (found.read_text("top_level.txt") or "").split()
    ]


def _places(modules: list[str]) -> Iterator[Path]:
    for module in modules:
        with suppress(ImportError, ValueError):
            if spec := find_spec(module):
                yield from map(Path, spec.submodule_search_locations or filter(None, [spec.origin]))


class _UnlistedFolder:
    """Finds modules in a folder without listing it: any, or only those in `names`.

    The right to list a folder would reach into the hidden ones beneath it.
    """

    def __init__(self, folder: str, names: set[str] | None) -> None:
        self._folder, self._names = Path(folder), names

    def find_spec(self, name: str, target: object = None) -> ModuleSpec | None:
        for ending in ("/__init__.py", *all_suffixes()):
            if self._allows(f"{name}{ending}") and (self._folder / f"{name}{ending}").is_file():
                return spec_from_file_location(name, self._folder / f"{name}{ending}")
        if name.isidentifier() and self._allows(name) and (self._folder / name).is_dir():
            namespace = ModuleSpec(name, None, is_package=True)
            namespace.submodule_search_locations = [str(self._folder / name)]
            return namespace
        return None

    def invalidate_caches(self) -> None:
        """Nothing is cached."""

    def _allows(self, path: str) -> bool:
        return self._names is None or path.partition("/")[0] in self._names
