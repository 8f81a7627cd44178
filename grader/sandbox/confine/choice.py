"""The ways to confine, best first. Each imports its libraries late, since they may be missing."""

from collections.abc import Callable

from grader.sandbox.confine.access import Access
from grader.sandbox.confine.method import Method
from grader.sandbox.settings import Settings

Maker = Callable[[Access, Settings], Method]


def _filter(access: Access) -> bytes:
    from grader.sandbox.confine.seccomp import plain_filter

    return plain_filter(programs=bool(access.programs))


def _landlock(access: Access, settings: Settings) -> Method:
    from grader.sandbox.confine.landlock import Landlock

    return Landlock(_filter(access), access, settings.landlock_rights)


def _broker(access: Access, settings: Settings) -> Method:
    from grader.sandbox.confine.broker import Broker

    return Broker(access)


def _files_only(access: Access, settings: Settings) -> Method:
    from grader.sandbox.confine.landlock import Landlock

    method = Landlock(b"", access, settings.landlock_rights)
    method.name = None
    return method


WHOLE: dict[str, Maker] = {"with Landlock": _landlock, "without it": _broker}
"""These keep every promise. The keys are for the message that says why none works."""
PARTIAL: tuple[Maker, ...] = (_files_only, lambda access, _: Method(_filter(access)))
"""For where confinement is not required: whatever protection there is."""
