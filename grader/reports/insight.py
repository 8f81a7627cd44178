"""What a class's results say as a whole, gathered in one pass."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from grader.results import ItemResult, SubmissionResult

BANDS = 10


class CommonMistake(NamedTuple):
    item: str
    says: str
    makers: list[str]


@dataclass
class ItemInsight:
    """Counts only those who started the item."""

    started: int = 0
    full_marks: int = 0
    points: float = 0.0
    titles: dict[str, str] = field(default_factory=dict)
    passes: Counter[str] = field(default_factory=Counter)
    answers: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    wrong_answers: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    _sheets: list[dict[str, bool]] = field(default_factory=list)
    _totals: list[int] = field(default_factory=list)

    def add(self, item: ItemResult) -> None:
        self.titles = self.titles or {check.id: check.title for check in item.checks}
        if item.status == "not_started":
            return
        self.started += 1
        self.full_marks += item.status == "passed"
        self.points += item.score
        self.passes.update(check.id for check in item.checks if check.passed)
        if item.kind == "quiz":
            self._sheets.append({check.id: check.passed for check in item.checks})
            self._totals.append(sum(check.passed for check in item.checks))
            for check in item.checks:
                if check.answer is not None:
                    self.answers[check.id][check.answer] += 1
                    if not check.passed:
                        self.wrong_answers[check.id][check.answer] += 1

    def chosen(self, question: str, letter: str) -> int:
        answers = self.answers[question].items()
        return sum(count for answer, count in answers if letter in answer.split(", "))

    def discrimination(self, question: str) -> float | None:
        """The correlation of getting it right with the score on the quiz's other questions.

        None where either is the same for everyone.
        """
        right = [sheet[question] for sheet in self._sheets]
        rest = [total - own for total, own in zip(self._totals, right, strict=True)]
        if len(set(right)) < 2 or len(set(rest)) < 2:
            return None
        return statistics.correlation(right, rest)


class Insight:
    def __init__(self) -> None:
        self.statuses: Counter[str] = Counter()
        self.percentages: list[float] = []
        self.items: dict[str, ItemInsight] = defaultdict(ItemInsight)
        self._makers: dict[tuple[str, str], list[str]] = defaultdict(list)

    def add(self, result: SubmissionResult) -> None:
        self.statuses[result.status] += 1
        if result.score is not None and result.max_score:
            self.percentages.append(100 * result.score / result.max_score)
        for item in result.items:
            self.items[item.id].add(item)
            for says in dict.fromkeys(check.mistake for check in item.checks if check.mistake):
                self._makers[item.id, says].append(result.id)

    @property
    def mean(self) -> float:
        return statistics.fmean(self.percentages)

    @property
    def median(self) -> float:
        return statistics.median(self.percentages)

    def distribution(self) -> list[int]:
        """How many scores lie in each tenth of the range. 100% is in the last."""
        bands = Counter(min(int(p * BANDS / 100 + 1e-9), BANDS - 1) for p in self.percentages)
        return [bands[band] for band in range(BANDS)]

    def hardest(self, items: Iterable[str]) -> list[str]:
        """Of those that anyone started, the one with the lowest share of full marks first."""
        started = [name for name in items if self.items[name].started]
        return sorted(started, key=lambda n: self.items[n].full_marks / self.items[n].started)

    def mistakes(self) -> list[CommonMistake]:
        """The most common first."""
        found = [CommonMistake(*key, makers) for key, makers in self._makers.items()]
        return sorted(found, key=lambda mistake: -len(mistake.makers))
