"""What a course's TOML files may hold."""

import keyword
import sys
from collections import Counter
from collections.abc import Iterable
from string import ascii_lowercase
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from grader.sandbox.limits import Limits


def _importable(name: str) -> str:
    if not name.isidentifier() or keyword.iskeyword(name) or name != name.lower():
        raise ValueError("use a lower-case Python name, such as word_count: it names a module")
    if name in sys.stdlib_module_names or name in ("numpy", "exercises"):
        raise ValueError(f"Python already has a module called {name}: choose another id")
    return name


def _distinct(ids: Iterable[str], what: str) -> None:
    if repeated := [name for name, count in Counter(ids).items() if count > 1]:
        raise ValueError(f"{what} {repeated[0]} is used twice: give each its own")


CODE_SUFFIX = "_numbers"
_DOTTED = r"^\w+(\.\w+)*$"
Id = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$")]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Text = Annotated[str, Field(min_length=1)]
Values = dict[Annotated[str, Field(pattern=r"^[A-Za-z_]\w*$")], Text]
"""Named formulas, which draw the numbers for a template."""


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, defer_build=True)


class Exercise(Model):
    id: Annotated[str, AfterValidator(_importable)]
    title: Text
    points: Positive
    imported_as: Annotated[str | None, Field(alias="module", pattern=_DOTTED)] = None
    inside: bool = False
    """Whether its tests run in the learner's process."""
    skip: list[str] = []
    """Tests that don't count."""

    @property
    def module(self) -> str:
        """The name by which its tests import it."""
        return self.imported_as or self.id


class QuizEntry(Model):
    id: Id
    points: Positive


class LimitSettings(Model):
    call_cpu_seconds: Positive = Limits.call_cpu_seconds
    call_clock_seconds: Positive = Limits.call_clock_seconds
    exercise_cpu_seconds: Positive = Limits.exercise_cpu_seconds
    memory_mib: Annotated[int, Field(ge=32)] = Limits.memory_mib
    folder_mib: Annotated[int, Field(ge=1)] = Limits.folder_mib
    folder_files: Annotated[int, Field(ge=1)] = Limits.folder_files


class Manifest(Model):
    """exercises/course.toml"""

    format: Literal[1]
    id: Id
    title: Text
    public: bool = False
    """Whether the quiz key is public anyway, so that CI output need not withhold quiz results."""
    lab: bool = False
    packages: list[Annotated[str, Field(pattern=_DOTTED)]] = []
    limits: LimitSettings = Field(default_factory=LimitSettings.model_construct)
    exercise: list[Exercise] = []
    quiz: list[QuizEntry] = []

    @model_validator(mode="after")
    def _has_distinct_items(self) -> Self:
        if not self.exercise and not self.quiz:
            raise ValueError("add at least one [[exercise]] or [[quiz]]")
        _distinct([*(e.id for e in self.exercise), *(q.id for q in self.quiz)], "the id")
        return self


class Question(Model):
    id: Id
    text: Text
    kind: Literal["single", "multiple", "numeric"] = "single"
    options: Annotated[list[Text], Field(max_length=9)] = []
    tolerance: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 0
    """How far a numeric answer may lie from the key."""
    lesson: str | None = None
    tags: list[str] = []
    values: Values = {}
    """With these, `text` is a template that is filled with each learner's own numbers."""

    @property
    def code_id(self) -> str:
        """The name under which the code of a learner's own numbers lies beside their answer."""
        return self.id + CODE_SUFFIX

    @property
    def letters(self) -> list[str]:
        return list(ascii_lowercase[: len(self.options)])

    def option(self, letter: str) -> str:
        return self.options[self.letters.index(letter)]

    @model_validator(mode="after")
    def _options_suit_the_kind(self) -> Self:
        if self.kind == "numeric" and self.options:
            raise ValueError("a numeric question has no options: remove them")
        if self.kind != "numeric" and self.values:
            raise ValueError('a question with values must have kind = "numeric"')
        if self.kind != "numeric" and len(self.options) < 2:
            raise ValueError('give at least two options, or set kind = "numeric"')
        _distinct(self.options, "the option")
        return self


class QuizFile(Model):
    """quizzes/<id>.toml"""

    title: Text
    question: Annotated[list[Question], Field(min_length=1)]

    @model_validator(mode="after")
    def _has_distinct_questions(self) -> Self:
        names = [q.id for q in self.question] + [q.code_id for q in self.question if q.values]
        _distinct(map(str.lower, names), "the question id")
        return self


class Version(Model):
    """A question with each learner's own numbers, as it was once handed out."""

    quiz: Id
    question: Id
    text: Text
    formula: Text
    tolerance: Annotated[float, Field(ge=0, allow_inf_nan=False)]
    values: Values


class VersionFile(Model):
    """solutions/versions.toml"""

    options: dict[str, list[str]] = {}
    """By `quiz.question`, in the order to which learners' letters refer."""
    version: list[Version] = []


class Quiz(Model):
    id: str
    title: str
    points: float
    questions: list[Question]


class Mistake(Model):
    """A small wrong version of a solution, and what to tell a learner whose code acts like it."""

    id: Id
    says: Text
    replace: Annotated[dict[Text, str], Field(min_length=1)]


class MistakeFile(Model):
    """solutions/mistakes/<id>.toml"""

    equivalent: list[str] = []
    """Mutated lines that are as right as the solution, which `verify` then stops listing."""
    mistake: list[Mistake] = []

    @model_validator(mode="after")
    def _has_distinct_mistakes(self) -> Self:
        _distinct((mistake.id for mistake in self.mistake), "the mistake id")
        return self
