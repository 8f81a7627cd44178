"""When each card of the daily review is next due, by the FSRS spaced-repetition algorithm."""

from collections.abc import Mapping
from datetime import UTC, date, datetime
from typing import Annotated, Literal, Protocol

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

Rating = Literal["again", "hard", "good", "easy"]
RATINGS: dict[Rating, str] = {"again": "forgot", "hard": "hard", "good": "good", "easy": "easy"}
"""What each is called on screen."""


class Memory(BaseModel):
    """FSRS's state for one card."""

    model_config = ConfigDict(defer_build=True)

    stability: Annotated[float, Field(gt=0, le=1e9)]
    difficulty: Annotated[float, Field(ge=1, le=10)]
    reviewed: AwareDatetime
    due: date
    """In local time, so that a card is due from the start of the learner's day."""
    first_seen: date
    recalled: bool
    """Whether the last answer was right."""


class Schedule(Protocol):
    @property
    def memories(self) -> Mapping[str, Memory]: ...

    def rate(self, card: str, rating: Rating) -> None: ...


def now() -> datetime:
    return datetime.now(UTC)


def today() -> date:
    return now().astimezone().date()


def rating_for(right: bool) -> Rating:
    return "good" if right else "again"


def rated(memory: Memory | None, rating: Rating) -> Memory:
    import fsrs  # not needed for the app's first frame

    card, moment = fsrs.Card(card_id=0), now()
    if memory:
        card.state, card.step = fsrs.State.Review, None
        card.stability, card.difficulty = memory.stability, memory.difficulty
        card.last_review = min(memory.reviewed, moment)  # the clock may have been put back
    # Without learning steps, which are minutes long, every interval is a whole number of days.
    scheduler = fsrs.Scheduler(learning_steps=(), relearning_steps=(), enable_fuzzing=False)
    card, _ = scheduler.review_card(card, fsrs.Rating[rating.title()], moment)
    assert card.stability is not None and card.difficulty is not None
    return Memory(
        stability=card.stability,
        difficulty=card.difficulty,
        reviewed=moment,
        due=card.due.astimezone().date(),
        first_seen=memory.first_seen if memory else today(),
        recalled=rating != "again",
    )
