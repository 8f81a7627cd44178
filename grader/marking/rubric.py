"""All that a selection of a course is marked against: its suites, references and keys."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from types import ModuleType

from grader.course import Course, Exercise, Quiz
from grader.errors import CourseError
from grader.marking.attempts import ONE_AT_A_TIME, in_folder
from grader.marking.checks import Suite
from grader.remote.errors import summary
from grader.results import total_marks
from grader.sandbox.loader import Loader
from grader.sandbox.pytest_driver import Driver
from grader.sandbox.tracebacks import describe_error
from grader.suite import plugin


class Rubric:
    """A suite is read when it is first needed, since a course may have hundreds."""

    def __init__(self, course: Course, only: Sequence[str] = ()) -> None:
        self.course = course
        self.items = course.select(only)
        self.max_score = total_marks(item.points for item in self.items)
        known = self.items if course.has_solutions else []
        self.exercises = [item.id for item in known if isinstance(item, Exercise)]
        """Those that have a suite: in a kit, none."""
        self.keys = {item.id: course.key(item) for item in known if isinstance(item, Quiz)}
        self._suites: dict[str, Suite] = {}
        self._references: dict[str, ModuleType] = {}

    def read_all(self) -> None:
        """Raises `CourseError` for the first suite that can't be read."""
        for name in self.exercises:
            self.suite(name)

    def suite(self, exercise: str) -> Suite:
        if exercise not in self._suites:
            with ONE_AT_A_TIME, self._among_provided_files():
                self._suites[exercise] = Suite(self.course, exercise, self._driver, self.reference)
        return self._suites[exercise]

    def reference(self, exercise: str) -> ModuleType:
        """The reference solution, as a module in this process."""
        if exercise not in self._references:
            with ONE_AT_A_TIME, self._among_provided_files():
                self._references[exercise] = _load_reference(self.course, exercise)
        return self._references[exercise]

    @cached_property
    def _driver(self) -> Driver:
        return Driver(self.course.suites, [plugin])

    @contextmanager
    def _among_provided_files(self) -> Iterator[None]:
        with tempfile.TemporaryDirectory() as folder:
            self.course.provide(Path(folder))
            with in_folder(Path(folder)):
                yield


def _load_reference(course: Course, exercise: str) -> ModuleType:
    modules = course.with_provided(course.solution_modules, exercise)
    loader = Loader(modules, course.manifest.packages, f"_reference_{exercise}")
    try:
        module = loader.load(exercise)
        # A script's top level asks for input or arguments, which only a test can give it.
        is_script = any(isinstance(error, EOFError | SystemExit) for error in loader.skipped)
        if loader.skipped and not is_script:
            raise loader.skipped[0]
    except Exception as error:
        raised = describe_error(error, modules)
        line = f"{raised.frames[-1].file}, line {raised.frames[-1].line}" if raised.frames else ""
        where = course.root / line if line else course.solution_path(exercise)
        raise CourseError(f"{where}: {summary(raised)}: mend the solution") from None
    return module
