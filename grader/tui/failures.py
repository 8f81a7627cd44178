"""An exercise's failed checks, of which one at a time is selected and shown."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from textual.content import Content

from grader.results import CheckResult, ItemResult
from grader.tui import look
from grader.workspace.checking import ranked_failures

if TYPE_CHECKING:  # loads NumPy
    from grader.remote.failure import Failure


class Failures:
    def __init__(
        self, result: ItemResult, details: Mapping[str, "Failure"], earlier: "Failures | None"
    ) -> None:
        self.result, self._details = result, details
        self.checks = ranked_failures(result)
        self._chosen: str | None = earlier._chosen if earlier else None
        """The check that the learner last selected."""
        ids = [check.id for check in self.checks]
        self._index = ids.index(self._chosen) if self._chosen in ids else 0

    @property
    def check(self) -> CheckResult:
        return self.checks[self._index]

    @property
    def detail(self) -> "Failure | None":
        return self._details.get(self.check.id) if self.checks else None

    @property
    def position(self) -> str:
        place = f"failure {self._index + 1} of {len(self.checks)}"
        return f"← {place} →" if len(self.checks) > 1 else place

    def step(self, step: int) -> None:
        self.select(self._index + step)

    def select(self, index: int) -> None:
        self._index = index % len(self.checks)
        self._chosen = self.check.id

    def line_in(self, file: str) -> int | None:
        return self.check.line if self.checks and self.check.file == file else None

    def verdict(self) -> Iterator[Content]:
        """The check's message without its call, which would push the verdict off a small screen."""
        check, message = (
            self.check,
            self.check.message.replace(f"{self._call}\n", "", bool(self._call)),
        )
        yield look.text(f"✗ {check.title}", look.BAD)
        for number, line in enumerate(message.split("\n")):
            if check.mistake and number == 0:
                yield look.text(line, f"bold {look.WARN}")
            elif check.file and line.startswith(f"{check.file}, line {check.line}"):
                yield look.text(f"▶ {line}", look.FOCUS)
            else:
                yield look.text(line, look.MUTED if line.startswith("  ") else "")

    def call(self) -> Content:
        return look.text(self._call, look.MUTED)

    def printed(self) -> tuple[str, str]:
        """A title, and what the selected call printed, or else all that the code printed."""
        if not (call := self.detail.call if self.detail else None):
            return "Your code printed", self.result.output
        if call.printed:
            return "This call printed", call.printed
        return "Printed elsewhere", self.result.output

    def check_list(self) -> Content:
        """The failed ones first. A click on one selects it."""
        rows = []
        for check in sorted(self.result.checks, key=lambda check: check.passed):
            if check.passed:
                rows.append(look.STATUS_SIGNS["passed"] + look.text(f" {check.title}", look.MUTED))
                continue
            sign, style = ("▶", "bold") if check is self.check else ("✗", look.MUTED)
            title = look.text(check.title, style)
            click = f"@click=screen.select({self.checks.index(check)})"
            rows.append(look.text(f"{sign} ", look.BAD) + title.stylize(click))
        return look.lines(*rows)

    @property
    def _call(self) -> str:
        return self.detail.shown_call if self.detail else ""
