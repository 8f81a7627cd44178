"""The keys that explore a failure, which the workbench and the failure's own screen share.

Each tool is imported when it is first used, since all of them load NumPy.
"""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from textual.binding import Binding

from grader.course import Exercise
from grader.tui.failures import Failures
from grader.tui.screen import Keys, Place, StudyScreen, Visit
from grader.tui.search import Hit, Palette, matching
from grader.tui.study import Study

if TYPE_CHECKING:
    from grader.workspace.failing_call import FailingCall

TOOL_KEYS: Keys = [
    Binding("right", "failure(1)", show=False, key_display="←→", tooltip="Select the next failure"),
    Binding("left", "failure(-1)", show=False),
    Binding("t", "trace", "Trace", tooltip="Step through your code on the failing call"),
    Binding("i", "prompt", "Try", tooltip="Open a Python prompt, with the failing call loaded"),
    Binding("f5,exclamation_mark", "script", show=False, tooltip="Run your file as a script"),
    Binding("l", "explore", show=False, tooltip="Open this lesson's lab or drills"),
]


class ExerciseScreen(StudyScreen):
    def __init__(self, study: Study, exercise: Exercise, related: Sequence[Place]) -> None:
        super().__init__(study, exercise.title)
        self.exercise, self.related = exercise, related

    @property
    def failures(self) -> Failures | None:
        """Of the latest result. None while there is none."""
        return self.study.failures.get(self.exercise.id)

    def show_results(self) -> None:
        raise NotImplementedError

    def ready_to_run(self) -> bool:
        return True

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        failed = len(self.failures.checks) if self.failures else 0
        return {
            "failure": failed > 1 and not self.is_typing,
            "trace": failed > 0,
            "explore": bool(self.related),
        }.get(action, True)

    def action_failure(self, step: int) -> None:
        if self.failures:
            self.failures.step(step)
            self.show_results()

    def action_trace(self) -> None:
        from grader.tui.workbench.trace import TraceScreen

        if self.ready_to_run():
            self.app.push_screen(TraceScreen(self.study, self.exercise, self._call()))

    def action_prompt(self) -> None:
        from grader.tui.workbench.console import PromptScreen

        if self.ready_to_run():
            self.app.push_screen(PromptScreen(self.study, self.exercise, self._call()))

    def action_script(self) -> None:
        from grader.tui.workbench.console import ScriptScreen

        if self.ready_to_run():
            self.app.push_screen(ScriptScreen(self.study, self.exercise, self._call()))

    def action_explore(self) -> None:
        function, hits = self._call().function, []
        for place in sorted(self.related, key=lambda place: function not in place.calls):
            note = "On the numbers of the failing call" if function in place.calls else place.about
            hits.append(Hit(place.title, note, partial(self.action_visit, place.id)))
        if len(hits) == 1:
            hits[0].run()
        else:
            self.app.push_screen(Palette("Explore this lesson", partial(matching, hits)))

    def action_visit(self, place: str) -> None:
        call = self._call()
        self.open(place, detail=Visit(self.exercise.id, call.function, call.names))

    def _call(self) -> "FailingCall":
        from grader.workspace.failing_call import failing_call

        return failing_call(self.failures.detail if self.failures else None)
