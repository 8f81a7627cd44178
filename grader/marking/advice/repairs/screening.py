"""Tries thousands of edits on a few calls, and picks those that are worth a run of the checks.

This file is sent as source to a confined process, so it imports nothing from `grader`.
Nothing that it finds is believed until the real checks pass.
"""

import math
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from copy import deepcopy
from itertools import islice
from typing import Any

import numpy as np

Script = list[tuple[str, str, Any, Any]]
"""Steps of "call", "set" or "get": a name, and its arguments. All but the first use its result."""
Likeness = Callable[[Any], float]
"""From 0 to 1, which is a match."""

_EFFORT = 90_000
"""In turns of a loop. It is counted, not timed, so that feedback is repeatable."""
_EFFORT_OF_A_CALL, _ENTRIES_A_TURN = 8, 150
_MOST_TURNS = 3000
_MOST_FOUND, _MOST_RANKED = 4, 24
_RIGHT_SHAPE = 0.2


class _TooLong(BaseException):
    pass


def results(module: str, scripts: list[Script]) -> list[Any]:
    """Each script's result twice, which shows what is random; or None if it raises."""
    names, found = _names_in(module), []
    for script in scripts:
        try:
            twice = _play(names, script), _play(names, script)
        except Exception:
            twice = None
        found.append(twice)
    return found


class Search:
    """`source` has every edit behind a switch, and `switches` says how to turn each one on."""

    def __init__(
        self, module: str, source: str, switches: list[tuple[int, int]], cases: list[Any]
    ) -> None:
        warnings.simplefilter("ignore")
        np.seterr(all="ignore")
        self._on: dict[int, int] = defaultdict(int)
        self._names = _names_in(module) | {"_on_": self._on, "_turn_": self._turn}
        self._names["print"] = lambda *args, **kwargs: None
        self._code, self._switches = compile(source, "<edits>", "exec"), switches
        self._effort = self._turns = 0
        every = [(script, _like(*twice)) for script, twice in cases]
        scored = [(self._score((), case), n) for n, case in enumerate(every)]
        wrong = [every[n] for score, n in scored if score < 1]
        self._cases = wrong and wrong + [every[n] for score, n in scored if score == 1]
        self._is_random = any(_like(twice[0], twice[0])(twice[1]) < 1 for _, twice in cases)
        self._first: dict[int, float] = {}
        """How each edit did on the first wrong case. One that raises scores below 0."""

    def candidates(self, usual: list[int]) -> Iterator[tuple[int, ...]]:
        """One edit, or two of the usual ones, by their numbers."""
        if self._cases:
            found = []
            for edits in islice(self._mending((n,) for n in self._reached(())), _MOST_FOUND):
                found.append(edits)
                yield edits
            if self._is_random and not found:  # a check may allow more than one distribution
                yield from ((n,) for n in self._nearest())
            yield from self._mending(self._pairs({*usual}))

    def _nearest(self) -> list[int]:
        def total(edit: int) -> float:
            """Rounded, so that chance does not reorder edits that do equally well."""
            return round(sum(self._score((edit,), case) for case in self._cases), 1)

        return sorted(self._better()[:_MOST_RANKED], key=total, reverse=True)[:_MOST_FOUND]

    def _pairs(self, usual: set[int]) -> Iterator[tuple[int, ...]]:
        harmless = [n for n, score in self._first.items() if n in usual and score >= 0]
        for first in [n for n in self._better() if n in usual][:3]:
            yield from ((first, n) for n in self._reached((first,)) if n in usual)
        for count, second in enumerate(harmless):
            yield from ((first, second) for first in harmless[:count])

    def _better(self) -> list[int]:
        unedited = max(0, self._score((), self._cases[0]))
        better = (n for n, score in self._first.items() if score > unedited)
        return sorted(better, key=lambda n: -self._first[n])

    def _reached(self, edits: tuple[int, ...]) -> list[int]:
        """The other edits that lie in code which the first case that is still wrong runs."""
        next((case for case in self._cases if self._score(edits, case) < 1), None)
        sites = {site for site, variant in self._on.items() if not variant}
        return [n for n, (site, _) in enumerate(self._switches) if site in sites]

    def _mending(self, candidates: Iterator[tuple[int, ...]]) -> Iterator[tuple[int, ...]]:
        for edits in candidates:
            if self._effort > _EFFORT:
                return
            score = self._score(edits, self._cases[0])
            if len(edits) == 1:
                self._first[edits[0]] = score
            if score == 1 and all(self._score(edits, case) == 1 for case in self._cases[1:]):
                yield edits

    def _score(self, edits: tuple[int, ...], case: tuple[Script, Likeness]) -> float:
        script, likeness = case
        self._on.clear()
        self._on.update(self._switches[n] for n in edits)
        self._turns = 0
        try:
            exec(self._code, self._names)
            result = _play(self._names, script)
            self._effort += _entries(result) // _ENTRIES_A_TURN
            return likeness(result)
        except (Exception, SystemExit, _TooLong):
            return -1
        finally:
            self._effort += _EFFORT_OF_A_CALL * len(script) + self._turns

    def _turn(self) -> bool:
        self._turns += 1
        if self._turns > _MOST_TURNS:
            raise _TooLong
        return True


