"""What both of the lab's screens do: run the learner's functions, again after each save."""

from collections.abc import Callable
from typing import cast

from textual.content import Content

from grader.tui import look
from grader.tui.frame import StudyScreen
from grader.tui.lab.trials import Opener, Trial
from grader.tui.study import Study
from grader.workspace.live import Changed, Event, Observed, Trouble


class Bench(StudyScreen):
    CSS_PATH = look.styles("forms", "lab")

    def __init__(self, study: Study, heading: str) -> None:
        super().__init__(study, heading)
        self.trials: dict[str, Trial] = {}
        self._trouble = ""
        self._experiment: Callable[[Opener], dict[str, Trial]] | None = None

    def experiment(self) -> Callable[[Opener], dict[str, Trial]]:
        raise NotImplementedError

    def show(self) -> None:
        raise NotImplementedError

    def run_trials(self) -> None:
        self.trials, self._trouble, self._experiment = {}, "", self.experiment()
        self.study.checker.observe(self._experiment)
        self.show()

    def hear(self, event: Event) -> None:
        match event:
            case Changed():
                self.run_trials()
            case Observed(experiment, outcome) if experiment is self._experiment:
                self.trials = cast(dict[str, Trial], outcome)
                self.show()
            case Trouble(None, message):
                self._trouble = message
                self.show()

    def report(self, function: str, trial: Trial | None) -> Content:
        if trial is None and self._trouble:
            return look.text(f"! Your {function} could not be run. {self._trouble}", look.WARN)
        if trial is None:
            return look.text(f"… Running your {function}", look.MUTED)
        if trial.state == "unwritten":
            return look.text(
                f"○ Your {function} is not written yet: this is the reference.", look.MUTED
            )
        sign, style = ("✓", look.GOOD) if trial.state == "ran" else ("✗", look.BAD)
        return look.text(f"{sign} Your {function} {trial.note}", style)


def setting(key: str, label: str, value: str, action: str) -> Content:
    """A value that its key, or a click, changes."""
    return look.key_hint(key, f"{label} ") + look.text(value, "bold").stylize(
        f"@click=screen.{action}"
    )
