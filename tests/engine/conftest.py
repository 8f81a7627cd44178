import textwrap

import pytest

from grader.course import load_course
from grader.marking.runs import open_marker
from grader.sandbox.launch import Confinement
from grader.sandbox.source import Chunk
from grader.submissions import Submission
from support import copy_course


@pytest.fixture(scope="session")
def quick_course(tmp_path_factory):
    """The bundled course, with limits that make an endless loop a short wait."""
    folder = tmp_path_factory.mktemp("course")
    return load_course(copy_course(folder, call_cpu_seconds=0.5, call_clock_seconds=1))


@pytest.fixture(scope="module")
def marker(quick_course):
    with open_marker(quick_course, (), Confinement.REQUIRED) as opened:
        yield opened


@pytest.fixture
def mark(marker):
    """Marks the first of the given modules."""

    def mark_first(seed=1, **sources):
        modules = {
            name: [Chunk(f"exercises/{name}.py", textwrap.dedent(source))]
            for name, source in sources.items()
        }
        return marker.mark_exercise(Submission("ada", modules), next(iter(sources)), seed)

    return mark_first
