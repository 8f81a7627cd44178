"""What `grader run` was asked to do."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from grader.errors import UsageError
from grader.lms.handins import AttemptPolicy, Layout
from grader.lms.named import distinct, require


@dataclass(frozen=True)
class Outputs:
    """Each field is named after its option."""

    json: Path | None
    junit: Path | None
    csv: Path | None
    html: Path | None
    gradescope: Path | None
    grades: Path | None
    code: Path | None

    def wanted(self) -> dict[str, Path]:
        return {f"--{name}": path for name, path in vars(self).items() if path}


@dataclass(frozen=True)
class Request:
    submissions: Sequence[Path]
    download: Path | None
    """What `--class` names."""
    layout: Layout | None
    attempts: AttemptPolicy | None
    course: Path | None
    only: Sequence[str]
    seed: int | None
    jobs: int | None
    min_score: float
    unconfined: bool
    cluster: str | None
    regrade: Path | None
    roster: Path | None
    column: str | None
    out_of: float | None
    outputs: Outputs

    @cached_property
    def marked(self) -> list[Path]:
        """The class, or each submission once."""
        return [self.download] if self.download else distinct(self.submissions or [Path()])

    @property
    def is_single(self) -> bool:
        return not self.download and len(self.marked) == 1

    def check(self) -> None:
        if self.download and self.submissions:
            raise UsageError("Give either submissions or --class, not both.")
        if self.outputs.gradescope and not self.is_single:
            raise UsageError("--gradescope describes one submission: give just one, not a class.")
        if (self.layout or self.attempts) and not self.download:
            raise UsageError("--layout and --attempts describe a class: give it with --class.")
        if self.out_of is not None and not 0 < self.out_of < math.inf:
            raise UsageError("--out-of must be a number above 0.")
        about_grades = self.roster or self.outputs.grades or self.column or self.out_of
        if about_grades and not (self.roster and self.outputs.grades):
            raise UsageError(
                "Give both --roster, the CSV that your LMS exported, "
                "and --grades, where to write it with the grades filled in."
            )
        for path in filter(None, (*self.marked, self.regrade, self.roster)):
            require(path)
