"""A lab screen that runs the learner's functions, and again after each save."""

from collections.abc import Callable
from typing import cast

from textual.content import Content

from grader.tui import look
from grader.tui.lab.learner_code import FunctionRun, Opener
from grader.tui.screen import StudyScreen
from grader.tui.study import Study
from grader.workspace.live import CheckError, Event, FilesChanged, JobDone


class LabScreen(StudyScreen):
    CSS_PATH = look.styles("forms", "lab")

    def __init__(self, study: Study, heading: str) -> None:
        super().__init__(study, heading)
        self.runs: dict[str, FunctionRun] = {}
        self._trouble = ""
        self._job: Callable[[Opener], dict[str, FunctionRun]] | None = None

    def job(self) -> Callable[[Opener], dict[str, FunctionRun]]:
        raise NotImplementedError

    def show(self) -> None:
        raise NotImplementedError

    def run_learner_code(self, *, keep_shown: bool = False) -> None:
        """With `keep_shown`, the last results stay until the new ones come, to avoid flicker."""
        self.runs = self.runs if keep_shown else {}
        self._trouble, self._job = "", self.job()
        self.study.checker.submit(self._job)
        self.show()

    def on_checker_event(self, event: Event) -> None:
        match event:
            case FilesChanged():
                self.run_learner_code()
            case JobDone(job, outcome) if job is self._job:
                self.runs = cast(dict[str, FunctionRun], outcome)
                self.show()
            case CheckError(None, message):
                self._trouble = message
                self.show()

    def report(self, function: str, run: FunctionRun | None) -> Content:
        if run is None and self._trouble:
            return look.text(f"! Your {function} could not be run. {self._trouble}", look.WARN)
        if run is None:
            return look.text(f"… Running your {function}", look.MUTED)
        if run.state == "unwritten":
            return look.text(
                f"○ Your {function} is not written yet: this is the reference.", look.MUTED
            )
        sign, style = ("✓", look.GOOD) if run.state == "ran" else ("✗", look.BAD)
        return look.text(f"{sign} Your {function} {run.note}", style)


def setting(key: str, label: str, value: str, action: str) -> Content:
    """A value that its key, or a click, changes."""
    return look.key_hint(key, f"{label} ") + look.text(value, "bold").stylize(
        f"@click=screen.{action}"
    )
