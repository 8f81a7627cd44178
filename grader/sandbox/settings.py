"""How learner processes are to be started."""

from dataclasses import dataclass
from enum import Enum

from grader.sandbox.limits import Limits


class Confinement(Enum):
    REQUIRED = "required"
    """For other people's code."""
    IF_POSSIBLE = "if possible"
    """For a learner's own code, and for `--unconfined`."""


@dataclass(frozen=True)
class Settings:
    packages: tuple[str, ...]
    limits: Limits
    confinement: Confinement
    secrets: tuple[str, ...] = ()
    """Paths that stay unreadable even if they lie within an allowed package."""
    landlock_rights: int | None = None
