"""Source code as it is sent to a learner's process."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

_WORD = re.compile(r"\w+")
_ALIAS = re.compile(r"from (\w+) import \*")


class Chunk(NamedTuple):
    """A file, or one cell of a notebook."""

    file: str
    """What feedback calls it, such as "exercises/forward.py"."""
    text: str
    fills_gaps: bool = False
    """Whether it may only supply names that earlier chunks left undefined."""
    problem: str = ""
    """Why the file could not be read, if so."""


Modules = Mapping[str, Sequence[Chunk]]
"""Each module's chunks, in the order in which they run. One in a package has a dotted name."""


def module_name(path: str) -> str:
    """The name by which the file at this relative path is imported."""
    return path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def packages_of(modules: Iterable[str]) -> set[str]:
    """The names of all that these modules lie in."""
    dotted = (name for name in modules if "." in name)
    return {name.rsplit(".", n + 1)[0] for name in dotted for n in range(name.count("."))}


def aliases_in(modules: Modules) -> dict[str, str]:
    """The exercises' ids, by the other names under which a course has them imported."""
    return {
        name: found[1]
        for name, chunks in modules.items()
        if chunks and chunks[0].file == name and (found := _ALIAS.fullmatch(chunks[0].text))
    }


def within_reach(modules: Modules, *names: str) -> Modules:
    """These modules, and any that they may import. Sending all would be slow in a large course."""
    reached = {name: modules[name] for name in names if name in modules}
    pending = list(reached)
    while pending and len(reached) < len(modules):
        text = "\n".join(chunk.text for chunk in modules[pending.pop()])
        if "import" not in text:
            continue
        words = set(_WORD.findall(text))
        if not words.isdisjoint(("import_module", "__import__", "getattr")):
            return modules
        for other, chunks in modules.items():
            if other not in reached and not words.isdisjoint(other.split(".")):
                reached[other] = chunks
                pending.append(other)
    return reached
