"""A peer: the same checks on each given folder, in this one process, with no isolation."""

import gc
import sys
import tempfile
from pathlib import Path

from grader.authoring.plain_pytest import local_session
from grader.course import load_course
from grader.marking.attempts import run_suite
from grader.marking.rubric import Rubric
from grader.submissions import read_submission

course = load_course()
rubric = Rubric(course, ["forward", "he", "xavier"])
rubric.read_all()
gc.freeze()
for folder in sys.argv[1:]:
    modules = read_submission(Path(folder).resolve(), course, folder).modules
    for name in rubric.exercises:
        with local_session(course, name, modules, Path(tempfile.gettempdir())) as session:
            run_suite(rubric.suite(name), session, 0)
