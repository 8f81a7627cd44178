import pytest

from grader.course import load_course
from grader.quiz.issuing import issue
from quiz.asking import quiz_course
from support import write_files


@pytest.fixture(scope="session")
def issued(tmp_path_factory):
    course = quiz_course(tmp_path_factory.mktemp("issued"))
    issue(course, course.quizzes.values())
    return course.marking_files()


@pytest.fixture
def course(tmp_path, issued):
    return load_course(write_files(tmp_path / "course", issued))


@pytest.fixture
def anyio_backend():
    return "asyncio"
