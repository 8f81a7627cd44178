import pytest

from grader.marking.runs import open_marker
from grader.sandbox.settings import Confinement
from support import COURSE


@pytest.fixture(scope="module")
def marker():
    with open_marker(COURSE, (), Confinement.REQUIRED) as opened:
        yield opened
