"""One failure in full: its verdict, both values side by side, its prints and its inputs."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content

from grader.course import Exercise
from grader.text import shortened
from grader.tui import look
from grader.tui.controls import TextPane
from grader.tui.screen import Keys, Place
from grader.tui.study import Study
from grader.tui.workbench.comparison import side_by_side, whole
from grader.tui.workbench.results import printed_text
from grader.tui.workbench.tools import TOOL_KEYS, ExerciseScreen
from grader.workspace.failing_call import failing_call
from grader.workspace.live import Checked, Event

_LONGEST_INPUT = 4000
_WIDEST = 123


class FailureScreen(ExerciseScreen):
    CSS_PATH = look.styles("workbench")
    ABOUT = (
        "What the check expected is on the left, and what your code gave on the right. ≠ marks "
        "each line that differs. Below are what that call printed, and its inputs."
    )
    BINDINGS: ClassVar[Keys] = [
        Binding("escape,enter", "back", "Back", tooltip="Go back"),
        *TOOL_KEYS,
    ]

    def __init__(self, study: Study, exercise: Exercise, related: Sequence[Place]) -> None:
        super().__init__(study, exercise, related)
        self._pane = TextPane("failure")

    def body(self) -> ComposeResult:
        yield self._pane

    def on_resize(self) -> None:
        """Also when it opens."""
        self.show_results()

    def on_checker_event(self, event: Event) -> None:
        if isinstance(event, Checked) and event.result.id == self.exercise.id:
            self.show_results()

    def show_results(self) -> None:
        failures, pane = self.failures, self._pane
        if not failures or not failures.checks:
            pane.show(look.text("No check fails now.", f"bold {look.GOOD}"), "")
            return
        detail, parts = failures.detail, [look.lines(*failures.verdict())]
        if detail and detail.values:
            got, expected = detail.values
            parts.append(side_by_side(expected, got, min(self.app.size.width - 5, _WIDEST)))
        title, printed = failures.printed()
        if printed:
            parts.append(_section(title, printed_text(printed)))
        call = failing_call(detail)
        written = (
            look.text("\n".join([*call.setup, call.source])) if call.source else failures.call()
        )
        if written.plain:
            parts.append(_section("The call", written))
        if call.names:
            inputs = (line for name, value in call.names.items() for line in _named(name, value))
            parts.append(_section("Its inputs", look.text("\n".join(inputs))))
        pane.show(look.paragraphs(*parts), failures.position)
        self.refresh_bindings()


def _named(name: str, value: object) -> list[str]:
    """A short list of arrays is shown array by array."""
    if type(value) is list and 0 < len(value) <= 20 and {*map(type, value)} == {np.ndarray}:
        return [line for at, item in enumerate(value) for line in _named(f"{name}[{at}]", item)]
    text = shortened(whole(value), _LONGEST_INPUT)
    return [f"{name} = " + text.replace("\n", "\n" + " " * (len(name) + 3))]


def _section(title: str, body: Content) -> Content:
    return look.lines(look.text(title, look.KEY), body)
