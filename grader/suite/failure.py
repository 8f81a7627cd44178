"""Why a check failed."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from grader.suite.calls import Call


@dataclass(eq=False)
class Failure(BaseException):
    """Ends a check. It is no `Exception`, so that `pytest.raises(Exception)` can't pass on it."""

    detail: str
    """What came back, beside what was expected."""
    advice: str = ""
    """The likely mistake, where the result alone shows it."""
    symptom: Any = None
    """What a known mistake must also produce to be named. None matches nothing."""
    tolerance: float = 0.0
    """For a symptom that is a statistic: the relative error within which two count as equal."""
    file: str | None = None
    line: int | None = None
    not_started: bool = False
    stopped: bool = False
    """The code lost its process, so running it again to learn more would be slow."""
    call: "Call | None" = None
    """The last one made."""
    shown_call: str = ""
    case: int = 0
    """How far the check had got."""

    def __str__(self) -> str:
        return "\n".join(part for part in (self.advice, self.shown_call, self.detail) if part)


class Rerun(BaseException):
    """A top-level statement killed the process: run the check again without that statement."""
