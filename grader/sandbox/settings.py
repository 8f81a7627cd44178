"""How learner processes are to be started."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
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
    """Imported ahead. They and what they depend on may be read."""
    limits: Limits
    confinement: Confinement
    secrets: tuple[str, ...] = ()
    """Paths that stay unreadable even if they lie within an allowed package."""
    _: KW_ONLY
    service: str = "dispatcher"
    """The module that answers requests, by its name in `child` or in full: see `child.serving`."""
    options: Mapping[str, object] = field(default_factory=dict)
    """Keyword arguments for the service's `warm_up`."""
    optional_modules: tuple[str, ...] = ()
    """Imported ahead if they can be."""
    any_package: bool = False
    """Whether every installed package may be imported."""
    readable: tuple[str, ...] = ()
    """More files and folders that may be read."""
    programs: tuple[str, ...] = ()
    """Names on PATH, or paths. They run as confined as the code that starts them."""
    landlock_rights: int | None = None
    """For tests: the rights of an older kernel's Landlock."""
