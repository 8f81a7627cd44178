"""What `grader run` was asked to do."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from grader.errors import UsageError
from grader.text import one_line


@dataclass(frozen=True)
class Outputs:
    """Each field is named after its option."""

    json: Path | None
    junit: Path | None
    csv: Path | None
    html: Path | None
    gradescope: Path | None
    grades: Path | None

    def wanted(self) -> dict[str, Path]:
        return {f"--{name}": path for name, path in vars(self).items() if path}


@dataclass(frozen=True)
class Request:
    submissions: Sequence[Path]
    download: Path | None
    """What `--class` names."""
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
    outputs: Outputs

    @cached_property
    def marked(self) -> list[Path]:
        """The class, or each submission once."""
        paths = [self.download] if self.download else self.submissions or [Path()]
        return list({os.path.abspath(path): path for path in paths}.values())  # noqa: PTH100

    @property
    def is_single(self) -> bool:
        return not self.download and len(self.marked) == 1

    def check(self) -> None:
        if self.download and self.submissions:
            raise UsageError("Give either submissions or --class, not both.")
        if self.outputs.gradescope and not self.is_single:
            raise UsageError("--gradescope describes one submission: give just one, not a class.")
        if bool(self.roster) != bool(self.outputs.grades) or (self.column and not self.roster):
            raise UsageError(
                "Give both --roster, the CSV that your LMS exported, "
                "and --grades, where to write it with the grades filled in."
            )
        for path in (*self.marked, self.regrade, self.roster):
            if path and not os.path.exists(path):  # noqa: PTH110
                raise UsageError(one_line(f"{path} does not exist."))
