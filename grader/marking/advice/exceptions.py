"""Explains Python's and NumPy's own exceptions, in any course.

Most sentences are made where the values are: see `grader.sandbox.facts`.
"""

from itertools import pairwise

from grader.marking.advice.evidence import Advice, Evidence, Failures
from grader.marking.checks import Check
from grader.remote.failure import Failure
from grader.sandbox.protocol import Frame

_BY_CLASS = {
    "RecursionError": "Calls go on too deep: does a function call itself without ever stopping?",
    "MemoryError": "Your code asked for more memory than it may use: check the sizes.",
    "SystemExit": "Your code calls exit: `return` the result instead.",
    "SyntaxError": "Python can't read this file: mend the line shown.",
    "PermissionError": (
        "While it is checked, code can't change the course's files, leave its own folder, or use "
        "the network or other programs."
    ),
}


def explain_exceptions(evidence: Evidence, failures: Failures) -> dict[Check, Advice]:
    explained = {check: _explain(failure, evidence) for check, failure in failures.items()}
    return {check: Advice(says) for check, says in explained.items() if says}


def _explain(failure: Failure, evidence: Evidence) -> str:
    if not (raised := failure.raised):
        return ""
    by_class = (_BY_CLASS[name] for name in raised.classes if name in _BY_CLASS)
    says = raised.facts.cause or next(by_class, "")
    own = {chunk.file for chunk in evidence.program.modules[evidence.program.name]}
    if failure.file is not None and failure.file not in own:
        return f"{_in_other_file(failure.frames, own)} {says}".strip()
    return says


def _in_other_file(frames: tuple[Frame, ...], own: set[str]) -> str:
    """That file may well be right, and have been given the wrong values."""
    for caller, called in reversed([*pairwise(frames)]):
        if caller.file in own and called.function.isidentifier():
            return (
                f"`{called.function}`, in {called.file}, fails on what line {caller.line} gives it."
            )
    return f"The error is raised in {frames[-1].file}."
