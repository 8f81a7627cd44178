"""Marks submissions one at a time, on a warm sandbox and suites that are collected once."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from grader.course import Quiz
from grader.errors import UsageError
from grader.marking.advice import advise
from grader.marking.attempts import ONE_AT_A_TIME, attempt
from grader.marking.examples import example_outcomes
from grader.marking.items import Outcome, each_note_once, exercise_result
from grader.marking.rubric import Rubric
from grader.marking.sandboxes import TRIES, sandbox_errors
from grader.marking.unfinished import point_out_leftover_raises
from grader.quiz.scoring import score_quiz
from grader.results import ItemResult, SubmissionResult, total_marks
from grader.sandbox.limits import Interference
from grader.sandbox.loader import Place
from grader.sandbox.parent.launch import Launcher
from grader.sandbox.parent.meter import Meter
from grader.sandbox.parent.process import Process
from grader.submissions import Submission
from grader.suite.plugin import derived_seed
from grader.suite.session import Program, Session

Interrupt = Callable[[], None]
"""Called at least every 50 ms while the learner's code runs. It may raise `Cancelled`."""


def _carry_on() -> None:
    pass


class Marker:
    """Takes over the launcher, and closes it at the end of a `with`."""

    def __init__(self, rubric: Rubric, launcher: Launcher) -> None:
        self.rubric = rubric
        self.course = rubric.course
        self._launcher = launcher

    def __enter__(self) -> "Marker":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._launcher.close()
        self.rubric.close()

    def branch(self) -> "Marker":
        """One of its own, for a worker that was forked after the sandbox was ready."""
        return Marker(self.rubric, self._launcher.branch())

    def wait_for_sandbox(self) -> bool:
        """Whether it confines code. Raises if it can't be had."""
        with sandbox_errors(self.course):
            return self._launcher.wait_until_ready() is not None

    def mark(self, submission: Submission, seed: int) -> SubmissionResult:
        """Mark every selected item. Raises `CourseError` if the course is at fault."""
        name, most = submission.id, self.rubric.max_score
        if submission.unreadable:
            return SubmissionResult(name, "unreadable", None, most, message=submission.unreadable)
        avoided: dict[Place, str] = {}
        try:
            items = tuple(
                score_quiz(item, self.rubric.keys[item.id], submission.answers)
                if isinstance(item, Quiz)
                else self.mark_exercise(submission, item.id, seed, avoided=avoided)
                for item in self.rubric.items
            )
        except UsageError:
            raise
        except Exception as error:
            reason = f"The grader failed, and gave no mark: {type(error).__name__}: {error}"
            return SubmissionResult(name, "grader_error", None, most, message=reason)
        causes = (submission.doubts.get(item.id) for item in items if not item.score)
        if message := " ".join(dict.fromkeys(filter(None, causes))):
            return SubmissionResult(name, "unreadable", None, most, message=message)
        score = total_marks(item.score for item in items)
        return SubmissionResult(
            name, "graded", score, most, each_note_once(items), notes=submission.notes
        )

    def mark_exercise(
        self,
        submission: Submission,
        exercise: str,
        seed: int,
        *,
        interrupt: Interrupt = _carry_on,
        avoided: dict[Place, str] | None = None,
    ) -> ItemResult:
        """Run the hidden suite; or in a learner's kit, which has none, the visible examples."""
        program = self._program(submission, exercise, seed, {} if avoided is None else avoided)
        run = (
            partial(self._run_suite, seed=seed) if self.course.has_solutions else self._run_examples
        )
        return self._with_retries(partial(run, program, interrupt))

    def mark_examples(self, submission: Submission, exercise: str, seed: int) -> ItemResult:
        program = self._program(submission, exercise, seed, {})
        return self._with_retries(partial(self._run_examples, program, _carry_on))

    def passes(self, submission: Submission, exercise: str, seed: int) -> bool:
        """Whether it earns full marks. Quick, since it stops at the first failure."""
        knowledge = self.rubric.knowledge[exercise]
        with self.session(submission, exercise, seed) as session:
            return not any(attempt(c, session, knowledge.reference, seed) for c in knowledge.checks)

    @contextmanager
    def session(
        self, submission: Submission, exercise: str, seed: int, interrupt: Interrupt = _carry_on
    ) -> Iterator[Session]:
        """For calling a learner's functions outside any suite, through `ModuleStandIn`."""
        program = self._program(submission, exercise, seed, {})
        with ONE_AT_A_TIME, sandbox_errors(self.course), self._open(interrupt, program) as opened:
            yield opened

    def _with_retries(self, work: Callable[[], ItemResult]) -> ItemResult:
        with ONE_AT_A_TIME, sandbox_errors(self.course):
            for _ in range(TRIES - 1):
                try:
                    return work()
                except Interference:
                    continue
            return work()

    def _program(
        self, submission: Submission, exercise: str, seed: int, avoided: dict[Place, str]
    ) -> Program:
        own_seed = derived_seed(seed, "learner", exercise) % 2**32
        packages = self.course.manifest.packages
        return Program(exercise, submission.modules, packages, own_seed, avoided)

    @contextmanager
    def _open(self, interrupt: Interrupt, program: Program) -> Iterator[Session]:
        def start(meter: Meter) -> Process:
            process = self._launcher.launch(folder)
            process.watch(meter, interrupt)
            return process

        with self._launcher.folder() as folder, Session(program, start, self.course.limits) as s:
            yield s

    def _run_suite(self, program: Program, interrupt: Interrupt, seed: int) -> ItemResult:
        exercise = self.course.exercises[program.name]
        knowledge = self.rubric.knowledge[program.name]
        with self._open(interrupt, program) as session:
            outcomes = {
                check: attempt(check, session, knowledge.reference, seed)
                for check in knowledge.checks
            }
        advise(outcomes, knowledge, session, seed, partial(self._open, interrupt))
        point_out_leftover_raises(outcomes.values(), self.course, program)
        share = exercise.points / sum(check.weight for check in outcomes)
        scored = [Outcome(c.id, c.title, c.weight * share, why) for c, why in outcomes.items()]
        return exercise_result(exercise, scored, session)

    def _run_examples(self, program: Program, interrupt: Interrupt) -> ItemResult:
        with self._open(interrupt, program) as session:
            outcomes = example_outcomes(self.course, session)
        point_out_leftover_raises((each.failure for each in outcomes), self.course, program)
        return exercise_result(self.course.exercises[program.name], outcomes, session)
