"""The course's late policy, as nbgrader's own configuration states it."""

from typing import Any

from nbgrader.preprocessors import AssignLatePenalties

from grader.errors import UsageError


class LatePolicy:
    def __init__(self, converter: Any) -> None:
        step = AssignLatePenalties(parent=converter)
        step.init_plugin()
        self._plugin = step.plugin_inst if step.enabled else None

    def penalty(self, student: str, score: float, seconds_late: float) -> float | None:
        """Between 0 and the score, as nbgrader bounds it."""
        if self._plugin is None or seconds_late <= 0:
            return None
        try:
            penalty = self._plugin.late_submission_penalty(student, score, seconds_late)
            return None if penalty is None else min(max(float(penalty), 0.0), score)
        except Exception as error:
            raise UsageError(
                f"The late policy {type(self._plugin).__name__} failed for {student}: "
                f"{type(error).__name__}: {error}"
            ) from None
