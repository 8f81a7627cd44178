"""progress.json: what the app remembers between runs. It holds no code and no marked answer."""

import json
from collections.abc import Callable
from contextlib import suppress
from random import Random
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from grader.errors import GraderError
from grader.files import write_atomically
from grader.quiz.attempt import Attempt
from grader.quiz.practice import Card, due_cards
from grader.quiz.schedule import Memory, Rating, rated
from grader.results import ItemResult
from grader.workspace.answers import AnswerSheet, DamagedAnswers
from grader.workspace.backups import locked, set_aside
from grader.workspace.workspace import Workspace

PROGRESS_FORMAT = 1
Count = Annotated[int, Field(ge=0)]
Points = Annotated[float, Field(ge=0, le=1e9)]


class Standing(BaseModel):
    """The status and score of an item's last result."""

    model_config = ConfigDict(defer_build=True)

    status: Literal["passed", "failed", "not_started"]
    score: Points


class LearnerProgress(BaseModel):
    model_config = ConfigDict(defer_build=True)

    format: Literal[1]
    place: str = ""
    """What the learner last opened."""
    theme: str = ""
    standings: dict[str, Standing] = {}
    hints: dict[str, Count] = {}
    """How many are open, by exercise."""
    best_streak: Count = 0
    cards: dict[str, Memory] = {}
    """The daily review's schedule, by card."""


class ProgressFile:
    """Never raises: trouble is passed to `warn`, once, and progress then lives in memory."""

    def __init__(self, workspace: Workspace, warn: Callable[[str], None]) -> None:
        self._workspace = workspace
        self._path = workspace.state / "progress.json"
        self._warn = warn
        self._warned = False
        self._unsaved: list[Callable[[LearnerProgress], object]] = []
        self.now = LearnerProgress(format=1)
        try:
            self.now = self._read()
        except (OSError, GraderError) as error:
            self._cannot_keep(error)

    @property
    def memories(self) -> dict[str, Memory]:
        return self.now.cards

    def update(self, change: Callable[[LearnerProgress], object]) -> None:
        """Takes effect at once, and reaches the disk with `save`."""
        change(self.now)
        self._unsaved.append(change)

    def note(self, result: ItemResult) -> None:
        standing = Standing(status=result.status, score=result.score)
        if self.now.standings.get(result.id) != standing:
            self.update(lambda progress: progress.standings.update({result.id: standing}))

    def rate(self, card: str, rating: Rating) -> None:
        memory = rated(self.memories.get(card), rating)
        self.update(lambda progress: progress.cards.update({card: memory}))
        self.save()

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

    def _read(self) -> LearnerProgress:
        if not self._path.exists():
            return self.now.model_copy(deep=True)
        try:
            match data := json.loads(self._path.read_text(encoding="utf-8-sig")):
                case {"format": int(version)} if version > PROGRESS_FORMAT:
                    raise GraderError(f"{self._path.name} is from a newer grader: upgrade grader")
            return LearnerProgress.model_validate(data)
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
            cause = error.strerror if isinstance(error, OSError) else error
            self._warn(f"Your place, hints and review schedule can't be saved: {cause}.")


def cards_due(workspace: Workspace, progress: ProgressFile) -> list[Card]:
    """Today's review."""
    course, sheet, attempts = workspace.course, AnswerSheet(workspace), []
    for quiz in course.quizzes.values():
        with suppress(DamagedAnswers, OSError):  # explained when the quiz is opened
            attempts.append(Attempt(course, quiz, sheet, progress, Random(), asks=False))
    passed = [name for name, last in progress.now.standings.items() if last.status == "passed"]
    return due_cards(course, attempts, passed, progress)
