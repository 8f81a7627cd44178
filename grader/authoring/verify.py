"""`grader course verify`: proves that a course marks as its author means it to."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial

from grader.authoring.guessing import guessable
from grader.authoring.proofs import Findings, prove_mistakes, prove_solution, try_mutants
from grader.authoring.recutting import drifted_stubs
from grader.course import Course, Exercise, Quiz
from grader.errors import CourseError, GraderError
from grader.marking.capacity import default_jobs
from grader.marking.marker import Marker, Rubric
from grader.marking.sandboxes import start_sandbox
from grader.marking.workers import run_tasks
from grader.quiz.drills import load_drills
from grader.sandbox.launch import Confinement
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
    rubric = Rubric(course, only)
    exercises = [item.id for item in rubric.items if isinstance(item, Exercise)]
    _read_everything(course, exercises)
    many = range(seeds * SOLUTION_SEEDS_FACTOR)
    proofs: list[tuple[Proof, range]] = [(prove_solution, many), (prove_mistakes, range(seeds))]
    proofs += [(try_mutants, many)] * mutate
    tasks: list[Task] = [(proof, name, some) for name in exercises for proof, some in proofs]
    gathered: dict[str, list[Findings]] = {name: [] for name in exercises}
    for position, findings in _run(tasks, rubric):
        gathered[tasks[position][1]].append(findings)
        while exercises and len(gathered[exercises[0]]) == len(proofs):
            name = exercises.pop(0)
            yield _exercise_verdict(course, name, gathered[name], seeds)
    yield from (_quiz_verdict(course, item) for item in rubric.items if isinstance(item, Quiz))


def _read_everything(course: Course, exercises: Sequence[str]) -> None:
    for name in exercises:
        if not course.names[name]:
            raise CourseError(
                f"{course.solution_path(name)} leaves no function or class in the stub: "
                "keep each `def` line outside the solution marks"
            )
        course.lesson(name).examples()
        for mistake in course.mistakes(name):
            course.mistaken_source(name, mistake)
    for path in sorted(course.suites.glob("test_*.py")):
        if (name := path.stem.removeprefix("test_")) not in course.exercises:
            raise CourseError(
                f'{path} is never run: add an [[exercise]] with id = "{name}" to course.toml'
            )
    load_drills(course)


def _run(tasks: list[Task], rubric: Rubric) -> Iterator[tuple[int, Findings]]:
    @contextmanager
    def setup() -> Iterator[Callable[[Task], Findings]]:
        with Marker(rubric, start_sandbox(rubric.course, Confinement.IF_POSSIBLE)) as marker:
            yield partial(_perform, marker)

    def lost(task: Task) -> Findings:
        raise GraderError(f"a worker died every time that it tried {task[1]}")

    if hasattr(os, "fork"):
        yield from run_tasks(tasks, setup, default_jobs(rubric.course.limits.memory_mib), lost)
    else:
        with setup() as perform:
            yield from enumerate(map(perform, tasks))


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
