"""Marks submissions one at a time, on a warm sandbox and suites that are read once."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar

from grader.course import Quiz
from grader.errors import UsageError
from grader.marking.advice import Evidence, Means, advise
from grader.marking.attempts import ONE_AT_A_TIME, Attempt
from grader.marking.examples import example_checks, run_examples
from grader.marking.launching import TRIES, sandbox_errors
from grader.marking.processes import run_exercise
from grader.marking.results import each_note_once, exercise_result
from grader.marking.rubric import Rubric
from grader.marking.trials import Trials, for_suite, new_sandbox, program_for
from grader.quiz.scoring import mark_quiz
from grader.remote.connection import Sandbox
from grader.remote.failure import Failure
from grader.remote.session import Program, Session
from grader.results import ItemResult, SubmissionResult, total_marks
from grader.sandbox.limits import Interference, Limits
from grader.sandbox.loader import Place
from grader.sandbox.parent.launch import Launcher
from grader.sandbox.parent.process import carry_on
from grader.submissions import Submission, is_untouched
from grader.text import listed

Interrupt = Callable[[], None]
"""Called at least every 50 ms while the learner's code runs. It may raise `Cancelled`."""
Result = TypeVar("Result")


class Marker:
    """Takes over the launcher, and closes it at the end of a `with`."""

    def __init__(self, rubric: Rubric, launcher: Launcher) -> None:
        self.rubric, self.course = rubric, rubric.course
        self.trials = Trials(self.course, launcher)
        self._launcher = launcher

    def __enter__(self) -> "Marker":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        try:
            with suppress(Interference):
                self.trials.close()
        finally:
            self._launcher.close()

    def branch(self) -> "Marker":
        """One of its own, for a worker that was forked after the sandbox was ready."""
        other = Marker(self.rubric, self._launcher.branch())
        other.trials.log = self.trials.log
        return other

    def wait_for_sandbox(self) -> str | None:
        """How it confines code, or None if it doesn't. Raises if it can't be had."""
        with sandbox_errors(self.course):
            return self._launcher.wait_until_ready()

    def mark(self, submission: Submission, seed: int) -> SubmissionResult:
        """Mark every selected item. Raises `CourseError` if the course is at fault."""
        name, most = submission.id, self.rubric.max_score
        if submission.unreadable:
            return SubmissionResult(name, "unreadable", None, most, message=submission.unreadable)
        try:
            items, unreached = self._with_retries(partial(self._mark_items, submission, seed))
        except UsageError:
            raise
        except Exception as error:
            reason = f"The grader failed, and gave no mark: {type(error).__name__}: {error}"
            return SubmissionResult(name, "grader_error", None, most, message=reason)
        doubts = (submission.doubts.get(item.id) for item in items if not item.score)
        if message := " ".join(dict.fromkeys(filter(None, (*unreached, *doubts)))):
            return SubmissionResult(name, "unreadable", None, most, message=message)
        score = total_marks(item.score for item in items)
        return SubmissionResult(
            name, "graded", score, most, each_note_once(items), notes=submission.notes_on(items)
        )

    def mark_exercise(
        self, submission: Submission, exercise: str, seed: int, *, interrupt: Interrupt = carry_on
    ) -> ItemResult:
        """Run the hidden suite; or in a learner's kit, which has none, the visible examples."""
        return self.examine(submission, exercise, seed, interrupt=interrupt)[0]

    def examine(
        self,
        submission: Submission,
        exercise: str,
        seed: int,
        *,
        interrupt: Interrupt = carry_on,
        early: Callable[[ItemResult, dict[str, Failure]], None] | None = None,
    ) -> tuple[ItemResult, dict[str, Failure]]:
        """The same, with each failure by its check's id: it holds the call and the whole values.

        `early` gets a failed exercise's marks before its mistakes are named, which can be slow.
        """
        program = program_for(self.course, exercise, submission.modules, seed)

        def by_id(done: Attempt) -> dict[str, Failure]:
            return {check.id: failure for check, failure in done.failures.items()}

        def tell(done: Attempt) -> None:
            if early:
                early(exercise_result(self.course, done, {}), by_id(done))

        work = partial(self._mark, program, seed, interrupt=interrupt, before_advice=tell)
        result, done = self._with_retries(work)
        return result, by_id(done)

    def mark_examples(self, submission: Submission, exercise: str, seed: int) -> ItemResult:
        program = replace(program_for(self.course, exercise, submission.modules, seed), how="alone")

        def mark(sandbox: Sandbox) -> ItemResult:
            done = run_examples(self.course, Session(program, sandbox, self.course.limits))
            return exercise_result(self.course, done, advise(Evidence(self.course, done)))

        return self._with_retries(mark)

    def prove(self, exercise: str, seed: int) -> None:
        """Raises `CourseError` unless the reference passes every check, confined."""
        suite = self.rubric.suite(exercise)
        self._with_retries(lambda sandbox: self.trials.prove(suite, seed))

    def attempt(
        self, submission: Submission, exercise: str, seed: int, *, hasty: bool = False
    ) -> Attempt:
        """The checks alone, with no advice, and even on a stub. `hasty` stops at a failure."""
        suite = self.rubric.suite(exercise)
        program = for_suite(program_for(self.course, exercise, submission.modules, seed), suite)
        return self._with_retries(
            partial(run_exercise, suite, program, seed, self.trials, hasty=hasty)
        )

    @contextmanager
    def session(
        self, submission: Submission, exercise: str, seed: int, interrupt: Interrupt = carry_on
    ) -> Iterator[Session]:
        """For calling a learner's functions outside any suite, through `ModuleStandIn`."""
        program = replace(program_for(self.course, exercise, submission.modules, seed), how="alone")
        with ONE_AT_A_TIME, sandbox_errors(self.course), self._open(interrupt, program) as opened:
            yield opened

    def _with_retries(self, work: Callable[[Sandbox], Result]) -> Result:
        with ONE_AT_A_TIME, sandbox_errors(self.course):
            for tries_left in reversed(range(TRIES)):
                try:
                    with new_sandbox(self.course, self._launcher) as sandbox:
                        return work(sandbox)
                except BaseException as error:
                    with suppress(Interference):
                        self.trials.close()  # one may have been left in the middle of a call
                    if not (tries_left and isinstance(error, Interference)):
                        raise
        raise AssertionError("the last try returns or raises")

    @contextmanager
    def _open(
        self, interrupt: Interrupt, program: Program, limits: Limits | None = None
    ) -> Iterator[Session]:
        with new_sandbox(self.course, self._launcher) as sandbox:
            yield Session(program, sandbox, limits or self.course.limits, interrupt)

    def _mark_items(
        self, submission: Submission, seed: int, sandbox: Sandbox
    ) -> tuple[list[ItemResult], list[str]]:
        """The results, and why any answer could not be reached."""
        items, unreached = [], []
        avoided: dict[Place, str] = {}
        for item in self.rubric.items:
            if isinstance(item, Quiz):
                result, unknown = mark_quiz(item, self.rubric.keys[item.id], submission.answers)
                items.append(result)
                unreached += unknown
                continue
            program = program_for(self.course, item.id, submission.modules, seed)
            result, done = self._mark(replace(program, avoided=avoided), seed, sandbox)
            items.append(result)
            if unreached := [why.detail for why in done.failures.values() if why.unmarkable]:
                break
        return items, unreached

    def _mark(
        self,
        program: Program,
        seed: int,
        sandbox: Sandbox,
        interrupt: Interrupt = carry_on,
        before_advice: Callable[[Attempt], None] = lambda done: None,
    ) -> tuple[ItemResult, Attempt]:
        course, name = self.course, program.name
        suite = self.rubric.suite(name) if course.has_solutions else None
        session = Session(program, sandbox, course.limits, interrupt)
        evidence = None
        if is_untouched(program.modules.get(name, ()), name, course):
            checks = suite.checks if suite else example_checks(course, name)
            done = Attempt(
                session, dict.fromkeys(checks, _not_started(program, course.names[name]))
            )
        elif suite:
            done = run_exercise(
                suite, for_suite(program, suite), seed, self.trials, sandbox, interrupt
            )
            if wrong := {c: why for c, why in done.failures.items() if not why.not_started}:
                self.trials.vouch_for(suite, wrong, seed)
                before_advice(done)
            means = Means(suite, self.rubric, self.trials, seed, partial(self._open, interrupt))
            evidence = Evidence(course, done, None if suite.exercise.inside else means)
        else:
            done = run_examples(course, session)
            sandbox.end_process()
            evidence = Evidence(course, done)
        return exercise_result(course, done, advise(evidence) if evidence else {}), done


def _not_started(program: Program, names: list[str]) -> Failure:
    chunks = program.modules.get(program.name)
    if not chunks:
        return Failure(f"There is no {program.name}.py.", not_started=True)
    answer = next(chunk for chunk in reversed(chunks) if not chunk.fills_gaps)
    if not any(chunk.text.strip() for chunk in chunks):
        return Failure(f"{answer.file} is empty.", not_started=True)
    what = f"{listed(names)} in {answer.file}" if names else answer.file
    return Failure(f"{what} {'are' if names[1:] else 'is'} not written yet.", not_started=True)
