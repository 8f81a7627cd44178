"""Source code as it is sent to a learner's process."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple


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
"""Each module's chunks, in the order in which they run."""
