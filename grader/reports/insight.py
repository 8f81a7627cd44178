"""What a class's results say as a whole, gathered in one pass."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from grader.reports.notes import is_unread
from grader.reports.terminal import percent
from grader.results import CheckResult, ItemResult, SubmissionResult

BANDS = 10


class FailureExample(NamedTuple):
    learner: str
    check: CheckResult


class HardCheck(NamedTuple):
    item: str
    title: str
    failures: int
    started: int
    example: FailureExample


class CommonMistake(NamedTuple):
    item: str
    says: str
    makers: list[str]
    example: FailureExample


@dataclass
class ItemInsight:
    """Counts only those who started the item."""

    started: int = 0
    full_marks: int = 0
    points: float = 0.0
    apart: bool = True
    titles: dict[str, str] = field(default_factory=dict)
    passes: Counter[str] = field(default_factory=Counter)
    failures: Counter[str] = field(default_factory=Counter)
    """Without those whose fault lies in another exercise."""
    examples: dict[str, FailureExample] = field(default_factory=dict)
    unread: Counter[str] = field(default_factory=Counter)
    answers: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    wrong_answers: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    _sheets: list[dict[str, bool]] = field(default_factory=list)
    _totals: list[int] = field(default_factory=list)

    def add(self, item: ItemResult, learner: str = "") -> None:
        self.titles = self.titles or {check.id: check.title for check in item.checks}
        self.apart = self.apart and item.apart
        if item.status == "not_started":
            return
        self.started += 1
        self.full_marks += item.status == "passed"
        self.points += item.score
        self.passes.update(check.id for check in item.checks if check.passed)
        for check in filter(_is_own_fault, item.checks):
            self.failures[check.id] += 1
            self.examples.setdefault(check.id, FailureExample(learner, check))
        if item.kind == "quiz":
            self.unread.update(check.id for check in item.checks if is_unread(check))
            self._sheets.append({check.id: check.passed for check in item.checks})
            self._totals.append(sum(check.passed for check in item.checks))
            for check in item.checks:
                if check.answer is not None:
                    self.answers[check.id][check.answer] += 1
                    if not check.passed:
                        self.wrong_answers[check.id][check.answer] += 1

    def ranked(self) -> list[str]:
        """The checks or questions, the one that fewest passed first."""
        return sorted(self.titles, key=self.passes.__getitem__)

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
        self._mistakes: dict[tuple[str, str], CommonMistake] = {}

    def add(self, result: SubmissionResult) -> None:
        self.statuses[result.status] += 1
        if result.score is not None and result.max_score:
            self.percentages.append(100 * result.score / result.max_score)
        for item in result.items:
            self.items[item.id].add(item, result.id)
        for (name, says), check in _bugs(result).items():
            mistake = CommonMistake(name, says, [], FailureExample(result.id, check))
            self._mistakes.setdefault((name, says), mistake).makers.append(result.id)

    @property
    def mean(self) -> float:
        return percent(statistics.fmean(self.percentages), 100)

    @property
    def median(self) -> float:
        return percent(statistics.median(self.percentages), 100)

    def distribution(self) -> list[int]:
        """How many scores lie in each tenth of the range. 100% is in the last."""
        bands = Counter(min(int(p * BANDS / 100 + 1e-9), BANDS - 1) for p in self.percentages)
        return [bands[band] for band in range(BANDS)]

    def hardest_checks(self, exercises: Iterable[str]) -> list[HardCheck]:
        """The most often failed first. One of each exercise, since one bug fails several."""
        found = [
            HardCheck(
                name, item.titles.get(check, check), count, item.started, item.examples[check]
            )
            for name, item in ((name, self.items[name]) for name in exercises)
            for check, count in item.failures.most_common(1)
        ]
        return sorted(found, key=lambda hard: (-hard.failures / hard.started, -hard.failures))

    def mistakes(self) -> list[CommonMistake]:
        """The most common first."""
        return sorted(self._mistakes.values(), key=lambda mistake: -len(mistake.makers))


def _is_own_fault(check: CheckResult) -> bool:
    return not check.passed and not check.blames


def _bugs(result: SubmissionResult) -> dict[tuple[str, str], CheckResult]:
    """Each named mistake once, however many checks and exercises its line makes fail."""
    bugs: dict[tuple[str, str], CheckResult] = {}
    places = set()
    for item in result.items:
        for check in filter(_is_own_fault, item.checks):
            if check.mistake and (check.file, check.line) not in places:
                bugs.setdefault((item.id, check.mistake), check)
                if check.file and check.line:
                    places.add((check.file, check.line))
    return bugs
