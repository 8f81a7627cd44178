"""Runs a lesson's visible examples, which carry no marks."""

from grader.course import Course
from grader.course.lessons import Step
from grader.marking.attempts import explain, quietly
from grader.marking.items import Outcome
from grader.results import ONLY_LOADED
from grader.sandbox.child.tracebacks import lineage
from grader.suite import expect
from grader.suite.failure import Failure, Rerun
from grader.suite.remote_errors import LearnerError
from grader.suite.session import Session


def example_outcomes(course: Course, session: Session) -> list[Outcome]:
    name = session.program.name
    if examples := course.lesson(name).examples():
        return [
            Outcome(f"example_{n}", f"visible example {n}", 0.0, attempt_example(steps, session))
            for n, steps in enumerate(examples, start=1)
        ]
    chunks = session.program.modules.get(name, ())
    if len(chunks) == 1 and course.is_stub(name, chunks[0].text):
        failure: Failure | None = Failure("This is still the stub.", not_started=True)
    else:
        session.note("This exercise has no visible examples, so your answer was not tried.")
        failure = attempt_example([Step(wanted) for wanted in course.names[name]], session)
    return [Outcome(ONLY_LOADED, "the module loads", 0.0, failure)]


def attempt_example(steps: list[Step], session: Session) -> Failure | None:
    session.begin_check()
    for number, step in enumerate(steps, start=1):
        try:
            with quietly():
                _run_step(step, session)
        except Rerun:
            return attempt_example(steps, session)
        except (Failure, LearnerError) as error:
            failure = explain(error, session)
            if session.requests:
                sources = (done.source.replace("\n", "\n... ") for done in steps[:number])
                failure.shown_call = "\n".join(f">>> {source}" for source in sources)
            return failure
    return None


def _run_step(step: Step, session: Session) -> None:
    try:
        value = session.request("evaluate", session.module()[0], step.source)
    except LearnerError as error:
        if step.raises not in lineage(type(error)):
            raise
        return
    if step.raises:
        raise Failure(f"This should raise {step.raises}, but raised nothing.")
    if step.has_value:
        expect(value, step.value)
