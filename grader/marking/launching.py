"""Starts a course's sandbox. Light to import, so that it can be done before all else."""

from collections.abc import Iterator
from contextlib import contextmanager

from grader.course import Course
from grader.course.course import MANIFEST
from grader.errors import CourseError, GraderError, UsageError
from grader.sandbox.limits import CannotConfine, Interference, MissingPackage
from grader.sandbox.parent.launch import HOW_TO_GO_ON, Launcher, start_launcher
from grader.sandbox.settings import Confinement, Settings

TRIES = 3
"""For work that is lost through no fault of the code in it."""


def start_sandbox(course: Course, confinement: Confinement) -> Launcher:
    packages = tuple(course.manifest.packages)
    inside = course.has_solutions and any(each.inside for each in course.exercises.values())
    settings = Settings(
        (*packages, *["pytest"] * inside),
        course.limits,
        confinement,
        (str(course.root),),
        options={"packages": packages, "inside": inside},
    )
    with sandbox_errors(course):
        return start_launcher(settings)


@contextmanager
def sandbox_errors(course: Course | None = None) -> Iterator[None]:
    try:
        yield
    except MissingPackage as error:
        where = f"{course.root / MANIFEST}: packages: " if course else ""
        raise CourseError(f"{where}{error}: install it") from None
    except CannotConfine as error:
        raise UsageError(
            f"Submitted code can't be confined on this machine: {error}.\n{HOW_TO_GO_ON}"
        ) from None
    except Interference as error:
        raise GraderError(str(error)) from None
