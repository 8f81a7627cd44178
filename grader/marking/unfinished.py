"""Tells an answer that still holds its stub's `raise` from one that is not started."""

from collections.abc import Iterable

from grader.course import Course
from grader.suite.failure import Failure
from grader.suite.session import Program


def point_out_leftover_raises(
    failures: Iterable[Failure | None], course: Course, program: Program
) -> None:
    texts = {chunk.file: chunk.text for chunk in program.modules.get(program.name, ())}
    raises = [
        (failure, texts[failure.file], failure.line)
        for failure in failures
        if failure and failure.not_started and failure.file in texts and failure.line
    ]
    if not raises:
        return
    given = {line.strip() for line in course.stub(program.name).split("\n")}
    for failure, text, number in raises:
        if not given.issuperset(_beside(text.split("\n"), number)):
            failure.not_started = False
            failure.advice = (
                f"Line {number} still has the stub's `raise NotImplementedError`: "
                "delete it, and `return` your result."
            )


def _beside(lines: list[str], number: int) -> list[str]:
    """The nearest code above and below this line, if it is in the same block."""
    depth = _indent("".join(lines[number - 1 : number]))
    nearest = (
        next((line for line in side if line.strip()[:1] not in ("", "#")), "")
        for side in (reversed(lines[: number - 1]), lines[number:])
    )
    return [line.strip() for line in nearest if line and _indent(line) >= depth]


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
