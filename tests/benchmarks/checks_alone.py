"""A peer: the same checks on each given folder, in this one process, with no isolation."""

import sys
from pathlib import Path

from grader.course import load_course
from grader.marking.attempts import attempt
from grader.marking.marker import Rubric
from grader.submissions import read_submission
from grader.suite.session import Program, Session

course = load_course()
rubric = Rubric(course, ["forward", "he", "xavier"])
for folder in sys.argv[1:]:
    modules = read_submission(Path(folder), course, folder).modules
    for name, knowledge in rubric.knowledge.items():
        with Session(Program(name, modules)) as session:
            for check in knowledge.checks:
                attempt(check, session, knowledge.reference, 0)
