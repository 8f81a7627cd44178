"""What the trusted side knows of an exercise: its checks, reference and known mistakes."""

from functools import cached_property
from types import ModuleType

from grader.course import Course, Mistake
from grader.errors import CourseError
from grader.marking.attempts import attempt, quietly
from grader.marking.diagnosis import Outcomes, diagnose
from grader.marking.suites import Check
from grader.marking.trials import Trial
from grader.sandbox.child.tracebacks import describe_error
from grader.sandbox.loader import Loader
from grader.suite.failure import Failure
from grader.suite.remote_errors import read_raised
from grader.suite.session import Program
from grader.suite.standins import StandIn

_UNSTEADY = "It passed on a second try: draw inputs from `rng`, and keep nothing between checks."
_STAND_INS = (
    "\nAn object stays in the learner's process, and operators do not reach it. Compare its "
    'attributes or its str(), or call a method with special(obj, "__add__", other).'
)


def load_reference(course: Course, exercise: str) -> ModuleType:
    """The reference solution, as a module in this process."""
    modules = course.solution_modules
    loader = Loader(modules, course.manifest.packages, f"_reference_{exercise}")
    try:
        with quietly():
            module = loader.load(exercise)
        if loader.skipped:
            raise loader.skipped[0]
    except (Exception, SystemExit) as error:
        raised = read_raised(describe_error(error, modules))
        line = f"{raised.frames[-1].file}, line {raised.frames[-1].line}" if raised.frames else ""
        where = course.root / line if line else course.solution_path(exercise)
        raise CourseError(f"{where}: {raised.summary}: mend the solution") from None
    return module


class Knowledge:
    def __init__(self, course: Course, exercise: str, checks: list[Check]) -> None:
        self.course = course
        self.exercise = exercise
        self.checks = checks
        self.reference = load_reference(course, exercise)
        self._seed: int | None = None
        self._trials: dict[str | None, Trial] = {}

    def vouch_for(self, check: Check, seed: int) -> None:
        """A check that the reference fails too is the course's fault, not a learner's."""
        trial = self._trial(None, seed)
        if trial.outcome(check):
            # Once more, for the traceback that a trial doesn't keep.
            failure = attempt(check, trial.session, self.reference, seed) or Failure(_UNSTEADY)
            cause = failure.__cause__ or failure
            what = str(failure) if cause is failure else f"{type(cause).__name__}: {cause}"
            met_object = failure.call and isinstance(failure.call.result, StandIn)
            raise check.blame(
                cause,
                f"the reference solution does not pass, on seed {seed}: mend the check or the "
                f"solution.\n{what.removesuffix(': ')}{_STAND_INS if met_object else ''}",
            )

    def diagnose(self, outcomes: Outcomes, seed: int) -> dict[Check, Mistake]:
        return diagnose(outcomes, [(known, self._trial(known, seed)) for known in self._mistakes])

    def close(self) -> None:
        while self._trials:
            self._trials.popitem()[1].session.close()

    @cached_property
    def _mistakes(self) -> list[Mistake]:
        return self.course.mistakes(self.exercise)

    def _trial(self, mistake: Mistake | None, seed: int) -> Trial:
        if seed != self._seed:
            self.close()
            self._seed = seed
        name = mistake.id if mistake else None
        if name not in self._trials:
            modules = self.course.solution_modules
            if mistake:
                source = self.course.mistaken_source(self.exercise, mistake)
                modules = self.course.modules_with(self.exercise, source)
            program = Program(self.exercise, modules, self.course.manifest.packages)
            self._trials[name] = Trial(program, self.checks, self.reference, seed)
        return self._trials[name]
