"""Works out a course's `packages`, from imports and from requirements.txt."""

import re
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable
from importlib import metadata
from importlib.util import find_spec

from grader.authoring.importing.sources import Import

_TOOLS = re.compile(
    r"(pytest|flake8|jupyter|ipy|nb|sphinx|mkdocs|types[-_]|gradescope|feedforward).*|black|ruff"
    r"|mypy|pylint|isort|coverage|tox|nose2?|mock|hypothesis|notebook|pip|setuptools|wheel|numpy"
    r"|pre.commit|pycodestyle|autopep8",
    re.IGNORECASE,
)


def libraries(imports: Iterable[Import], local: Collection[str]) -> list[str]:
    """The installed packages among these that a course must name. Submodules can be slow too."""
    always = {"numpy", "pytest", "_pytest", "grader", "", *sys.stdlib_module_names, *local}
    names = {".".join(each.module.split(".")[:2]) for each in imports if not each.level}
    tops = {name: name.partition(".")[0] for name in names}
    return sorted(name for name, top in tops.items() if top not in always and find_spec(top))


def required(texts: Iterable[str]) -> tuple[list[str], list[str]]:
    """The import names of what requirements.txt asks for, and what is not installed."""
    asked = {_project(line) for text in texts for line in text.split("\n")} - {""}
    if not asked:
        return [], []
    provides = defaultdict(list)
    for module, projects in metadata.packages_distributions().items():
        for project in projects if module.isidentifier() and module[0] != "_" else ():
            provides[_project(project)].append(module)
    needs = (r for name in asked & provides.keys() for r in metadata.requires(name) or ())
    asked -= {_project(need) for need in needs if "extra ==" not in need}
    asked = {name for name in asked if not _TOOLS.fullmatch(name)}
    names = [
        name if name in provides[name] else min(provides[name])
        for name in sorted(asked & provides.keys())
    ]
    return names, sorted(asked - provides.keys())


def _project(requirement: str) -> str:
    found = re.match(r"\s*([A-Za-z0-9][\w.-]*)\s*($|[\[<>=!~;#@(])", requirement)
    return re.sub(r"[-_.]+", "_", found[1]).lower() if found else ""
