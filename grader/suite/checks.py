"""The statements that a suite makes about a learner's results."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pytest
from numpy.typing import NDArray

from grader.remote.calls import Call
from grader.remote.display import show
from grader.remote.failure import Failure
from grader.remote.standins import expect_unchanged, perform
from grader.suite.calling import new_call
from grader.suite.comparison import (
    TOLERANCE,
    Difference,
    as_array,
    difference,
    shape_difference,
    side_by_side,
)

RESULT = "the result"
PartNames = Callable[[Any], str]
_NOISE = 1e-12


def points(weight: float) -> pytest.MarkDecorator:
    """A check's share of its exercise's points. A check without this weighs 1."""
    return pytest.mark.points(weight)


def fail(detail: str, *, advice: str = "") -> NoReturn:
    """Fail the check with your own words. `advice` names the likely mistake."""
    raise Failure(detail, advice, symptom=detail)


def expect(
    got: Any,
    expected: Any,
    name: str = RESULT,
    *,
    part: PartNames | None = None,
    tolerance: float = TOLERANCE,
) -> None:
    """Fail unless `got` matches. `part` turns an index or key of `expected` into its name."""
    if found := difference(got, expected, tolerance):
        raise as_failure(found, name, part, symptom=[got], values=(got, expected))


def expect_shape(got: Any, shape: tuple[int, ...], name: str = RESULT) -> NDArray[Any]:
    """Fail unless `got` is an array or nested lists of this shape. Gives it as an array."""
    array = as_array(got)
    if array is None or array.shape != shape:
        found = shape_difference(got, array, shape)
        raise as_failure(found, name, symptom=found.text)
    return array


@dataclass(frozen=True)
class Compare:
    """Calls one of the learner's functions and the reference's, and expects the same result."""

    part: PartNames | None = None
    note: Callable[..., str] | None = None
    """Given a call's arguments, a few words that feedback shows beside the call."""
    tolerance: float = TOLERANCE

    def __call__(self, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        return self._compare(function, new_call(function, args, kwargs), watch=False)

    def with_arguments(self, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        """The same, and the call must also leave its arguments unchanged."""
        return self._compare(function, new_call(function, args, kwargs), watch=True)

    def _compare(self, function: Any, call: Call, *, watch: bool) -> Any:
        if self.note:
            call.note = self.note(*call.args, **call.kwargs)
        expected = None
        if function._remote_.peer.reads_files:  # before the code can change what it reads
            with suppress(Exception), _files_put_back():
                expected = [call.expected()]
        expect_unchanged(call, perform(function, call, watch=watch))
        (wanted,) = expected or [call.expected()]
        expect(call.result, wanted, part=self.part, tolerance=self.tolerance)
        if size := _tiny_but_real(call, wanted):
            got = as_array(call.result)
            if got is None or difference(
                got / size, np.asarray(wanted) / size, 100 * self.tolerance
            ):
                found = Difference(f"differs:  {side_by_side(call.result, wanted)}")
                raise as_failure(found, symptom=[call.result], values=(call.result, wanted))
        return call.result


compare = Compare()


def as_failure(
    found: Difference,
    name: str = RESULT,
    part: PartNames | None = None,
    *,
    symptom: Any,
    values: tuple[Any, Any] | None = None,
) -> Failure:
    path = found.path
    if part and path:
        name, path = part(path[0]), path[1:]
    elif path and name == RESULT:
        name = "result"
    keys = "".join(f"[{show(key)}]" for key in path)
    name += f", at {keys}," if keys and name.endswith(" it") else keys
    return Failure(f"{name} {found.text}", found.advice, symptom, values=values)


def _tiny_but_real(call: Call, wanted: Any) -> float:
    """The size of a value such as 6.6e-34, which `expect` alone would take for rounding noise.

    Noise is some 1e-16 times the arguments' size, or else it jumps when they are nudged.
    """
    is_float = isinstance(wanted, float) or (type(wanted) is np.ndarray and wanted.dtype == float)
    if not (is_float and 0 < (size := float(np.abs(wanted).max(initial=0))) < _NOISE):
        return 0.0
    rng, sizes = np.random.default_rng(0), [0.0]

    def nudged(value: Any) -> Any:
        if type(value) in (list, tuple):
            return type(value)(map(nudged, value))
        if not (isinstance(value, float) or (type(value) is np.ndarray and value.dtype == float)):
            return value
        sizes.append(float(np.abs(value).max(initial=0)))
        return value * (1 + 1e-9 * rng.uniform(0.5, 1, np.shape(value) or None))

    kwargs = {name: nudged(value) for name, value in call.kwargs.items()}
    again = replace(call, args=nudged(call.args), kwargs=kwargs)
    if not max(sizes) or 1e-6 * _NOISE < size / max(sizes) < _NOISE:
        return 0.0
    with suppress(Exception):
        return 0.0 if difference(again.expected() / size, wanted / size, 1e-3) else size
    return 0.0


@contextmanager
def _files_put_back() -> Iterator[None]:
    """What the reference writes must not pass for the learner's work."""
    paths = set(Path().rglob("*"))
    writable = {path: path.read_bytes() for path in paths if _is_writable_file(path)}
    try:
        yield
    finally:
        for path in sorted(set(Path().rglob("*")) - paths, reverse=True):
            path.rmdir() if path.is_dir() else path.unlink()
        for path, content in writable.items():
            path.write_bytes(content)


def _is_writable_file(path: Path) -> bool:
    return path.is_file() and bool(path.stat().st_mode & 0o200)
