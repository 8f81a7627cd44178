"""Finds the first difference between two values: type, then shape, then entries."""

from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from itertools import takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grader.remote.display import show
from grader.remote.standins import as_data, remote_of
from grader.sandbox.wire import value_type
from grader.suite.describe import kind_of
from grader.text import counted

TOLERANCE = 1e-5
RETURNED_NONE = (
    "None came back: every way through the function must `return`, not print, its result."
)
_NUMBERS = (int, float, complex, np.number, np.bool_, Fraction, Decimal)
_SHORT_TEXT = 60


class Symptom(str):
    """Advice that fits many causes, and so is given only where no cause is found."""

    __slots__ = ()


@dataclass(frozen=True)
class Difference:
    text: str
    """Completes a sentence that starts with the name of the part that differs."""
    advice: str = ""
    path: tuple[Any, ...] = ()


def difference(got: Any, expected: Any, tolerance: float = TOLERANCE) -> Difference | None:
    """Lists, tuples and arrays stand for each other, and 43.0 for 43. Nothing is broadcast.

    Floats match as `wrong_entries` says, and all else exactly. NaN matches only NaN, which a
    reference never returns but a known mistake may.
    """
    if type(got) is type(expected) is np.ndarray and _is_identical(got, expected):
        return None
    got, expected = as_data(got), as_data(expected)
    if remote_of(got) or remote_of(expected):
        return None if got is expected else wrong_kind(got, kind_of(expected))
    if isinstance(expected, np.ndarray):
        return _array_difference(got, expected, tolerance)
    if isinstance(expected, list | tuple):
        return _sequence_difference(_as_sequence(got), expected, tolerance)
    if isinstance(expected, dict):
        return _dict_difference(got, expected, tolerance)
    if isinstance(expected, _NUMBERS) and not isinstance(expected, np.timedelta64):
        return _number_difference(got, expected, tolerance)
    if isinstance(expected, str) and isinstance(got, str):
        return None if got == expected else _text_difference(got, expected)
    if isinstance(expected, range) or ((row := value_type(type(expected))) and row.tag == "deque"):
        return _sequence_difference(_as_sequence(got), list(expected), tolerance)
    kinds = (kind for kind in (set | frozenset, bytes | bytearray) if isinstance(expected, kind))
    if not isinstance(got, next(kinds, type(expected))) and not _is_same_class(got, expected):
        return wrong_kind(got, kind_of(expected))
    if row and row.compared:
        return _parts_difference(row.compared(got), row.compared(expected), tolerance)
    if not row and hasattr(expected, "__dict__") and not isinstance(expected, type):
        return difference(vars(got), vars(expected), tolerance)
    is_same = got is expected or got == expected or (got != got and expected != expected)
    return None if is_same else _wrong_value(got, expected)


def _is_identical(one: NDArray[Any], other: NDArray[Any]) -> bool:
    """As most right answers are. It is far quicker to see than that they are close."""
    is_alike = one.shape == other.shape and one.dtype == other.dtype == float
    return is_alike and one.tobytes() == other.tobytes()


def wrong_entries(got: Any, expected: Any, tolerance: float = 1e-5) -> Any:
    """Which entries of an array of numbers are wrong.

    A float may be off by `tolerance` × max(1, the largest expected magnitude), but by no more than
    a small share of that magnitude, so 0 is not 3e-7. Below 1e-12 it is taken for rounding noise.
    """
    if expected.size == 0 or expected.dtype.kind == "b":
        return got != expected
    if expected.dtype.kind in "iu":
        if got.dtype.kind in "biu":
            return got != expected
        # Floats may carry rounding noise, but never enough to pass for another whole number.
        return ~(abs(got - expected) <= min(0.01, tolerance * max(1, abs(expected).max())))
    largest = abs(expected).max()
    is_finite = largest < np.inf
    if not is_finite:
        largest = abs(expected[np.isfinite(expected)]).max(initial=0.0)
    allowed = min(tolerance * max(1.0, largest), min(0.5, 100 * tolerance) * largest)
    if largest < 1e-12:
        is_loose = tolerance > 1e-5 or got.dtype.itemsize <= 4
        allowed = tolerance if is_loose else tolerance * 1e-4
    if is_finite:
        return ~(abs(got - expected) <= allowed)
    return ~np.isclose(got, expected, rtol=0, atol=allowed, equal_nan=True)


def wrong_kind(got: Any, expected: str) -> Difference:
    advice = RETURNED_NONE if got is None else ""
    if remote_of(got) and any(word in kind_of(got) for word in ("function", "method", "ufunc")):
        advice = "A function stands where its result should: call it, with `(…)`."
    return Difference(f"should be {expected}, but is {kind_of(got)}", advice)


def as_array(value: Any) -> NDArray[Any] | None:
    """The value as an array of numbers, if it is one or is nested lists of them."""
    value = _as_sequence(as_data(value))
    if remote_of(value) or not isinstance(value, (np.ndarray, list, tuple, *_NUMBERS)):
        return None
    try:
        array = np.asarray(value)
        if array.dtype.kind == "O" and _all_numbers(array.flat):
            array = np.array(array.tolist())
            array = array.astype(float) if array.dtype.kind == "O" else array
    except (ValueError, OverflowError, TypeError):
        return None
    return array if array.dtype.kind in "biufc" else None


