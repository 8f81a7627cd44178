"""Explains Python's and NumPy's own exceptions, in any course."""

from grader.marking.advice.evidence import Advice, Evidence, Failures
from grader.marking.checks import Check
from grader.remote.failure import Failure

_BY_CLASS = {
    "RecursionError": "A function calls itself without ever stopping.",
    "MemoryError": "Your code asked for more memory than it may use: check the sizes.",
    "SystemExit": "Your code calls exit: `return` the result instead.",
    "SyntaxError": "Python can't read this file: mend the line shown.",
    "PermissionError": (
        "While it is checked, code can't change the course's files, leave its own folder, or use "
        "the network or other programs."
    ),
}
_BY_MESSAGE = {
    "truth value of an array": "`if`, `and`, `or` and `max` can't take a whole array.",
    "could not be broadcast": "Two arrays' shapes don't fit: print each `.shape` before this line.",
    "mismatch in its core dimension": "In A @ B, A needs as many columns as B has rows.",
    "not aligned": "In np.dot(A, B), A needs as many columns as B has rows.",
    "() takes no arguments": "No constructor is found: it is `__init__`, with two _ each side.",
    "as a data type": "A shape is one argument, in brackets of its own: np.zeros((n, 1)).",
    "'tuple' object cannot be interpreted as an integer": (
        "A tuple was given where whole numbers are wanted: np.random.randn(rows, columns), say, "
        "takes no brackets of its own."
    ),
    "converted to a scalar index": (
        "An array was given where one whole number is wanted. If this is np.max, its second "
        "argument is an axis: to compare entry by entry, use np.maximum."
    ),
    "name 'np' is not defined": "NumPy is not imported: add `import numpy as np` at the top.",
    "name 'math' is not defined": "math is not imported: add `import math` at the top.",
    "name 'random' is not defined": "Write `np.random`, or add `import random` at the top.",
    "converted to Python scalars": "`math` and `float` take one number: for an array, use NumPy.",
    "'NoneType'": "A value here is None: did a function end without `return`?",
    "Cannot cast ufunc": "`+=` and its kin can't put floats into an array of integers.",
}


def explain_exceptions(evidence: Evidence, failures: Failures) -> dict[Check, Advice]:
    explained = {check: _explain(failure, evidence) for check, failure in failures.items()}
    return {check: Advice(says) for check, says in explained.items() if says}


def _explain(failure: Failure, evidence: Evidence) -> str:
    if not (raised := failure.raised):
        return ""
    says = next((_BY_CLASS[name] for name in raised.classes if name in _BY_CLASS), "")
    says = next((say for sign, say in _BY_MESSAGE.items() if sign in raised.message), says)
    notes = evidence.attempt.session.transcript.notes
    if "NameError" in raised.classes and notes and not says:
        says = f"A skipped statement may be why: {list(notes)[-1]}"
    own = {chunk.file for chunk in evidence.program.modules[evidence.program.name]}
    if failure.file is not None and failure.file not in own:
        return f"The error comes from {failure.file}. {says}".strip()
    return says
