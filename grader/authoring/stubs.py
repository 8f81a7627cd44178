"""Keeps the stubs in `exercises/` equal to what the solutions' marks leave."""

import difflib
from collections.abc import Iterable
from pathlib import Path

from grader.course import Course
from grader.course.reading import read_text
from grader.files import write_atomically


def cut_missing_stubs(course: Course) -> list[Path]:
    missing = [name for name in course.exercises if not course.stub_path(name).exists()]
    for name in missing:
        recut(course, name)
    return [course.stub_path(name) for name in missing]


def recut(course: Course, exercise: str) -> None:
    write_atomically(course.stub_path(exercise), course.stub(exercise))


def drift(course: Course, exercise: str) -> str:
    """What recutting would change, as a diff."""
    path = course.stub_path(exercise)
    now, cut = read_text(path).splitlines(), course.stub(exercise).splitlines()
    return "\n".join(difflib.unified_diff(now, cut, path.name, "recut", lineterm="", n=1))


def drifted_stubs(course: Course, exercises: Iterable[str]) -> list[str]:
    return [
        f"{course.stub_path(name)} is not what its solution leaves: "
        "see and mend that with `grader course verify --recut`"
        for name in exercises
        if course.stub_path(name).exists() and drift(course, name)
    ]
