import doctest
import runpy

import numpy as np
import pytest

from grader.course.lessons import EXAMPLE_BLOCK
from support import COURSE


@pytest.mark.parametrize("exercise", COURSE.exercises)
def test_each_example_shows_what_python_prints(exercise):
    names = runpy.run_path(str(COURSE.solution_path(exercise))) | {"np": np}
    for block in EXAMPLE_BLOCK.findall(COURSE.lesson(exercise).text):
        example = doctest.DocTestParser().get_doctest(block, dict(names), exercise, None, 0)
        failed, attempted = doctest.DocTestRunner(verbose=False).run(example)
        assert attempted and not failed
