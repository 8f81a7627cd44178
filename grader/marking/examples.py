"""Runs a lesson's visible examples, which carry no marks."""

from functools import partial

from grader.course import Course
from grader.course.lessons import Step
from grader.marking.attempts import Attempt, attempt, in_folder
from grader.marking.checks import Check
from grader.remote.errors import failure_of
from grader.remote.failure import Failure
from grader.remote.session import Session
from grader.results import ONLY_LOADED
from grader.sandbox.tracebacks import class_names
from grader.submissions.python import Outline
from grader.suite import expect


def example_checks(course: Course, exercise: str) -> dict[Check, list[Step]]:
    return {
        Check(f"example_{number}", f"visible example {number}", 0.0): steps
        for number, steps in enumerate(course.lesson(exercise).examples(), start=1)
    } or {Check(ONLY_LOADED, "the module loads", 0.0): _asked_for(course, exercise)}


def _asked_for(course: Course, exercise: str) -> list[Step]:
    """What the stub leaves unwritten must be there. What it has written, a learner may remove."""
    unwritten = Outline(course.stub(exercise)).stubs
    return [Step(name) for name in course.names[exercise] if name in unwritten]


def run_examples(course: Course, session: Session) -> Attempt:
    done = Attempt(session)
    with in_folder(session.sandbox.folder.path):
        for check, steps in example_checks(course, session.program.name).items():
            if check.id == ONLY_LOADED:
                session.transcript.note(
                    "This exercise has no visible examples, so your answer was not tried."
                )
            reached: list[Step] = []
            failure = done.outcomes[check] = attempt(
                session, partial(_run, steps, session, reached)
            )
            if failure and reached:
                failure.steps = tuple(step.source for step in reached)
                sources = (source.replace("\n", "\n... ") for source in failure.steps)
                failure.shown_call = "\n".join(f">>> {source}" for source in sources)
    return done


def _run(steps: list[Step], session: Session, reached: list[Step]) -> None:
    reached.clear()
    module = session.module()[0]
    for step in steps:
        reached.append(step)
        try:
            value = session.request("evaluate", module, step.source)
        except Exception as error:
            if not failure_of(error) or step.raises not in class_names(type(error)):
                raise
            continue
        if step.raises:
            raise Failure(f"This should raise {step.raises}, but raised nothing.")
        if step.has_value:
            expect(value, step.value)
