"""`grader course verify`: proves that a course marks as its author means it to."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from grader.authoring.proofs import Findings, prove_mistakes, prove_solution, try_mutants
from grader.authoring.stubs import drifted_stubs
from grader.course import Course, Question, Quiz
from grader.course.answers import Answer
from grader.course.keys import Key
from grader.course.reading import read_text
from grader.course.stubs import mark_in, public_names
from grader.errors import CourseError, GraderError
from grader.marking.checks import Suite
from grader.marking.marker import Marker
from grader.marking.runs import open_marker, share_out
from grader.quiz.drills import load_drills
from grader.quiz.issuing import prove_questions
from grader.quiz.own_numbers import SETS
from grader.quiz.practice import load_practice
from grader.sandbox.settings import Confinement
from grader.text import counted, marks

SOLUTION_SEEDS_FACTOR = 10
"""A solution is one run where the known mistakes are dozens, so it gets more seeds."""

Strategy = Callable[[Question], list[Answer]]
"""The answers among which a guesser picks at random."""
Proof = Callable[[Marker, str, Sequence[int]], Findings]
Task = tuple[Proof, str, Sequence[int]]


@dataclass
class Verdict:
    """On one exercise or quiz."""

    id: str
    shown: list[str] = field(default_factory=list)
    """What was proved, if there are no problems."""
    problems: list[str] = field(default_factory=list)
    survivors: list[str] = field(default_factory=list)


def verify(
    course: Course, only: Sequence[str], seeds: int, mutate: bool | None
) -> Iterator[Verdict]:
    """A verdict on each item, as it is reached. A file that can't be read is a `CourseError`.

    With `mutate` None, mutants are tried but for ordinary tests of a solution without marks.
    """
    with open_marker(course, only, Confinement.IF_POSSIBLE) as marker:
        yield from _exercise_verdicts(marker, seeds, mutate)
    items = marker.rubric.items
    yield from (_quiz_verdict(course, item) for item in items if isinstance(item, Quiz))


def _exercise_verdicts(marker: Marker, seeds: int, mutate: bool | None) -> Iterator[Verdict]:
    course = marker.course
    exercises = list(marker.rubric.exercises)
    _read_everything(marker, exercises)
    many = range(seeds * SOLUTION_SEEDS_FACTOR)
    tasks: list[Task] = []
    for name in exercises:
        tasks += [(prove_solution, name, many), (prove_mistakes, name, range(seeds))]
        is_marked = any(map(mark_in, course.solution(name).split("\n")))
        if mutate or (mutate is None and (is_marked or not marker.rubric.suite(name).is_ordinary)):
            tasks.append((try_mutants, name, many))
    awaited = Counter(name for _, name, _ in tasks)
    gathered: dict[str, list[Findings]] = {name: [] for name in exercises}
    for position, findings in share_out(marker, _perform, tasks, len(tasks), _lost):
        gathered[tasks[position][1]].append(findings)
        while exercises and len(gathered[exercises[0]]) == awaited[exercises[0]]:
            name = exercises.pop(0)
            yield _exercise_verdict(course, name, gathered[name])


def _needs_no_names(suite: Suite) -> bool:
    """A script, or variables. A function that the suite asks for should be in the stub."""
    defined = public_names(suite.course.solution(suite.exercise.id), suite.path)
    return suite.is_ordinary or suite.words.isdisjoint(defined)


def _read_everything(marker: Marker, exercises: Sequence[str]) -> None:
    course = marker.course
    for name in exercises:
        if not (course.names[name] or _needs_no_names(marker.rubric.suite(name))):
            raise CourseError(
                f"{course.solution_path(name)} leaves no function or class in the stub: "
                "keep each `def` line outside the solution marks"
            )
        if course.names[name] and not marker.rubric.suite(name).is_ordinary:
            marker.rubric.reference(name)
        course.lesson(name).examples()
        for mistake in course.mistakes(name):
            course.mistaken_source(name, mistake)
    for path in sorted(course.suites.glob("test_*.py")):
        name = path.stem.removeprefix("test_")
        if name not in course.exercises and "def test" in read_text(path):
            raise CourseError(
                f'{path} is never run: add an [[exercise]] with id = "{name}" to course.toml'
            )
    load_drills(course)
    load_practice(course)


def _lost(task: Task) -> Findings:
    raise GraderError(f"a worker died every time that it tried {task[1]}")


def _perform(marker: Marker, task: Task) -> Findings:
    proof, exercise, seeds = task
    try:
        return proof(marker, exercise, seeds)
    except CourseError as error:
        return Findings([str(error)])


def _exercise_verdict(course: Course, name: str, found: list[Findings]) -> Verdict:
    problems = dict.fromkeys(problem for findings in found for problem in findings.problems)
    seeds = max(findings.seeds for findings in found)
    shown = ["the solution passes" + (f" on {seeds} seeds" if seeds > 1 else "")]
    if mistakes := course.mistakes(name):
        shown.append(f"{counted(len(mistakes), 'mistake')} named")
    if made := sum(findings.mutants for findings in found):
        shown.append(f"{counted(made, 'mutant')} tried")
    survivors = [survivor for findings in found for survivor in findings.survivors]
    return Verdict(name, shown, [*drifted_stubs(course, [name]), *problems], survivors)


def _quiz_verdict(course: Course, quiz: Quiz) -> Verdict:
    course.explanations(quiz)
    problems = [
        f"{course.root / 'quizzes' / quiz.id}.toml: {way}: reword or reorder the options"
        for way in _guessable(quiz, course.key(quiz))
    ]
    problems += prove_questions(course, quiz)
    shown = [f"the key fits {counted(len(quiz.questions), 'question')}, and guessing by form fails"]
    if own := [question for question in quiz.questions if question.values]:
        shown.insert(0, f"{counted(len(own), 'formula')} proved on all {SETS:,} sets of numbers")
    return Verdict(quiz.id, shown, problems)


def _guessable(quiz: Quiz, key: Key) -> Iterator[str]:
    """Each way of guessing that gets more than half right, and more than chance makes likely."""
    questions = [question for question in quiz.questions if question.options]
    # Of three true-or-false questions, two must share a letter.
    unavoidable = math.ceil(sum(1 / len(question.options) for question in questions))
    letters = max((question.letters for question in questions), key=len, default=[])
    strategies: dict[str, Strategy] = {
        "the longest option": partial(_by_length, max),
        "the shortest option": partial(_by_length, min),
        "every option": lambda question: [question.letters],
        **{f"option {letter}": partial(_by_letter, letter) for letter in letters},
    }
    for name, strategy in strategies.items():
        right = sum(_chance(strategy(question), key[question.id]) for question in questions)
        if right > max(len(quiz.questions) / 2, unavoidable):
            yield f"always picking {name} gets {marks(right)} of {len(quiz.questions)} right"


def _by_letter(letter: str, question: Question) -> list[Answer]:
    return [letter]


def _by_length(extreme: Callable[[list[int]], int], question: Question) -> list[Answer]:
    lengths = [len(option) for option in question.options]
    return [
        letter for letter, n in zip(question.letters, lengths, strict=True) if n == extreme(lengths)
    ]


def _chance(picks: list[Answer], key: object) -> float:
    return sum(key in (pick, [pick]) for pick in picks) / len(picks)
