"""Starts a course's sandbox. Light to import, so that it can be done before all else."""

from collections.abc import Iterator
from contextlib import contextmanager

from grader.course import Course
from grader.course.course import MANIFEST
from grader.errors import CourseError, GraderError, UsageError
from grader.sandbox.limits import CannotConfine, Interference, MissingPackage
from grader.sandbox.parent.launch import Launcher, start_launcher
from grader.sandbox.settings import Confinement, Settings

TRIES = 3
"""For work that is lost through no fault of the code in it."""


def start_sandbox(course: Course, confinement: Confinement) -> Launcher:
    hidden = (str(course.root),)
    with sandbox_errors(course):
        return start_launcher(
            Settings(
                tuple(course.manifest.packages),
                course.limits,
                confinement,
                hidden,
                service="rehearsed",
            )
        )


@contextmanager
def sandbox_errors(course: Course) -> Iterator[None]:
    try:
        yield
    except MissingPackage as error:
        raise CourseError(f"{course.root / MANIFEST}: packages: {error}: install it") from None
    except CannotConfine as error:
        raise UsageError(
            f"Submitted code can't be confined on this machine: {error}.\n"
            "To check your own work, use `grader check`. To mark other people's, use a Linux host, "
            "container or CI job (kernel 5.13 or newer, with Landlock and libseccomp), "
            "or pass --unconfined if you trust the code."
        ) from None
    except Interference as error:
        raise GraderError(str(error)) from None
