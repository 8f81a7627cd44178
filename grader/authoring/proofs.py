"""The parts of `verify` that run code. Each is one task for a worker."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from grader.authoring.mutants import mutants
from grader.marking.checks import Suite
from grader.marking.marker import Marker
from grader.marking.proofs import earning_stubs
from grader.results import ItemResult
from grader.sandbox.source import within_reach
from grader.submissions import Submission
from grader.text import marks

SOLUTION_SEEDS = range(30)
_ENDLESS = re.compile("Your code was still|is an endless loop")
_CHANCE = re.compile(
    r"random|\brng\b|\brand(n|int|perm)?\b|\.sample\(|\brvs\b|secrets|uuid|hypothesis|torch|sklearn"
)


class Findings(NamedTuple):
    problems: list[str]
    seeds: int = 0
    """On how many the solution passed."""
    mutants: int = 0
    survivors: Sequence[str] = ()


def seeds_that_matter(suite: Suite, seeds: Sequence[int]) -> Sequence[int]:
    """One is as good as many where neither the tests nor the solution draw anything."""
    course = suite.course
    modules = within_reach(
        course.with_provided(course.solution_modules, suite.exercise.id), suite.exercise.id
    )
    texts = [suite.text, *(chunk.text for chunks in modules.values() for chunk in chunks)]
    return seeds if not suite.is_ordinary or any(map(_CHANCE.search, texts)) else seeds[:1]


def prove_solution(marker: Marker, exercise: str, seeds: Sequence[int]) -> Findings:
    course, suite = marker.course, marker.rubric.suite(exercise)
    seeds = seeds_that_matter(suite, seeds)
    for seed in seeds:
        marker.prove(exercise, seed)
    solution, seed = Submission("solution", course.solution_modules), seeds[-1]
    problems = list(earning_stubs(marker, exercise, seed))
    if not suite.is_ordinary or "grader.suite" in suite.text:  # it may lean on our tolerance
        problems += _constant_zero(marker, exercise, seed)
    if (lesson := course.lesson(exercise)).examples():
        examples = marker.mark_examples(solution, exercise, seed)
        problems += _failures(examples, f"{lesson.path}: the solution fails")
    path, result = course.solution_path(exercise), marker.mark_exercise(solution, exercise, seed)
    problems += _failures(result, f"{path}: when confined, on seed {seed}, it fails")
    if not suite.is_ordinary:  # there, a script's top level is run by tests that give it input
        problems += (f"{path}: when confined: {note}" for note in result.notes)
    return Findings(problems, len(seeds))


def _constant_zero(marker: Marker, exercise: str, seed: int) -> Iterator[str]:
    course = marker.course
    for zero in ("0", "_right(*args, **kwargs) * 0"):
        functions = "".join(
            f"\n{name} = lambda *args, _right={name}, **kwargs: {zero}"
            for name in course.names[exercise]
        )
        if functions and _passes(marker, exercise, course.solution(exercise) + functions, seed):
            yield (
                f"{course.suite_path(exercise)}: code that always gives 0 earns full marks: add a "
                "case with a larger result, or compare tiny values in a smaller unit"
            )
            return


def _passes(marker: Marker, exercise: str, source: str, seed: int) -> bool:
    submission = Submission("trial", marker.course.modules_with(exercise, source))
    return not marker.attempt(submission, exercise, seed, hasty=True).failures


def prove_mistakes(marker: Marker, exercise: str, seeds: Sequence[int]) -> Findings:
    course = marker.course
    known = course.mistakes(exercise)
    sources = [course.mistaken_source(exercise, mistake) for mistake in known]
    wrong = [Submission("mistake", course.modules_with(exercise, source)) for source in sources]
    by_seed = [[marker.mark_exercise(each, exercise, seed) for each in wrong] for seed in seeds]
    problems = []
    for mistake, *results in zip(known, *by_seed, strict=True):
        if fault := _fault(mistake.says, dict(zip(seeds, results, strict=True))):
            problems.append(f"{course.mistakes_path(exercise)}: mistake {mistake.id}: {fault}")
    return Findings(problems)


def try_mutants(marker: Marker, exercise: str, seeds: Sequence[int]) -> Findings:
    course = marker.course
    made = list(mutants(course.solution(exercise)))
    equivalent = course.equivalent_mutants(exercise)
    survivors = [
        f"solutions/{exercise}.py, line {mutant.line}:  {mutant.text}"
        for mutant in made
        if _code(mutant.text) not in map(_code, equivalent)
        and _passes(marker, exercise, mutant.source, seeds[0])
    ]
    return Findings([], mutants=len(made), survivors=survivors)


def _code(line: str) -> str:
    return line.partition("  #")[0].strip()


def _failures(result: ItemResult, lead: str) -> Iterator[str]:
    return (
        f"{lead} {check.title}:\n{check.message}" for check in result.checks if not check.passed
    )


def _fault(says: str, results: dict[int, ItemResult]) -> str | None:
    for seed, result in results.items():
        told = [check.mistake for check in result.checks if check.mistake]
        if result.status == "passed":
            return f"it earns full marks on seed {seed}: add a case that catches it"
        if any(_ENDLESS.search(check.message) for check in result.checks):
            return "it never ends, so it can't be told from anyone's code: remove it"
        if any(name in check.message for check in result.checks for name in _TYPING_ERRORS):
            return f"its replacement is broken: mend it.\n{_first_message(result)}"
        if says not in told:
            other = f'is told "{told[0]}"' if told else "can't be told from another"
            return (
                f"on seed {seed} it is caught, but {other}: "
                "start a check with a case that tells it apart, or remove it"
            )
    if len({result.score for result in results.values()}) > 1:
        scores = ", ".join(f"{marks(r.score)} on seed {seed}" for seed, r in results.items())
        return f"it scores {scores}: give each check cases that always catch it, or never do"
    return None


_TYPING_ERRORS = ("SyntaxError:", "IndentationError:")


def _first_message(result: ItemResult) -> str:
    return next(check.message for check in result.checks if not check.passed)
