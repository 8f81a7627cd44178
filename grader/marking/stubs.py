"""Makes sure that what learners are handed earns nothing by itself."""

from collections.abc import Iterator

from grader.course.reading import read_text
from grader.errors import CourseError
from grader.marking.marker import Marker
from grader.submissions import Submission
from grader.text import listed, marks


def refuse_earning_stubs(marker: Marker) -> None:
    problems = [line for name in marker.rubric.knowledge for line in earning_stubs(marker, name, 0)]
    if problems:
        raise CourseError("\n".join(problems))


def earning_stubs(marker: Marker, exercise: str, seed: int) -> Iterator[str]:
    """Tries the stub that is cut from the solution, and the one in `exercises/` if it differs."""
    course = marker.course
    stubs = {course.stub(exercise): course.solution_path(exercise)}
    if course.stub_path(exercise).exists():
        stubs.setdefault(read_text(course.stub_path(exercise)), course.stub_path(exercise))
    for source, path in stubs.items():
        stub = Submission("stub", course.modules_with(exercise, source))
        result = marker.mark_exercise(stub, exercise, seed)
        if result.score:
            passed = listed(check.id for check in result.checks if check.passed)
            mend = (
                "recut it with `grader course verify --recut`"
                if path == course.stub_path(exercise)
                else "put more between the solution marks, or make those checks ask for more"
            )
            yield f"{path}: the stub earns {marks(result.score)} points ({passed}): {mend}"