def shape_difference(got: Any, array: NDArray[Any] | None, shape: tuple[int, ...]) -> Difference:
    if array is None or array.ndim == 0:
        found = wrong_kind(got, f"an array of shape {shape}")
        single = Symptom("One number stands where a whole array should.")
        return found if array is None else Difference(found.text, single)
    advice = ""
    if array.shape == shape[::-1]:
        advice = Symptom("The shape is the transpose of the right one: check rows against columns.")
    elif array.ndim < len(shape) and array.shape == tuple(n for n in shape if n != 1):
        advice = Symptom("An axis of length 1 is lost: keep it.")
    elif array.ndim > len(shape) and array.squeeze().shape == tuple(n for n in shape if n != 1):
        advice = Symptom("There is an extra axis of length 1.")
    elif array.size == 0:
        advice = Symptom("The result is empty.")
    return Difference(f"should have shape {shape}, but has shape {array.shape}", advice)


def _wrong_value(got: Any, expected: Any, advice: str = "") -> Difference:
    return Difference(f"differs:  {side_by_side(got, expected)}", advice)


def side_by_side(got: Any, expected: Any) -> str:
    shown = show(expected), show(got)
    if shown[0] == shown[1] and isinstance(got, float) and isinstance(expected, float):
        shown = repr(float(expected)), repr(float(got))
    return "expected {}, got {}".format(*shown)


def _as_sequence(value: Any) -> Any:
    is_listed = type(value) is range or type(value).__name__ in ("deque", "array")
    return list(value) if is_listed and not remote_of(value) else value


def _is_same_class(got: Any, expected: Any) -> bool:
    """The suite and the reference each import a provided module for themselves."""
    return type(got).__qualname__ == type(expected).__qualname__ and hasattr(got, "__dict__")


def _text_difference(got: str, expected: str) -> Difference:
    if max(len(got), len(expected)) <= _SHORT_TEXT:
        return _wrong_value(got, expected)
    same = "".join(
        a for a, _ in takewhile(lambda pair: pair[0] == pair[1], zip(got, expected, strict=False))
    )
    start = max(same.rfind("\n") + 1, len(same) - _SHORT_TEXT // 3)
    line = same.count("\n") + 1
    where = f"in line {line}" if "\n" in got + expected else f"at character {len(same) + 1}"
    near = (text[start : start + _SHORT_TEXT] for text in (got, expected))
    return Difference(f"differs {where}:  {side_by_side(*near)}")


def _parts_difference(got: Any, expected: Any, tolerance: float) -> Difference | None:
    """For a type that the table of value types takes apart, into parts with names."""
    if type(expected) is not dict or not all(
        str(k).startswith(("the ", "column ")) for k in expected
    ):
        return difference(got, expected, tolerance)
    for name, part in expected.items():
        if found := difference(got.get(name), part, tolerance):
            within = "".join(f"[{show(key)}]" for key in found.path)
            return Difference(f"is wrong: {name}{within} {found.text}", found.advice)
    return None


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
    is_exact = isinstance(expected, Fraction | Decimal) and isinstance(
        got, Fraction | Decimal | int
    )
    if isinstance(expected, Fraction | Decimal) and not is_exact:
        expected = float(expected)
    if (
        is_exact
        or isinstance(expected, int | np.integer | np.bool_)
        or (array := as_array(got)) is None
    ):
        same = (got.item() if isinstance(got, np.generic) else got) == expected
        return None if same else _wrong_value(got, expected)
    if not wrong_entries(array, np.asarray(expected), tolerance).any():
        return None
    return _wrong_value(got, expected, _advice_on_values(array, np.asarray(expected)))


def _array_difference(got: Any, expected: NDArray[Any], tolerance: float) -> Difference | None:
    if expected.dtype.kind not in "biufc":
        is_array = isinstance(got, np.ndarray)
        if is_array and got.dtype.kind == expected.dtype.kind in "Mm":
            got = got.astype(expected.dtype)
        return difference(got.tolist() if is_array else got, expected.tolist(), tolerance)
    array = as_array(got)
    if array is None or array.shape != expected.shape:
        return shape_difference(got, array, expected.shape)
    wrong = wrong_entries(array, expected, tolerance)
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


def _advice_on_values(got: NDArray[Any], expected: NDArray[Any]) -> str:
    if not np.isfinite(got).all():
        return Symptom("The result holds nan or inf: find the first step that gives one.")
    if expected.dtype.kind != "f" or got.dtype.kind == "c":
        return ""
    if got.dtype.kind in "iu" and got.size > 2 and np.array_equal(got, np.trunc(expected)):
        return "The result is cut to whole numbers: it is an array of integers."
    # 0, ½ and 1 are what many other mistakes give where the right value is close to one of them.
    if (got * 2.0 % 1).any() or np.abs(got).max() > 1:
        for places in (4, 3, 2):
            if np.allclose(got, expected.round(places), rtol=1e-7, atol=1e-9):
                return "The result is rounded: return it at full precision."
    if _is_clipped(got.astype(float), expected):
        return "The result stops short of its extreme values, as when something is clipped."
    return ""


def _is_clipped(got: NDArray[Any], expected: NDArray[Any]) -> bool:
    """Right but for both its ends, which fall just short."""
    low, high = got.min(), got.max()
    is_slight = np.abs(got - expected).max() < 1e-3 * (high - low)
    is_inside = expected.min() < low and high < expected.max()
    clipped = expected.clip(low, high)
    return bool(is_slight and is_inside and np.allclose(got, clipped, rtol=1e-7, atol=1e-9))
