"""Endless practice: quizzes/drills/<id>.toml holds templates that are filled with fresh numbers."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field

from grader.course import Course
from grader.course.models import Model, Text
from grader.course.reading import read_model
from grader.errors import CourseError
from grader.quiz.arithmetic import calculate
from grader.text import listed

if TYPE_CHECKING:
    from jinja2 import Environment, Template

DRILLS = Path("quizzes", "drills")
Value = float | tuple[int, ...]
_TRIAL_DRAWS = 50
_FUNCTIONS = (math.exp, math.log, math.sqrt, math.tanh, abs, max, min, round)


class Slip(Model):
    """A common wrong answer, and what to tell a learner who gives it."""

    answer: Text
    says: Text


class Variant(Model):
    values: dict[Annotated[str, Field(pattern=r"^[A-Za-z_]\w*$")], Text] = Field({})
    question: Text
    answer: Text
    tolerance: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 0
    working: Text
    slip: list[Slip] = Field([])


class DrillFile(Model):
    format: Literal[1]
    title: Text
    lesson: str | None = None
    variant: Annotated[list[Variant], Field(min_length=1)]


@dataclass(frozen=True)
class Problem:
    question: str
    answer: Value
    tolerance: float
    working: str
    slips: Sequence[tuple[Value, str]] = ()
    card_id: str = ""

    @property
    def form(self) -> str:
        is_tuple = isinstance(self.answer, tuple)
        return (
            "whole numbers, as in (2, 7)" if is_tuple else "a number or a sum, as in 0.25 or 5*4+5"
        )

    @property
    def solution(self) -> str:
        """With only as many decimals as the tolerance asks for."""
        if isinstance(self.answer, tuple) or not self.tolerance:
            return str(_shown(self.answer))
        places = max(0, math.ceil(-math.log10(2 * self.tolerance) - 1e-9))
        return f"{round(self.answer, places) + 0.0:.{places}f}"

    def accepts(self, typed: str) -> bool:
        """Raises `ValueError`, with the cause, for text that is no answer of this form."""
        return self._matches(self._read(typed), self.answer)

    def slip(self, typed: str) -> str:
        """What to say of a wrong answer that is a known slip."""
        given = self._read(typed)
        named = (says for value, says in self.slips if self._matches(given, value))
        return "" if self.accepts(typed) else next(named, "")

    def _read(self, typed: str) -> Value:
        if not isinstance(self.answer, tuple):
            return calculate(typed)
        parts = re.findall(r"[^\s,;x×*()\[\]]+", typed.lower().replace("−", "-"))
        if not parts or not all(re.fullmatch(r"-?\d{1,18}", part) for part in parts):
            raise ValueError(f"write {self.form}")
        return tuple(map(int, parts))

    def _matches(self, given: Value, value: Value) -> bool:
        if isinstance(given, tuple) or isinstance(value, tuple):
            return given == value
        return abs(given - value) <= self.tolerance + 1e-9


@dataclass(frozen=True)
class Drill:
    path: Path
    title: str
    lesson: str | None
    variants: list[Variant]

    def card_id(self, index: int) -> str:
        """A variant's name in the daily review."""
        return f"drill/{self.path.stem}/{index + 1}"

    def draw(self, rng: Random) -> Problem:
        return self.fill(rng.randrange(len(self.variants)), rng)

    def fill(self, index: int, rng: Random) -> Problem:
        variant, names = self.variants[index], _draws(rng)
        for name, formula in variant.values.items():
            with self._blaming(index, f"values, {name}"):
                names[name] = _evaluate(formula, names)
        with self._blaming(index, "answer"):
            answer = names["answer"] = _checked_answer(_evaluate(variant.answer, names))
        with self._blaming(index, "question"):
            question = _filled(variant.question, names)
        with self._blaming(index, "working"):
            working = _filled(variant.working, names)
        with self._blaming(index, "slip"):
            slips = [
                (_checked_answer(_evaluate(slip.answer, names)), _filled(slip.says, names))
                for slip in variant.slip
            ]
        return Problem(question, answer, variant.tolerance, working, slips, self.card_id(index))

    @contextmanager
    def _blaming(self, index: int, field: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # an author's formula can raise anything
            raise CourseError(
                f"{self.path}: variant number {index + 1}, {field}: {error}: mend the formula"
            ) from None


def drill_paths(course: Course) -> list[Path]:
    return sorted((course.root / DRILLS).glob("[!.]*.toml"))


def read_drills(course: Course) -> list[Drill]:
    """In the order of their lessons."""
    drills = []
    for path in drill_paths(course):
        file = read_model(path, DrillFile)
        check_lesson(course, file.lesson, str(path))
        drills.append(Drill(path, file.title, file.lesson, file.variant))
    lessons = [*course.exercises, None]
    return sorted(drills, key=lambda drill: lessons.index(drill.lesson))


def load_drills(course: Course) -> list[Drill]:
    """As `read_drills`, but each variant is tried, so that a bad formula is found here."""
    drills, rng = read_drills(course), Random(0)
    for drill in drills:
        for index in list(range(len(drill.variants))) * _TRIAL_DRAWS:
            drill.fill(index, rng)
    return drills


def check_lesson(course: Course, lesson: str | None, where: str) -> None:
    if lesson is not None and lesson not in course.exercises:
        names = listed(course.exercises)
        raise CourseError(f"{where}: lesson: name one of the exercises ({names})")


def _draws(rng: Random) -> dict[str, Any]:
    return {
        "integer": rng.randint,
        "decimal": lambda low, high, places=1: round(rng.uniform(low, high), places),
        "choice": lambda *options: rng.choice(options),
    }


def _checked_answer(value: object) -> Value:
    if type(value) in (int, float) and isinstance(value, int | float) and math.isfinite(value):
        return value
    if isinstance(value, tuple | list) and value and all(type(part) is int for part in value):
        return tuple(value)
    raise ValueError(f"it gives {value!r}, which is neither a number nor a tuple of whole numbers")


def _shown(value: object) -> object:
    """Hides the noise in 0.1 + 0.2, and the sign of -0.0."""
    return f"{value + 0.0:.6g}" if isinstance(value, float) else value


def _signed(value: float) -> str:
    return f"({_shown(value)})" if value < 0 else str(_shown(value))


def _filled(template: str, names: dict[str, Any]) -> str:
    text = _template(template).render(names).strip()
    for name in re.findall(r"(?<![_^])\{(\w+)\}", text):
        if name in names:
            raise ValueError(f"{{{name}}} is not filled in without two braces on each side")
    return text


def _evaluate(formula: str, names: dict[str, Any]) -> Any:
    value = _expression(formula)(names)
    str(value)  # a misspelt name raises only once it is used
    return value


@cache
def _expression(formula: str) -> Callable[[dict[str, Any]], Any]:
    return _jinja().compile_expression(formula, undefined_to_none=False)


@cache
def _template(text: str) -> "Template":
    return _jinja().from_string(text)


@cache
def _jinja() -> "Environment":
    from jinja2 import StrictUndefined  # slow to import
    from jinja2.sandbox import SandboxedEnvironment

    environment = SandboxedEnvironment(undefined=StrictUndefined, finalize=_shown)
    environment.globals.update({function.__name__: function for function in _FUNCTIONS})
    environment.filters["signed"] = _signed
    return environment
