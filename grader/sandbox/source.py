"""Source code as it is sent to a learner's process."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

_WORD = re.compile(r"\w+")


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


def within_reach(modules: Modules, *names: str) -> Modules:
    """These modules, and any that they may import. Sending all would be slow in a large course."""
    reached = {name: modules[name] for name in names if name in modules}
    pending = list(reached)
    while pending and len(reached) < len(modules):
        words = {word for chunk in modules[pending.pop()] for word in _WORD.findall(chunk.text)}
        if not words.isdisjoint(("import_module", "__import__", "getattr")):
            return modules
        for other, chunks in modules.items():
            if other not in reached and not words.isdisjoint(other.split(".")):
                reached[other] = chunks
                pending.append(other)
    return reached
