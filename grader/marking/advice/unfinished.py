"""Tells an answer that still holds its stub's `raise` from one that is not started."""

from grader.marking.advice.evidence import Advice, Evidence, Failures
from grader.marking.checks import Check


def point_out_leftover_raises(evidence: Evidence, failures: Failures) -> dict[Check, Advice]:
    program = evidence.program
    texts = {chunk.file: chunk.text for chunk in program.modules.get(program.name, ())}
    raises = {
        check: (texts[failure.file], failure.line)
        for check, failure in failures.items()
        if failure.not_started and failure.file in texts and failure.line
    }
    if not raises:
        return {}
    given = {line.strip() for line in evidence.course.stub(program.name).split("\n")}
    return {
        check: Advice(
            f"Line {number} still has the stub's `raise NotImplementedError`: "
            "delete it, and `return` your result."
        )
        for check, (text, number) in raises.items()
        if not given.issuperset(_beside(text.split("\n"), number))
    }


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
