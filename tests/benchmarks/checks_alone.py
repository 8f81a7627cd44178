"""A peer: the same checks on each given folder, in this one process, with no isolation.

With `--fork` first, each exercise is checked in a fork of it. That is the least that a fresh
process for each exercise can cost: nothing is confined, sent, diagnosed or reported.
"""

import gc
import os
import sys
from pathlib import Path

from grader.course import load_course
from grader.marking.attempts import attempt
from grader.marking.rubric import Rubric
from grader.submissions import read_submission
from grader.suite.session import Program, Session


def run_checks(knowledge, modules):
    with Session(Program(knowledge.exercise, modules)) as session:
        for check in knowledge.checks:
            attempt(check, session, knowledge.reference, 0)


course = load_course()
rubric = Rubric(course, ["forward", "he", "xavier"])
forks = sys.argv[1] == "--fork"
if forks:  # warm up once, and not in each fork
    for knowledge in rubric.knowledge.values():
        run_checks(knowledge, course.solution_modules)
gc.freeze()
for folder in sys.argv[1 + forks :]:
    modules = read_submission(Path(folder), course, folder).modules
    for knowledge in rubric.knowledge.values():
        if not forks:
            run_checks(knowledge, modules)
        elif os.fork():
            assert os.wait()[1] == 0
        else:
            run_checks(knowledge, modules)
            os._exit(0)
