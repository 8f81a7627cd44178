"""Unmarked cards: those in quizzes/practice/<name>.toml, and the ones that are due for review."""

from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Literal

from pydantic import Field

from grader.course import Course, Question
from grader.course.answers import Answer, read_answer
from grader.course.models import Id, Model, Text
from grader.course.reading import read_model
from grader.errors import CourseError
from grader.quiz.attempt import Attempt, Feedback, judge
from grader.quiz.drills import Drill, Problem, check_lesson, read_drills
from grader.quiz.schedule import Rating, Schedule, today
from grader.text import counted, listed

PRACTICE = Path("quizzes", "practice")
NEW_CARDS_A_DAY = 5


class PracticeQuestion(Question):
    answer: str | list[str] | float
    explain: dict[str, str] = Field({})


class Recall(Model):
    id: Id
    front: Text
    back: Text
    lesson: str | None = None


class PracticeFile(Model):
    format: Literal[1]
    question: list[PracticeQuestion] = Field([])
    card: list[Recall] = Field([])


@dataclass(frozen=True)
class QuestionCard:
    id: str
    lesson: str | None
    question: Question
    key: Answer
    texts: Mapping[str, str]

    def feedback(self, answer: Answer | None) -> Feedback:
        """`answer` is None if the learner gave up."""
        return judge(self.question, [] if answer is None else answer, self.key, self.texts)


@dataclass(frozen=True)
class DrillCard:
    id: str
    lesson: str | None
    drill: Drill
    variant: int

    def draw(self, rng: Random) -> Problem:
        return self.drill.fill(self.variant, rng)


@dataclass(frozen=True)
class RecallCard:
    """The learner thinks of an answer, sees the model one, and rates themselves."""

    id: str
    lesson: str | None
    front: str
    back: str


Card = QuestionCard | DrillCard | RecallCard


class Round:
    """Goes through cards. One that is missed comes again at the end, until it is right."""

    def __init__(self, cards: Iterable[Card], schedule: Schedule) -> None:
        self._queue, self._schedule = deque(cards), schedule
        self._first_tries: dict[str, bool] = {}

    @property
    def left(self) -> int:
        return len(self._queue)

    @property
    def current(self) -> Card:
        return self._queue[0]

    def rate(self, rating: Rating) -> None:
        card = self._queue.popleft()
        if card.id not in self._first_tries:  # a second try, seconds later, says little of memory
            self._first_tries[card.id] = rating != "again"
            self._schedule.rate(card.id, rating)
        if rating == "again":
            self._queue.append(card)

    def skip(self) -> None:
        self._queue.popleft()

    def summary(self) -> str:
        tries, said = self._first_tries, []
        if tries:
            said.append(f"{sum(tries.values())} of {len(tries)} right at the first try.")
        ahead = Counter((memory.due - today()).days for memory in self._schedule.memories.values())
        if days := min((days for days in ahead if days > 0), default=0):
            when = "tomorrow" if days == 1 else f"in {days} days"
            said.append(f"The next review is {when}, with {counted(ahead[days], 'card')}.")
        return " ".join(said)


def practice_paths(course: Course) -> list[Path]:
    return sorted((course.root / PRACTICE).glob("[!.]*.toml"))


def load_practice(course: Course) -> list[Card]:
    """In the order of their lessons."""
    cards = [card for path in practice_paths(course) for card in _read_cards(path, course)]
    lessons = [*course.exercises, None]
    return sorted(cards, key=lambda card: lessons.index(card.lesson))


def practice_cards(course: Course, schedule: Schedule) -> list[Card]:
    """All of them, with those not yet seen first, so that a second visit carries on."""
    return sorted(load_practice(course), key=lambda card: card.id in schedule.memories)


def due_cards(
    course: Course, attempts: Iterable[Attempt], passed: Collection[str], schedule: Schedule
) -> list[Card]:
    """What is due today, and then a few new cards on the exercises that have been `passed`."""
    missed: list[Card] = []
    new: list[Card] = []
    for attempt in attempts:
        missed += (_quiz_card(attempt, question) for question in attempt.missed)
        new += _interview_cards(attempt)
    practice, memories, day = load_practice(course), schedule.memories, today()
    drills = [
        DrillCard(drill.card_id(index), drill.lesson, drill, index)
        for drill in read_drills(course)
        for index in range(len(drill.variants))
    ]
    seen = [card for card in (*missed, *drills, *new, *practice) if card.id in memories]
    due = [card for card in seen if memories[card.id].due <= day]
    due.sort(key=lambda card: memories[card.id].due)
    due += (card for card in missed if card.id not in memories)
    begun = sum(
        memories[card.id].first_seen == day for card in (*new, *practice) if card.id in memories
    )
    new += (card for card in practice if card.lesson is None or card.lesson in passed)
    unseen = [card for card in new if card.id not in memories]
    return due + unseen[: max(0, NEW_CARDS_A_DAY - begun)]


def _quiz_card(attempt: Attempt, question: Question) -> QuestionCard:
    assert attempt.key is not None
    key, texts = attempt.key[question.id], attempt.explanations.get(question.id, {})
    return QuestionCard(attempt.card_id(question), question.lesson, question, key, texts)


def _interview_cards(attempt: Attempt) -> Iterator[RecallCard]:
    """Only once a question is answered, since the back of its card gives the answer away."""
    for question in attempt.interview:
        if attempt.verdict(question) is not None:
            model = _quiz_card(attempt, question).feedback(None)
            back = f"{model.correction}\n\n{model.reason}".strip()
            name = f"recall/{attempt.quiz.id}/{question.id}"
            yield RecallCard(name, question.lesson, question.text, back)


def _read_cards(path: Path, course: Course) -> Iterator[Card]:
    file, seen = read_model(path, PracticeFile), set()
    entries: list[PracticeQuestion | Recall] = [*file.question, *file.card]
    for entry in entries:
        name, where = f"practice/{path.stem}/{entry.id}", f"{path}: {entry.id}"
        if name in seen:
            raise CourseError(f"{where}: this id is used twice: give each its own")
        seen.add(name)
        check_lesson(course, entry.lesson, where)
        if isinstance(entry, Recall):
            yield RecallCard(name, entry.lesson, entry.front.strip(), entry.back.strip())
            continue
        if entry.values:
            raise CourseError(f"{where}: values: to practise with fresh numbers, write a drill")
        if entry.explain.keys() - (fields := [*entry.letters, "why"]):
            raise CourseError(f"{where}: explain: its fields are {listed(fields, 10)}")
        try:
            key = read_answer(entry, entry.answer)
        except ValueError as error:
            raise CourseError(f"{where}: answer: {error}") from None
        yield QuestionCard(name, entry.lesson, entry, key, entry.explain)
