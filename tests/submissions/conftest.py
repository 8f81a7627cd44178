import pytest

from bridge.classroom import FILE, NAME
from grader.course import load_course
from grader.marking.runs import open_marker
from grader.sandbox.settings import Confinement
from grader.submissions import read_submission
from submissions.samples import EXERCISES
from support import copy_course, write_files


@pytest.fixture(scope="module")
def marker(tmp_path_factory):
    course = load_course(copy_course(tmp_path_factory.mktemp("course"), call_cpu_seconds=0.7))
    with open_marker(course, [*EXERCISES, NAME], Confinement.REQUIRED) as opened:
        yield opened


@pytest.fixture
def mark(marker, tmp_path):
    """Really marks a notebook, or files. Those of earlier calls stay in the folder."""

    def marked(work=None, **files):
        write_files(tmp_path, ({FILE: work.text()} if work else {}) | files)
        return marker.mark(read_submission(tmp_path, marker.course, "ada"), 1)

    return marked
