"""A submission's exercises share a process, and get the results that fresh ones would give."""

import pytest

from grader.marking.runs import open_marker
from grader.sandbox.parent.launch import Launcher
from grader.sandbox.settings import Confinement
from grader.sandbox.source import Chunk
from grader.submissions import Submission
from support import COURSE, mistaken, small_course, solution


def submission_of(sources):
    return Submission("ada", {n: [Chunk(f"exercises/{n}.py", text)] for n, text in sources.items()})


@pytest.mark.parametrize(
    "litter",
    [
        "",
        "import numpy as np\nnp.tanh = np.maximum = np.sqrt = None",
        "import numpy\nother = numpy\ndel other.tanh",
        "import numpy as np\nsetattr(np, 'sqrt', None)",
        "import numpy as np\nvars(np).update(sqrt=None)",
        "from numpy import seterr as strict\nstrict(all='raise')",
        "import sys\nsys.setrecursionlimit(25)",
        "import threading, time\nthreading.Thread(target=time.sleep, args=[9]).start()",
        "import os\nos.mkdir('sub'); os.chdir('sub')\nkept = bytearray(400 * 2**20)",
        "kept = bytes(400 * 2**20)",
    ],
)
def test_sharing_a_process_changes_no_result(marker, litter):
    sources = {name: solution(name) for name in ("parameters", "activations", "forward", "he")}
    sources["parameters"] += f"\n{litter}\n"
    sources["forward"] = mistaken("forward", "no-hidden-activation")
    sources["he"] = sources["he"].replace("    std =", "    bytes(200 * 2**20)\n    std =")
    submission = submission_of(sources)
    alone = [marker.mark_exercise(submission, name, 3) for name in COURSE.exercises]
    assert list(marker.mark(submission, 3).items[: len(alone)]) == alone
    assert [item.id for item in alone if item.status == "passed"][-2:] == ["activations", "he"]


def test_wrong_answers_that_change_nothing_need_one_process(marker, monkeypatch):
    wrong = {n: COURSE.mistaken_source(n, COURSE.mistakes(n)[0]) for n in ("forward", "he")}
    first = marker.mark(submission_of(wrong), 3)  # the course's own code now has its processes
    launched, launch = [], Launcher.launch
    monkeypatch.setattr(Launcher, "launch", lambda *given: launched.append(1) or launch(*given))
    assert marker.mark(submission_of(wrong), 3) == first
    assert ([item.status for item in first.items].count("failed"), len(launched)) == (2, 1)


def test_what_one_suite_patches_costs_the_next_exercise_nothing(tmp_path):
    circle = "import math\ndef area(): return math.pi\n"
    patching = "import work\ndef test_it():\n    work.math.pi = 3\n    assert work.area() == 3"
    files = {
        "solutions/later.py": circle,
        "solutions/stubs/later.py": "",
        "solutions/suites/test_later.py": "import later\ndef test_it(): assert later.area() > 3",
    }
    later = '[[exercise]]\nid = "later"\ntitle = "Later"\npoints = 10'
    course = small_course(tmp_path, circle, patching, files, exercise=later)
    with open_marker(course, (), Confinement.REQUIRED) as marker:
        assert marker.mark(submission_of({"work": circle, "later": circle}), 0).score == 20
