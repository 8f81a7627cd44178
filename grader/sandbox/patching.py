"""Sets attributes for a while, on either side."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def patched(*changes: tuple[object, str, object]) -> Iterator[None]:
    """pytest's own way takes longer than many an exercise's tests."""
    kept = [(owner, name, getattr(owner, name)) for owner, name, _ in changes]
    try:
        for change in changes:
            setattr(*change)
        yield
    finally:
        for change in kept:
            setattr(*change)
