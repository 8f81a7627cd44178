"""Tells from its source that code leaves its process as it found it, outside its own modules.

Such code can share a process with the learner's next exercise, even where one of them fails.
In doubt the answer is no, which costs only a new process. Code that hides a change on purpose
can harm no one but its author.
"""

import ast
import re
import sys
import warnings
from collections.abc import Iterable
from functools import lru_cache

from grader.sandbox.source import Modules

# The generators of `random` and NumPy are seeded anew for each exercise.
_WITHOUT_SETTINGS = """
    __future__ abc array bisect cmath collections copy dataclasses datetime enum exercises
    fractions functools heapq itertools json math numbers numpy operator random re statistics
    string textwrap time typing unicodedata
"""
_LIBRARIES = frozenset(_WITHOUT_SETTINGS.split())
_REACHES_FURTHER = re.compile(
    r"_*(set|del)(attr|item)_*|set(_\w+|err\w*|bufsize)|errstate|printoptions|tzset|register"
    r"|eval|exec|open|vars|globals|memmap|load|__(import|builtins|dict|globals)__"
)


def has_no_side_effects(modules: Modules, packages: Iterable[str]) -> bool:
    imports = [_imports(chunk.text) for chunks in modules.values() for chunk in chunks]
    # A learner's sys.py never takes the place of the real one.
    own = {name.partition(".")[0] for name in modules} - sys.stdlib_module_names
    known = _LIBRARIES | own.difference(name.partition(".")[0] for name in packages)
    return all(found is not None and found <= known for found in imports)


@lru_cache(maxsize=64)  # each later exercise of the submission asks again
def _imports(text: str) -> frozenset[str] | None:
    """The packages that it imports, or None if it may change one of them."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    packages: set[str] = set()
    names, changed = set(), []
    for node in ast.walk(tree):
        match node:
            case ast.Name():
                names.add(node.id)
            case ast.Attribute():
                names.add(node.attr)
                changed += [node.value] * (type(node.ctx) is not ast.Load)
            case ast.Import():
                packages.update(alias.name for alias in node.names)
            case ast.ImportFrom():
                packages.update([node.module] if node.module and not node.level else ())
                names.update(alias.name for alias in node.names)
    is_own = all(type(owner) is ast.Name and owner.id == "self" for owner in changed)
    if not is_own or any(map(_REACHES_FURTHER.fullmatch, names)):
        return None
    return frozenset(name.partition(".")[0] for name in packages)
