"""Finds the first difference between two values: type, then shape, then entries."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grader.suite.describe import kind_of, show
from grader.text import counted

TOLERANCE = 1e-5
RETURNED_NONE = (
    "None came back: every way through the function must `return`, not print, its result."
)
_NUMBERS = (int, float, complex, np.number, np.bool_)


@dataclass(frozen=True)
class Difference:
    text: str
    """Completes a sentence that starts with the name of the part that differs."""
    advice: str = ""
    path: tuple[Any, ...] = ()


def difference(got: Any, expected: Any, tolerance: float = TOLERANCE) -> Difference | None:
    """Lists, tuples and arrays stand for each other, and 43.0 for 43. Nothing is broadcast.

    Floats match within `tolerance` × max(1, the expected array's largest magnitude), and all else
    exactly. NaN matches only NaN, which a reference never returns but a known mistake may.
    """
    if isinstance(expected, np.ndarray):
        return _array_difference(got, expected, tolerance)
    if isinstance(expected, list | tuple):
        return _sequence_difference(got, expected, tolerance)
    if isinstance(expected, dict):
        return _dict_difference(got, expected, tolerance)
    if isinstance(expected, _NUMBERS):
        return _number_difference(got, expected, tolerance)
    kind = set | frozenset if isinstance(expected, set | frozenset) else type(expected)
    if not isinstance(got, kind):
        return wrong_kind(got, kind_of(expected))
    return None if got == expected else _wrong_value(got, expected)


def wrong_kind(got: Any, expected: str) -> Difference:
    advice = RETURNED_NONE if got is None else ""
    return Difference(f"should be {expected}, but is {kind_of(got)}", advice)


def as_array(value: Any) -> NDArray[Any] | None:
    """The value as an array of numbers, if it is one or is nested lists of them."""
    if not isinstance(value, (np.ndarray, list, tuple, *_NUMBERS)):
        return None
    try:
        array = np.asarray(value)
    except (ValueError, OverflowError):
        return None
    return array if array.dtype.kind in "biufc" else None


def shape_difference(got: Any, array: NDArray[Any] | None, shape: tuple[int, ...]) -> Difference:
    if array is None or array.ndim == 0:
        return wrong_kind(got, f"an array of shape {shape}")
    advice = ""
    if array.shape == shape[::-1]:
        advice = "Rows and columns are swapped: the shape is the transpose of the right one."
    elif array.ndim < len(shape) and array.shape == tuple(n for n in shape if n != 1):
        advice = "An axis of length 1 is lost: keep it (no squeeze, ravel or flatten)."
    return Difference(f"should have shape {shape}, but has shape {array.shape}", advice)


def _wrong_value(got: Any, expected: Any, advice: str = "") -> Difference:
    return Difference(f"differs:  expected {show(expected)}, got {show(got)}", advice)


def _within(key: Any, inner: Difference) -> Difference:
    advice = "" if inner.text.endswith("but is None") else inner.advice
    return Difference(inner.text, advice, (key, *inner.path))


def _sequence_difference(got: Any, expected: Any, tolerance: float) -> Difference | None:
    if not isinstance(got, list | tuple) and not (isinstance(got, np.ndarray) and got.ndim):
        return wrong_kind(got, kind_of(expected))
    if len(got) != len(expected):
        if isinstance(got, np.ndarray) and (got.ndim > 1 or not _all_numbers(expected)):
            return wrong_kind(got, kind_of(expected))
        text = f"should have {counted(len(expected), 'item')}, but has {len(got):,}"
        if not any(isinstance(item, np.ndarray | dict) for item in expected):
            text += f":  expected {show(expected)}, got {show(got)}"
        return Difference(text)
    for index, (mine, theirs) in enumerate(zip(got, expected, strict=True)):
        if inner := difference(mine, theirs, tolerance):
            if len(got) <= 8 and _all_numbers((mine, *expected)):
                return _wrong_value(got, expected, inner.advice)
            return _within(index, inner)
    return None


def _all_numbers(items: Any) -> bool:
    return all(isinstance(item, _NUMBERS) for item in items)


def _dict_difference(got: Any, expected: dict[Any, Any], tolerance: float) -> Difference | None:
    if not isinstance(got, dict):
        return wrong_kind(got, "a dict")
    if got.keys() != expected.keys():
        return Difference(f"should have the keys {show([*expected])}, but has {show([*got])}")
    for key, value in expected.items():
        if inner := difference(got[key], value, tolerance):
            return _within(key, inner)
    return None


def _number_difference(got: Any, expected: Any, tolerance: float) -> Difference | None:
    if isinstance(got, np.ndarray) and got.ndim == 0:
        got = got.item()
    if not isinstance(got, _NUMBERS):
        return wrong_kind(got, kind_of(expected))
    if isinstance(expected, int | np.integer | np.bool_) or (array := as_array(got)) is None:
        same = (got.item() if isinstance(got, np.generic) else got) == expected
        return None if same else _wrong_value(got, expected)
    if not _wrong_entries(array, np.asarray(expected), tolerance).any():
        return None
    return _wrong_value(got, expected, _advice_on_values(array, np.asarray(expected)))


def _array_difference(got: Any, expected: NDArray[Any], tolerance: float) -> Difference | None:
    if expected.dtype.kind not in "biufc":
        return difference(got, expected.tolist(), tolerance)
    array = as_array(got)
    if array is None or array.shape != expected.shape:
        return shape_difference(got, array, expected.shape)
    wrong = _wrong_entries(array, expected, tolerance)
    if not wrong.any():
        return None
    first = np.unravel_index(wrong.argmax(), wrong.shape)
    if wrong.size == 1:
        return _wrong_value(array[first], expected[first], _advice_on_values(array, expected))
    return Difference(
        f"differs in {wrong.sum():,} of {wrong.size:,} entries, "
        f"first at {[int(index) for index in first]}:  "
        f"expected {show(expected[first])}, got {show(array[first])}",
        _advice_on_values(array, expected),
    )


def _wrong_entries(got: NDArray[Any], expected: NDArray[Any], tolerance: float) -> Any:
    if expected.size == 0 or expected.dtype.kind == "b":
        return got != expected
    if expected.dtype.kind in "iu":
        if got.dtype.kind in "biu":
            return got != expected
        # Floats may carry rounding noise, but never enough to pass for another whole number.
        return ~(abs(got - expected) <= min(0.01, tolerance * max(1, abs(expected).max())))
    largest = abs(expected).max()
    if largest < np.inf:
        return ~(abs(got - expected) <= tolerance * max(1.0, largest))
    largest = abs(expected[np.isfinite(expected)]).max(initial=1.0)
    return ~np.isclose(got, expected, rtol=0, atol=tolerance * largest, equal_nan=True)


def _advice_on_values(got: NDArray[Any], expected: NDArray[Any]) -> str:
    if not np.isfinite(got).all():
        return "The result holds nan or inf: something overflows, or is divided by zero."
    if expected.dtype.kind != "f" or got.dtype.kind == "c":
        return ""
    for places in (4, 3, 2):
        if np.allclose(got, expected.round(places), rtol=1e-7, atol=1e-9) and got.any():
            return "The result is rounded: return it at full precision."
    if got.dtype.kind in "iu" and got.size > 2 and np.array_equal(got, np.trunc(expected)):
        return "The result is cut to whole numbers: it was stored in an array of integers."
    return ""
