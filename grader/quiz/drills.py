"""Endless practice: quizzes/drills/<id>.toml holds templates that are filled with fresh numbers."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Annotated, Literal

from pydantic import Field

from grader.course import Course
from grader.course.models import Model, Text, Values
from grader.course.reading import read_model
from grader.errors import CourseError
from grader.quiz.arithmetic import calculate
from grader.quiz.templates import blaming, draw_values, evaluate, filled, rounded_to, shown
from grader.text import listed

DRILLS = Path("quizzes", "drills")
Value = float | tuple[int, ...]
_TRIAL_DRAWS = 50


class Slip(Model):
    """A common wrong answer, and what to tell a learner who gives it."""

    answer: Text
    says: Text


class Variant(Model):
    values: Values = Field({})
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
        if isinstance(self.answer, tuple) or not self.tolerance:
            return str(shown(self.answer))
        return rounded_to(self.tolerance, self.answer)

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
        variant, where = self.variants[index], f"{self.path}: variant number {index + 1}"
        names = draw_values(variant.values, rng, where)
        with blaming(f"{where}, answer"):
            answer = names["answer"] = _checked_answer(evaluate(variant.answer, names))
        with blaming(f"{where}, question"):
            question = filled(variant.question, names)
        with blaming(f"{where}, working"):
            working = filled(variant.working, names)
        with blaming(f"{where}, slip"):
            slips = [
                (_checked_answer(evaluate(slip.answer, names)), filled(slip.says, names))
                for slip in variant.slip
            ]
        return Problem(question, answer, variant.tolerance, working, slips, self.card_id(index))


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


def _checked_answer(value: object) -> Value:
    if type(value) in (int, float) and isinstance(value, int | float) and math.isfinite(value):
        return value
    if isinstance(value, tuple | list) and value and all(type(part) is int for part in value):
        return tuple(value)
    raise ValueError(f"it gives {value!r}, which is neither a number nor a tuple of whole numbers")
