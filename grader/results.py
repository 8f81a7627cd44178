"""The report: what marking produces, and every output format reads."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

REPORT_FORMAT = 1
ONLY_LOADED = "loads"
"""The id of the one check of an exercise that, in a kit, has no visible examples."""


def total_marks(marks: Iterable[float]) -> float:
    """Rounded, so that full marks always add up to exactly the maximum."""
    return round(float(sum(marks)), 6)


@dataclass(frozen=True, slots=True)
class CheckResult:
    id: str
    title: str
    passed: bool
    score: float
    max_score: float
    message: str = ""
    mistake: str | None = None
    """The likely mistake, if known. It is also the first line of `message`."""
    file: str | None = None
    line: int | None = None
    answer: str | None = None
    """For a quiz question, what the learner answered."""
    blames: str | None = None
    """Another exercise, in whose module the fault lies."""
    figures: tuple[str, ...] = ()
    """What the code drew: PNG images, in base64."""
    ticket: str | None = None
    """For an answer to a question with the learner's own numbers: what picked those numbers."""


@dataclass(frozen=True, slots=True)
class ItemResult:
    id: str
    title: str
    kind: Literal["exercise", "quiz"]
    status: Literal["passed", "failed", "not_started"]
    score: float
    max_score: float
    checks: tuple[CheckResult, ...]
    notes: tuple[str, ...] = ()
    """Things that cost no marks by themselves, such as a skipped statement."""
    output: str = ""
    """What the learner's code printed."""
    apart: bool = True
    """False where the tests ran inside the learner's process."""

    @property
    def is_untried(self) -> bool:
        """Whether it was only loaded."""
        return not self.max_score and self.checks[0].id == ONLY_LOADED


@dataclass(frozen=True, slots=True)
class SubmissionResult:
    id: str
    status: Literal["graded", "unreadable", "grader_error"]
    score: float | None
    max_score: float
    items: tuple[ItemResult, ...] = ()
    message: str | None = None
    notes: tuple[str, ...] = ()
    late: bool = False
    """Whether the LMS marked it as late. No penalty is applied."""

    def reaches(self, percent: float) -> bool:
        return self.score is not None and self.score >= self.max_score * percent / 100 - 1e-9


@dataclass(frozen=True, slots=True)
class ScoreChange:
    """A score that a regrade changed. It is None where the submission had no mark."""

    submission: str
    item: str
    before: float | None
    after: float | None


@dataclass(frozen=True, slots=True)
class SharedNumbers:
    """Submissions that answered with the same tickets, which doesn't happen by chance."""

    submissions: tuple[str, ...]
    questions: tuple[str, ...]
    """Each as `quiz.question`."""


@dataclass(frozen=True, slots=True)
class Report:
    format: int
    course: str
    course_hash: str
    seed: int
    confined: bool
    versions: dict[str, str]
    submissions: Sequence[SubmissionResult]
    """A class's results are read from disk each time, so go through them in one pass."""
    unmatched: tuple[str, ...] = ()
    """The files of a class that belong to no one."""
    changes: tuple[ScoreChange, ...] | None = None
    """None unless this is a regrade."""
    confinement: str | None = None
    """The method by which the code was confined."""
    shared_numbers: tuple[SharedNumbers, ...] = ()
