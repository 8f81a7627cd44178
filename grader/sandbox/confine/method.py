"""What the fork server needs from a way to confine."""

from grader.sandbox import linux


class Method:
    """By itself, it only filters system calls, and only if it is given a filter."""

    name: str | None = None
    """For the report. None unless every promise is kept."""
    kept_descriptors: tuple[int, ...] = ()

    def __init__(self, call_filter: bytes) -> None:
        self._filter = call_filter

    def before_fork(self) -> None:
        """In the server."""

    def adopt(self, pid: int, folder: str) -> None:
        """In the server, after the fork."""

    def restrict_files(self, folder: str) -> None:
        """In the child, while it still has the server's descriptors."""

    def restrict_calls(self) -> None:
        """In the child, last of all."""
        if self._filter:
            linux.load_filter(self._filter)

    def wakers(self) -> list[int]:
        """Descriptors that become readable when a child has stopped, and needs `attend`."""
        return []

    def attend(self, thread: int, status: int) -> None:
        """In the server, with each status that `wait` gives."""

    def release(self, pid: int) -> None:
        """In the server, once the child is gone."""
