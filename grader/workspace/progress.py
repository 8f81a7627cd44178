"""What the app remembers between sittings. It holds no work: all of it can be done without."""

import json
from collections.abc import Callable
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from grader.errors import GraderError
from grader.files import write_atomically
from grader.results import ItemResult
from grader.workspace.safekeeping import locked, set_aside
from grader.workspace.workspace import Workspace

PROGRESS_FORMAT = 1
Count = Annotated[int, Field(ge=0)]
Points = Annotated[float, Field(ge=0, le=1e9)]


class Standing(BaseModel):
    """The gist of an item's last result."""

    model_config = ConfigDict(defer_build=True)

    status: Literal["passed", "failed", "not_started"]
    score: Points


class Progress(BaseModel):
    model_config = ConfigDict(defer_build=True)

    format: Literal[1]
    place: str = ""
    """What the learner last opened."""
    theme: str = ""
    standings: dict[str, Standing] = {}
    hints: dict[str, Count] = {}
    """How many are open, by exercise."""
    best_streak: Count = 0

    def note(self, result: ItemResult) -> None:
        self.standings[result.id] = Standing(status=result.status, score=result.score)


class ProgressFile:
    """Never raises: trouble is passed to `warn`, once, and progress then lives in memory."""

    def __init__(self, workspace: Workspace, warn: Callable[[str], None]) -> None:
        self._workspace = workspace
        self._path = workspace.state / "progress.json"
        self._warn = warn
        self._warned = False
        self._unsaved: list[Callable[[Progress], object]] = []
        self.now = Progress(format=1)
        try:
            self.now = self._read()
        except (OSError, GraderError) as error:
            self._cannot_keep(error)

    def update(self, change: Callable[[Progress], object]) -> None:
        """Takes effect at once, and reaches the disk with `save`."""
        before = self.now.model_copy(deep=True)
        change(self.now)
        if self.now != before:
            self._unsaved.append(change)

    def save(self) -> None:
        """Replays the changes on the file as it is now, so that another app's are kept."""
        if not self._unsaved:
            return
        try:
            with locked(self._workspace):
                merged = self._read()
                for change in self._unsaved:
                    change(merged)
                write_atomically(self._path, merged.model_dump_json(indent=1) + "\n")
        except (OSError, GraderError) as error:
            self._cannot_keep(error)
        else:
            self._unsaved.clear()

    def _read(self) -> Progress:
        if not self._path.exists():
            return self.now.model_copy(deep=True)
        try:
            match data := json.loads(self._path.read_text(encoding="utf-8-sig")):
                case {"format": int(version)} if version > PROGRESS_FORMAT:
                    raise GraderError(f"{self._path.name} is from a newer grader: upgrade grader")
            return Progress.model_validate(data)
        except (ValueError, RecursionError):
            kept = set_aside(self._workspace, self._path)
            self._warn(
                f"The progress file was damaged, and is set aside as {kept}. "
                "Your code and answers are untouched, and your marks are worked out again."
            )
            return self.now.model_copy(deep=True)

    def _cannot_keep(self, error: Exception) -> None:
        if not self._warned:
            self._warned = True
            self._warn(f"Your place and open hints can't be saved: {error}.")
