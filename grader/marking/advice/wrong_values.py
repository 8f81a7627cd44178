"""Says how a wrong result stands to the right one, in any course."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from grader.marking.advice.evidence import Advice, Evidence, Failures
from grader.marking.checks import Check
from grader.remote.display import show
from grader.remote.failure import Failure
from grader.remote.standins import remote_of
from grader.suite.comparison import as_array, difference

_MOST_ITEMS = 1000
_SAME_VARIANCE = 0.12


def relate_values(evidence: Evidence, failures: Failures) -> dict[Check, Advice]:
    """Only what holds for every failure of a function: a single one may be so by chance."""
    by_function: dict[str, dict[Check, str]] = {}
    for check, why in evidence.attempt.failures.items():
        is_plain = check in failures and why.values and not _holds_object(why.values)
        says = _relation(*why.values) if why.values and is_plain else ""
        by_function.setdefault(why.call.origin.name if why.call else "", {})[check] = says
    agreed = (found for found in by_function.values() if len({*found.values()}) == 1)
    return {check: Advice(says) for found in agreed for check, says in found.items() if says}


def _relation(got: Any, expected: Any) -> str:
    if says := _of_parts(got, expected):
        return says
    if type(got) is str:
        return _of_text(got, expected)
    if type(expected) is str and type(got) in (int, float, bool) and str(got) == expected:
        return "The value is right, but it should be a string: convert it with `str(…)`."
    if type(got) in (list, tuple) and len(got) == 1 and _same_plain(got[0], expected):
        return f"The right result is wrapped in a {type(got).__name__}: return it by itself."
    if type(got) is type(expected) is list and 2 < len(got) == len(expected) <= _MOST_ITEMS:
        is_plain = {*map(type, got + expected)} <= {int, float, str}
        if is_plain and got != expected and Counter(got) == Counter(expected):
            return "The items are right, but their order is not."
    if (
        type(got) in (list, tuple)
        and type(expected) in (list, tuple)
        and len(got) == len(expected)
        and any(
            mine is None and theirs is not None for mine, theirs in zip(got, expected, strict=True)
        )
    ):
        return "The result holds a None, as when a function that it uses ends without `return`."
    mine, theirs = as_array(got), as_array(expected)
    if mine is None and type(got) in (list, tuple) and type(expected) in (list, tuple):
        parts = zip(got, expected, strict=True) if len(got) == len(expected) else ()
        return next((_relation(*pair) for pair in parts if difference(*pair)), "")
    if mine is None or theirs is None or mine.shape != theirs.shape:
        return ""
    if mine.ndim and mine.dtype.kind in "iu" and theirs.dtype.kind == "f" and (theirs % 1).any():
        return "The result is an array of integers, which can't hold the fractions that it needs."
    with np.errstate(all="ignore"):
        return _of_numbers(mine.astype(complex).real, theirs.astype(complex).real)


def _of_parts(got: Any, expected: Any) -> str:
    """Where the parts that are there are right."""
    if type(got) is type(expected) is dict:
        if got.keys() < expected.keys() and got:
            return f"The key {show(next(k for k in expected if k not in got))} is never set."
        missing, unknown = expected.keys() - got.keys(), got.keys() - expected.keys()
        if len(missing) == len(unknown) == 1:
            return f"The key {show(unknown.pop())} should be {show(missing.pop())}."
        pairs = [(got[key], expected[key]) for key in expected if key in got]
        return next(filter(None, (_of_parts(*pair) for pair in pairs)), "")
    if type(expected) not in (list, tuple) or not 0 < len(expected) <= _MOST_ITEMS:
        return ""
    ends = (("first", slice(1, None)), ("last", slice(-1)))
    if type(got) not in (list, tuple):
        is_item = type(got) in (dict, np.ndarray) and not all(difference(got, e) for e in expected)
        return "One item comes back by itself, in place of all of them." if is_item else ""
    if len(got) == len(expected):
        if len(got) == 2 and difference(got, expected) and not difference(got[::-1], expected):
            return "The two parts of a pair are right, but swapped."
        return next(filter(None, map(_of_parts, got, expected)), "")
    short = [end for end, rest in ends if not difference(got, expected[rest])]
    extra = [end for end, rest in ends if not difference(got[rest], expected)]
    if len(short) == 1:
        return f"The {short[0]} item is left out, and the others are right."
    return (
        f"The {extra[0]} item is one too many, and the others are right." if len(extra) == 1 else ""
    )


def _holds_object(value: Any) -> bool:
    """One of the learner's, whose process is gone by now."""
    items: Any = value.flat if type(value) is np.ndarray and value.dtype == object else ()
    items = value if type(value) in (list, tuple) else items
    items = value.values() if type(value) is dict else items
    return bool(remote_of(value)) or any(map(_holds_object, items))


def _same_plain(one: Any, other: Any) -> bool:
    return type(one) is type(other) and type(one) in (int, float, str) and one == other


def _of_text(got: str, expected: Any) -> str:
    if type(expected) in (int, float, bool):
        if got.strip() == str(expected):
            return "The value is right, but it is a string: return it without quotes or `str`."
        return "A string is returned: return the value itself, not text about it."
    if type(expected) is not str or got == expected:
        return ""
    if got.lower() == expected.lower():
        return "The text differs only in which letters are capitals."
    if "".join(got.split()) == "".join(expected.split()):
        return "The text differs only in its spaces or line breaks."
    return ""


def _of_numbers(got: Any, expected: Any) -> str:
    """Only with several different entries: two numbers are always in some proportion."""
    if not np.isfinite([got, expected]).all() or np.unique(np.abs(expected)).size < 4:
        return ""
    if np.allclose(got, -expected):
        return "Every entry has the wrong sign."
    factor = (got * expected).sum() / (expected * expected).sum()
    if abs(factor - 1) > 0.01 and factor and np.allclose(got, factor * expected, atol=0):
        return "Every entry is off by one and the same factor."
    return ""


def relate_variances(evidence: Evidence, failures: Failures) -> dict[Check, Advice]:
    """From all the checks that found a wrong variance."""
    found = dict(_variances(evidence.attempt.failures))
    logs = [(math.log(got), math.log(wanted)) for got, wanted in found.values()]
    if logs and all(abs(got - 2 * wanted) < _SAME_VARIANCE for got, wanted in logs):
        says = "The variance is the square of the right one, as when it is given as the deviation."
        return dict.fromkeys(found, Advice(says))
    if len(logs) < 2 or np.ptp([wanted for _, wanted in logs]) < 1:
        return {}
    if np.ptp([got for got, _ in logs]) < _SAME_VARIANCE:
        says = "The variance is the same in all these cases: it should depend on the arguments."
    elif np.ptp([got - wanted for got, wanted in logs]) < _SAME_VARIANCE:
        way = "large" if logs[0][0] > logs[0][1] else "small"
        says = f"The variance is too {way} by one factor in all these cases: check the constant."
    else:
        return {}
    return dict.fromkeys(found, Advice(says))


def _variances(failures: dict[Check, Failure]) -> Iterator[tuple[Check, tuple[float, float]]]:
    for check, failure in failures.items():
        match failure.symptom if failure.tolerance else None:
            case ["variance", got, wanted] if 0 < got < math.inf:
                yield check, (got, wanted)
