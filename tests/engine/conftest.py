import textwrap
from contextlib import ExitStack
from functools import partial

import pytest

from grader.course import load_course
from grader.marking.runs import open_marker
from grader.sandbox.settings import Confinement
from grader.sandbox.source import Chunk
from grader.submissions import Submission
from support import COURSE, copy_course, small_course


@pytest.fixture(scope="module")
def marker():
    with open_marker(COURSE, (), Confinement.REQUIRED) as opened:
        yield opened


@pytest.fixture(scope="module")
def impatient_marker(tmp_path_factory):
    """With limits that make an endless loop a short wait."""
    folder = tmp_path_factory.mktemp("course")
    course = load_course(copy_course(folder, call_cpu_seconds=0.5, call_clock_seconds=1))
    with open_marker(course, (), Confinement.REQUIRED) as opened:
        yield opened


def mark_first_module(marker, seed=1, **sources):
    modules = {
        name: [Chunk(f"exercises/{name}.py", textwrap.dedent(source))]
        for name, source in sources.items()
    }
    return marker.mark_exercise(Submission("ada", modules), next(iter(sources)), seed)


@pytest.fixture
def mark(marker):
    return partial(mark_first_module, marker)


@pytest.fixture
def mark_impatiently(impatient_marker):
    return partial(mark_first_module, impatient_marker)


@pytest.fixture(scope="module")
def course_of(tmp_path_factory):
    """Opens a small course. Gives a function that marks its solution with one text replaced."""
    with ExitStack() as stack:

        def open_course(*parts, **more):
            course = small_course(tmp_path_factory.mktemp("small"), *parts, **more)
            marker = stack.enter_context(open_marker(course, (), Confinement.REQUIRED))

            def mark_with(old="", new="", extra=""):
                source = course.solution("work")
                assert old in source
                changed = source.replace(old, new) + textwrap.dedent(extra)
                submission = Submission("ada", course.modules_with("work", changed))
                return marker.mark_exercise(submission, "work", 0)

            mark_with.marker = marker
            return mark_with

        yield open_course
