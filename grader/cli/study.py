"""A bare `grader`, and `grader quiz`."""

from grader.errors import UsageError


def open_app() -> None:
    raise UsageError("The app is not built yet.")


def quiz() -> None:
    """Go straight to a quiz."""
    open_app()
