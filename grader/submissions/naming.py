"""Gives each submission an id of its own."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from grader.text import one_line


def distinct_ids(paths: Sequence[Path]) -> list[str]:
    """A folder's name or a file's stem, with as much more of the path as it takes to differ."""
    # Not resolve(): a link is known by its own name.
    candidates = [_ever_longer(Path(os.path.abspath(path))) for path in paths]  # noqa: PTH100
    ids = [names.pop(0) for names in candidates]
    while True:
        taken = Counter(ids)
        clashing = [n for n, name in enumerate(ids) if taken[name] > 1 and candidates[n]]
        if not clashing:
            return ids
        for n in clashing:
            ids[n] = candidates[n].pop(0)


def _ever_longer(path: Path) -> list[str]:
    name = path.name if path.is_dir() else path.stem
    folders = path.parent.parts[1:]
    names = ["/".join([*folders[start:], name]) for start in range(len(folders), -1, -1)]
    return [one_line(name) for name in (*names, f"{path.parent.name}/{path.name}", path.as_posix())]
