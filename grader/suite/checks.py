"""The statements that a suite makes about a learner's results."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn

import pytest
from numpy.typing import NDArray

from grader.suite.calls import Call
from grader.suite.comparison import TOLERANCE, Difference, as_array, difference, shape_difference
from grader.suite.describe import show
from grader.suite.failure import Failure
from grader.suite.standins import StandIn, expect_same_arguments, perform

RESULT = "the result"
PartNames = Callable[[Any], str]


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
        raise as_failure(found, name, part, symptom=[got])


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

    def __call__(self, function: StandIn, /, *args: Any, **kwargs: Any) -> Any:
        return self._compare(Call(function, args, kwargs), watch=False)

    def with_arguments(self, function: StandIn, /, *args: Any, **kwargs: Any) -> Any:
        """The same, and the call must also leave its arguments unchanged."""
        return self._compare(Call(function, args, kwargs), watch=True)

    def _compare(self, call: Call, *, watch: bool) -> Any:
        if self.note:
            call.note = self.note(*call.args, **call.kwargs)
        observed = perform(call, watch=watch)
        if watch:
            expect_same_arguments(call, observed)
        expect(call.result, call.expected(), part=self.part, tolerance=self.tolerance)
        return call.result


compare = Compare()


def as_failure(
    found: Difference, name: str = RESULT, part: PartNames | None = None, *, symptom: Any
) -> Failure:
    path = found.path
    if part and path:
        name, path = part(path[0]), path[1:]
    elif path and name == RESULT:
        name = "result"
    name += "".join(f"[{show(key)}]" for key in path)
    return Failure(f"{name} {found.text}", found.advice, symptom)
