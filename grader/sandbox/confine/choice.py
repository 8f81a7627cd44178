"""The ways to confine, best first. Each imports its libraries late, since they may be missing."""

from collections.abc import Callable

from grader.sandbox.confine.access import Access
from grader.sandbox.confine.method import Method
from grader.sandbox.settings import Settings


def _call_filter(access: Access) -> bytes:
    from grader.sandbox.confine.seccomp import compiled_filter

    return compiled_filter(programs=bool(access.programs))


def _landlock(access: Access, settings: Settings, filtered: bool = True) -> Method:
    from grader.sandbox.confine.landlock import Landlock

    return Landlock(_call_filter(access) if filtered else b"", access, settings.landlock_rights)


METHODS: dict[str, Callable[[Access, Settings], Method]] = {"Landlock": _landlock}


def partial_method(access: Access, settings: Settings) -> Method:
    """Whatever protection there is, where no method works in full."""
    return Method(b"")
