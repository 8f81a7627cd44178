"""The look that the app and its welcome screen share."""

import os
from typing import TypeVar

from textual.app import App

from grader.tui import look

Result = TypeVar("Result")


class ThemedApp(App[Result]):
    TITLE = "grader"
    CSS_PATH = look.styles("app")
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (look.WIDE, "-wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "-short"), (36, "-tall")]  # noqa: RUF012

    def __init__(self) -> None:
        # Otherwise Textual answers NO_COLOR with shades of grey, not the terminal's own colours.
        super().__init__(ansi_color=True if "NO_COLOR" in os.environ else None)
        self.register_theme(look.DARK)
        self.register_theme(look.LIGHT)
        self.theme = "ansi-dark" if self.no_color else look.DARK.name
