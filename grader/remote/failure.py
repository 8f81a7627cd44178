"""Why a check failed."""

from dataclasses import dataclass
from typing import Any

from grader.remote.calls import Call
from grader.sandbox.protocol import Frame, Raised


@dataclass(eq=False)
class Failure(BaseException):
    """Ends a check. It is no `Exception`, so that `pytest.raises(Exception)` can't pass on it."""

    detail: str
    """What came back, beside what was expected."""
    advice: str = ""
    """The likely mistake, where the check itself can tell."""
    symptom: Any = None
    """What a known mistake must also produce to be named. None matches nothing."""
    tolerance: float = 0.0
    """For a symptom that is a statistic: the relative error within which two count as equal."""
    frames: tuple[Frame, ...] = ()
    raised: Raised | None = None
    values: tuple[Any, Any] | None = None
    """What came back and what was expected, where two values were compared."""
    not_started: bool = False
    stopped: bool = False
    """The code lost its process, so running it again to learn more would be slow."""
    unmarkable: bool = False
    """The work was never reached, so the submission gets no score."""
    call: Call | None = None
    """The last one made."""
    shown_call: str = ""
    steps: tuple[str, ...] = ()
    """Of a visible example: its statements, up to the one that failed."""
    case: int = 0
    """How far the check had got."""

    def __str__(self) -> str:
        return self.message(self.advice)

    @property
    def file(self) -> str | None:
        return self.frames[-1].file if self.frames else None

    @property
    def line(self) -> int | None:
        return self.frames[-1].line if self.frames else None

    def message(self, advice: str) -> str:
        lines = [advice, self.shown_call, *map(_show_frame, self.frames), self.detail]
        return "\n".join(filter(None, lines))


class Rerun(BaseException):
    """A top-level statement killed the process: run the check again without that statement."""


def _show_frame(frame: Frame) -> str:
    within = f", in {frame.function}" if frame.function not in ("", "<module>") else ""
    return f"{frame.file}, line {frame.line}{within}:  {frame.code}"
