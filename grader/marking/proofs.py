"""Makes sure, before a course is handed out, that its solutions pass and its stubs earn nothing."""

from collections.abc import Iterator

from grader.course.reading import read_text
from grader.errors import CourseError
from grader.marking.marker import Marker
from grader.submissions import Submission
from grader.text import listed, marks


def prove_course(marker: Marker, seed: int = 0) -> None:
    problems: list[str] = []
    for name in marker.rubric.exercises:
        marker.prove(name, seed)
        problems += earning_stubs(marker, name, seed)
    if problems:
        raise CourseError("\n".join(problems))


def earning_stubs(marker: Marker, exercise: str, seed: int) -> Iterator[str]:
    """Tries the stub that is cut from the solution, and the one in `exercises/` if it differs.

    Tests that were written for plain pytest may pass on a stub, which scores 0 while untouched.
    """
    course, suite = marker.course, marker.rubric.suite(exercise)
    stubs = {} if suite.is_ordinary else {course.stub(exercise): course.solution_path(exercise)}
    if stubs and course.stub_path(exercise).exists():
        stubs.setdefault(read_text(course.stub_path(exercise)), course.stub_path(exercise))
    for source, path in stubs.items():
        done = marker.attempt(
            Submission("stub", course.modules_with(exercise, source)), exercise, seed
        )
        if passed := [check for check, failure in done.outcomes.items() if not failure]:
            share = sum(check.weight for check in passed) / sum(c.weight for c in suite.checks)
            mend = (
                "recut it with `grader course verify --recut`"
                if path == course.stub_path(exercise)
                else "put more between the solution marks, or make those checks ask for more"
            )
            earned, names = marks(share * suite.exercise.points), listed(c.id for c in passed)
            yield f"{path}: the stub earns {earned} points ({names}): {mend}"