def _names_in(module: str) -> dict[str, Any]:
    return dict(vars(__import__(f"exercises.{module}", fromlist=("*",))))


def _play(names: dict[str, Any], script: Script) -> Any:
    (_, name, args, kwargs), *steps = script
    result = made = names[name](*_copy(args), **_copy(kwargs))
    for action, name, args, kwargs in steps:
        if action == "set":
            setattr(made, name, _copy(args))
        else:
            result = getattr(made, name)
            result = result(*_copy(args), **_copy(kwargs)) if action == "call" else result
    return result


def _copy(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(_copy, value))
    if type(value) in (int, float, str):
        return value
    return value.copy() if type(value) is np.ndarray or value == {} else deepcopy(value)


def _entries(value: Any) -> int:
    if type(value) in (list, tuple):
        return sum(map(_entries, value))
    return value.size if type(value) is np.ndarray else 1


def _like(wanted: Any, again: Any) -> Likeness:
    if isinstance(wanted, np.ndarray | float) and np.asarray(wanted).dtype.kind in "iuf":
        return _like_numbers(np.asarray(wanted), np.asarray(again))
    if isinstance(wanted, dict) and wanted:
        values = _like([*wanted.values()], [*again.values()])
        return lambda got: values([*map(got.get, wanted)]) if isinstance(got, dict) else 0
    if not isinstance(wanted, list | tuple):
        return lambda got: float(type(got) not in (list, tuple) and np.array_equal(got, wanted))
    parts = [*map(_like, wanted, again)]

    def likeness(got: Any) -> float:
        if not (isinstance(got, list | tuple) or np.ndim(got)):
            return 0
        total = sum(part(item) for part, item in zip(parts, got, strict=False))
        return (total + (len(got) == len(parts))) / (max(len(got), len(parts)) + 1)

    return likeness


def _is_numbers(value: Any, depth: int) -> bool:
    """NumPy would take very long to refuse a list that holds itself."""
    if depth and type(value) is list:
        return all(_is_numbers(item, depth - 1) for item in value)
    return isinstance(value, np.ndarray | int | float | np.number)


def _like_numbers(wanted: Any, again: Any) -> Likeness:
    is_random = not np.array_equal(wanted, again)
    allowed = 1e-5 * np.abs(wanted).max(initial=1e-7)
    mean, variance, noise = wanted.mean(), wanted.var(), 8 / math.sqrt(wanted.size or 1)

    def likeness(got: Any) -> float:
        array = np.asarray(got) if _is_numbers(got, wanted.ndim) else got
        if getattr(array, "shape", None) != wanted.shape:
            return 0
        if not is_random:
            wrong = 1 - np.count_nonzero(abs(array - wanted) <= allowed) / wanted.size
        elif noise < 1:
            off = abs(np.log(array.var() / variance)) + abs(array.mean() - mean) / variance**0.5
            wrong = 0 if off < noise else 1 - 1 / (1 + off)
        else:
            wrong = 0
        return float(1 - (1 - _RIGHT_SHAPE) * wrong)

    return likeness
