"""`grader course verify`: proves that a course marks as its author means it to."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from grader.authoring.guessing import guessable
from grader.authoring.proofs import Findings, prove_mistakes, prove_solution, try_mutants
from grader.authoring.recutting import drifted_stubs
from grader.course import Course, Quiz
from grader.course.reading import read_text
from grader.course.stubs import public_names
from grader.errors import CourseError, GraderError
from grader.marking.checks import Suite
from grader.marking.marker import Marker
from grader.marking.runs import open_marker, share_out
from grader.quiz.drills import load_drills
from grader.quiz.practice import load_practice
from grader.sandbox.settings import Confinement
from grader.text import counted

SOLUTION_SEEDS_FACTOR = 10
"""A solution is one run where the known mistakes are dozens, so it gets more seeds."""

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


def verify(course: Course, only: Sequence[str], seeds: int, mutate: bool) -> Iterator[Verdict]:
    """A verdict on each item, as it is reached. A file that can't be read is a `CourseError`."""
    with open_marker(course, only, Confinement.IF_POSSIBLE) as marker:
        yield from _exercise_verdicts(marker, seeds, mutate)
    items = marker.rubric.items
    yield from (_quiz_verdict(course, item) for item in items if isinstance(item, Quiz))


def _exercise_verdicts(marker: Marker, seeds: int, mutate: bool) -> Iterator[Verdict]:
    course = marker.course
    exercises = list(marker.rubric.exercises)
    _read_everything(marker, exercises)
    many = range(seeds * SOLUTION_SEEDS_FACTOR)
    proofs: list[tuple[Proof, range]] = [(prove_solution, many), (prove_mistakes, range(seeds))]
    if mutate:
        proofs.append((try_mutants, many))
    tasks: list[Task] = [(proof, name, some) for name in exercises for proof, some in proofs]
    gathered: dict[str, list[Findings]] = {name: [] for name in exercises}
    for position, findings in share_out(marker, _perform, tasks, len(tasks), _lost):
        gathered[tasks[position][1]].append(findings)
        while exercises and len(gathered[exercises[0]]) == len(proofs):
            name = exercises.pop(0)
            yield _exercise_verdict(course, name, gathered[name], seeds)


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
        if course.names[name]:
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


def _exercise_verdict(course: Course, name: str, found: list[Findings], seeds: int) -> Verdict:
    problems = dict.fromkeys(problem for findings in found for problem in findings.problems)
    shown = [f"the solution passes on {seeds * SOLUTION_SEEDS_FACTOR} seeds"]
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
        for way in guessable(quiz, course.key(quiz))
    ]
    shown = f"the key fits {counted(len(quiz.questions), 'question')}, and guessing by form fails"
    return Verdict(quiz.id, [shown], problems)
