"""Says how a wrong result stands to the right one, in any course."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from grader.marking.advice.evidence import Advice, Evidence, Failures, by_function, holds_object
from grader.marking.checks import Check
from grader.remote.display import show
from grader.remote.failure import Failure
from grader.remote.standins import parameter_names
from grader.suite.comparison import as_array, difference

_MOST_ITEMS = 1000
_SAME_VARIANCE = 0.12


def relate_values(evidence: Evidence, failures: Failures) -> dict[Check, Advice]:
    """Only what holds for most failures of a function: a single one may be so by chance."""
    found: dict[Check, Advice] = {}
    for group in by_function(evidence.attempt.failures).values():
        plain = {c: why for c, why in group.items() if why.values and not holds_object(why.values)}
        said = {c: says for c, why in plain.items() if c in failures and (says := _about(why))}
        if len({*said.values()}) == 1 and 3 * len(said) >= 2 * len(group):
            found |= {check: Advice(says) for check, says in said.items()}
    return found


def _about(failure: Failure) -> str:
    assert failure.values
    with np.errstate(all="ignore"):
        return _relation(*failure.values) or _of_arguments(failure, *failure.values)


def _of_arguments(failure: Failure, got: Any, expected: Any) -> str:
    """Where a wrong array is just one that the function was given."""
    if not failure.call:
        return ""
    is_split = type(got) in (list, tuple) and type(expected) in (list, tuple)
    pairs = zip(got, expected, strict=False) if is_split else [(got, expected)]
    wrong = next((mine for mine, theirs in pairs if difference(mine, theirs)), None)
    if type(wrong) is not np.ndarray or wrong.dtype != float or not (wrong % 1).any():
        return ""
    for name, given in zip(parameter_names(failure.call), failure.call.args, strict=True):
        ends = {f"{name}[{n}]": given[n] for n in (0, -1) if type(given) is list and given}
        for label, value in {name: given, **ends}.items():
            if type(value) is np.ndarray and np.array_equal(wrong, value):
                what = "A part of the result" if is_split else "The result"
                return f"{what} is just `{label}` as it was given: no step has changed it."
    return ""


def _relation(got: Any, expected: Any) -> str:
    if says := _of_parts(got, expected):
        return says
    if type(got) is str:
        return _of_text(got, expected)
    if type(expected) is str and type(got) in (int, float, bool) and str(got) == expected:
        return "The value is right, but it should be a string: convert it with `str(…)`."
    if type(got) in (list, tuple) and len(got) == 1 and _same_plain(got[0], expected):
        return f"The right result is wrapped in a {type(got).__name__}: return it by itself."
    is_large = type(expected) in (list, dict) and len(expected) > 1
    if type(got) is tuple and is_large and not all(difference(item, expected) for item in got):
        return "The right result is one item of a tuple: return it by itself."
    if type(got) is type(expected) is list and 2 < len(got) == len(expected) <= _MOST_ITEMS:
        is_plain = {*map(type, got + expected)} <= {int, float, str}
        if is_plain and got != expected and Counter(got) == Counter(expected):
            return "The items are right, but their order is not."
    if type(expected) is dict and type(got) in (list, tuple):
        is_same = not difference(got, [*expected.values()])
        return "The values are right, but have no keys: they belong in a dict." if is_same else ""
    mine, theirs = as_array(got), as_array(expected)
    if (
        (mine is None or theirs is None)
        and type(got) in (list, tuple)
        and type(expected) in (list, tuple)
    ):
        parts = zip(got, expected, strict=True) if len(got) == len(expected) else ()
        return next((_relation(*pair) for pair in parts if difference(*pair)), "")
    if mine is None or theirs is None or mine.shape != theirs.shape:
        return ""
    if mine.ndim and mine.dtype.kind in "iu" and theirs.dtype.kind == "f" and (theirs % 1).any():
        return "The result is an array of integers, which can't hold the fractions that it needs."
    return _of_numbers(mine.astype(complex).real, theirs.astype(complex).real)


def _of_parts(got: Any, expected: Any) -> str:
    """Where the parts that are there are right."""
    if type(got) is type(expected) is dict:
        if got.keys() < expected.keys() and got:
            return f"The key {show(next(k for k in expected if k not in got))} is never set."
        is_own_key = all(type(k) is type(v) is not str and k == v for k, v in got.items())
        if got and is_own_key and {*map(type, expected)} == {str}:
            return "Each value is also its own key: put the keys in quotes."
        missing, unknown = expected.keys() - got.keys(), got.keys() - expected.keys()
        if len(missing) == len(unknown) == 1:
            return f"The key {show(unknown.pop())} should be {show(missing.pop())}."
        pairs = [(got[key], expected[key]) for key in expected if key in got]
        return next(filter(None, (_of_parts(*pair) for pair in pairs)), "")
    if type(got) is np.ndarray and type(expected) is tuple and {*map(type, expected)} == {int}:
        is_its_shape = got.ndim > 1 and got.shape == expected
        return "An array is given where only its shape is asked for." if is_its_shape else ""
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


def _same_plain(one: Any, other: Any) -> bool:
    return type(one) is type(other) and type(one) in (int, float, str) and one == other


def _of_text(got: str, expected: Any) -> str:
    if isinstance(expected, int | float | np.number):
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
    squared = [
        c
        for c, (got, want) in zip(found, logs, strict=True)
        if abs(got - 2 * want) < _SAME_VARIANCE
    ]
    if squared and 3 * len(squared) >= 2 * len(logs):
        says = "The variance is the square of the right one, as when it is given as the deviation."
        return dict.fromkeys(squared, Advice(says))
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
