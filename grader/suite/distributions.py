"""Checks on continuous random draws whose tails are no heavier than a normal distribution's."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from grader.remote.display import show
from grader.remote.failure import Failure
from grader.suite.comparison import Symptom

# Wald's sequential test. By Ville's inequality a right variance is refused with probability
# below e^-27 (2 in 10^12), and one that is off by the margin is accepted below e^-14 (1 in 10^6).
_REFUSE, _ACCEPT = -27.0, 14.0
_MEAN_SIGMAS = 7.5
_MOST_DRAWS = 500_000
_MIN_FOR_CORRELATION = 40
_MAX_CORRELATION = 0.9
_CUT_OFF = "The tails of the distribution are cut off, which shrinks its variance: keep every draw."


@dataclass(frozen=True)
class Sample:
    values: NDArray[np.float64]
    variance: float
    """Which of the allowed variances the draws have."""


def expect_distribution(
    draw: Callable[[], Any],
    *,
    variance: float | Sequence[float],
    mean: float = 0.0,
    margin: float = 0.09,
    name: str = "the entries",
    batched: bool = False,
) -> Sample:
    """Call `draw` until it is sure whether the variance is right or off by `margin` or more.

    The margin is a share of the larger of the two, so the default refuses 10% either way.

    Each draw is an array of thousands of values (hundreds for a margin over 0.3); or, if
    `batched`, a list of such arrays from three or more calls, as `repeat` gives them.
    """
    # Two calls that seed from the clock can fall either side of a tick, but not three.
    first = [np.asarray(array) for array in (draw() if batched else (draw(), draw(), draw()))]
    _expect_no_repeats(first, name, "calls")
    values = np.concatenate([_flat(array) for array in first])
    spread = float(values.var())
    if abs(values.mean() - mean) > _MEAN_SIGMAS * math.sqrt(spread / values.size):
        raise Failure(
            f"{name} should have mean {mean:g}, but have mean {values.mean():.3g}",
            Symptom(f"The draws are not centred on {mean:g}."),
            symptom=["mean", float(values.mean() - mean) / math.sqrt(spread)],
            tolerance=0.2,
        )
    allowed = np.atleast_1d(variance).tolist()
    nearest = min(allowed, key=lambda wanted: abs(math.log(spread / wanted)))
    while True:
        observed = float(np.mean((values - mean) ** 2))
        evidence = min(
            values.size / 2 * (math.log(off) + observed / nearest * (1 / off - 1))
            for off in (1 - margin, 1 / (1 - margin))
        )
        if evidence > _ACCEPT or (evidence > 0 and values.size > _MOST_DRAWS):
            return Sample(values, nearest)
        if not evidence > _REFUSE or values.size > _MOST_DRAWS:
            wanted = " or ".join(dict.fromkeys(f"{value:.3g}" for value in allowed))
            ratio = f" ({_times(observed / nearest)})" if len(allowed) == 1 else ""
            raise Failure(
                f"{name} should have variance {wanted}, but have variance {observed:.3g}{ratio}",
                _CUT_OFF if _is_cut_off(values - mean, nearest) else "",
                symptom=["variance", observed, nearest],
                tolerance=5 * math.sqrt(4 / sum(array.size for array in first)),
            )
        values = np.concatenate([values, _flat(np.asarray(draw()))])


def expect_independent(
    matrices: Sequence[NDArray[Any]], *, name: str = "the entries", between: str = "calls"
) -> None:
    """Fail if draws repeat within or between the matrices, or if rows or columns move together.

    Rows and columns are compared where they hold 40 values or more.
    """
    _expect_no_repeats(matrices, name, between)
    for lines, what in ((matrices[0], "rows"), (matrices[0].T, "columns")):
        if len(lines) > 1 and lines.shape[1] >= _MIN_FOR_CORRELATION:
            correlations = np.abs(np.corrcoef(lines)[np.triu_indices(len(lines), 1)])
            if not correlations.max() < _MAX_CORRELATION:
                _dependent(name, f"Some {what} are shifted or scaled copies of each other.")
    for one, other in combinations(map(_flat, matrices), 2):
        size = min(one.size, other.size)
        if size >= _MIN_FOR_CORRELATION and not (
            abs(np.corrcoef(one[:size], other[:size])[0, 1]) < _MAX_CORRELATION
        ):
            _dependent(name, f"Different {between} give scaled copies of the same draws.")


def _is_cut_off(centred: NDArray[np.float64], variance: float) -> bool:
    """Whether these are the right normal draws, but for those beyond some deviations."""
    limit = float(np.abs(centred).max()) / math.sqrt(variance)
    if not 1.2 < limit < 2.8:
        return False
    density = math.exp(-(limit**2) / 2) / math.sqrt(2 * math.pi)
    kept = 1 - 2 * limit * density / math.erf(limit / math.sqrt(2))
    squares = centred**2
    is_uniform = np.mean(squares**2) / np.mean(squares) ** 2 < 1.9
    return not is_uniform and math.isclose(np.mean(squares) / variance, kept, rel_tol=0.06)


def _times(ratio: float) -> str:
    factor = max(ratio, 1 / ratio)
    shown = f"{factor:.2f}" if factor < 100 else f"{factor:,.0f}"
    return f"{shown} times too {'large' if ratio > 1 else 'small'}"


def _flat(array: NDArray[Any]) -> NDArray[np.float64]:
    if array.dtype.kind == "c" or not np.isfinite(array).all():
        raise Failure("The draws should be real numbers, but hold nan, inf or complex ones.")
    return np.ravel(array).astype(float, copy=False)


def _repeats(values: NDArray[Any]) -> bool:
    """Allows for the few chance repeats of float32."""
    ordered = np.sort(np.abs(values))
    return bool(np.count_nonzero(ordered[1:] == ordered[:-1]) > 10 + values.size // 100)


def _expect_no_repeats(arrays: Sequence[NDArray[Any]], name: str, between: str) -> None:
    flat = [_flat(array) for array in arrays]
    if not _repeats(np.concatenate(flat)):
        return
    for array, values in zip(arrays, flat, strict=True):
        if _repeats(values):
            _dependent(name, _how_repeated(array, values))
    _dependent(
        name,
        f"Two {between} get the same numbers: don't seed in the function, or reuse a result.",
    )


def _how_repeated(array: NDArray[Any], values: NDArray[np.float64]) -> str:
    if (values == values[0]).all():
        if values[0] == 0:
            return Symptom("Every entry is 0: nothing is drawn, or the draws are turned into 0.")
        return Symptom("Every entry is the same: each should be a separate draw from a range.")
    if array.ndim == 2 and (array == array[:1]).all() and len(array) > 1:
        return "Every row is the same: make a separate draw for each entry."
    if array.ndim == 2 and array.shape[1] > 1 and (array == array[:, :1]).all():
        return "Each row repeats one number: make a separate draw for each entry."
    if np.unique(values).size <= 3:
        return Symptom(f"The entries take only the values {show(np.unique(values))}.")
    if np.allclose(values, values.round(5), rtol=0, atol=1e-12):
        return "The draws are rounded, so many are equal: return them at full precision."
    if values.min() == 0:
        return "No entry is negative, and many are exactly 0: leave the draws as they are drawn."
    if np.count_nonzero(np.abs(values) == np.abs(values).max()) > 10:
        return "Many entries equal the largest, as when draws are clipped: leave them as drawn."
    return Symptom("Many entries are equal or opposite, which separate draws never are.")


def _dependent(name: str, advice: str) -> NoReturn:
    raise Failure(f"{name} should be fresh, independent draws, but are not", advice, advice)
