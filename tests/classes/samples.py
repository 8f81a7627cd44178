"""Work, zips and helpers that the tests of classes share."""

import io
import time
import zipfile
from html.parser import HTMLParser

import psutil

from support import ROOT, solution

RIGHT = solution("parameters")
WRONG = """
def count_parameters(layer_sizes):
    return sum(a * b for a, b in zip(layer_sizes, layer_sizes[1:]))
"""
NO_BIASES = "Only the weights are counted"
SLOW = RIGHT + "\nimport time\ntime.sleep(0.25)\n"
KEY = (ROOT / "solutions" / "answers.toml").read_text(encoding="utf-8")
ONLY = ("--only", "parameters")
WITH_QUIZ = (*ONLY, "--only", "feedforward")
PROVIDING = {
    "exercises/course.toml": 'format = 1\nid = "c"\ntitle = "C"\n'
    '[[exercise]]\nid = "total"\ntitle = "Total"\npoints = 4\n',
    "exercises/data/numbers.txt": "1 2 3",
    "exercises/units.py": "SCALE = 10\n",
    "solutions/total.py": "from units import SCALE\n\n\ndef total():\n    ### BEGIN SOLUTION\n"
    "    return SCALE * sum(map(int, open('data/numbers.txt').read().split()))\n"
    "    ### END SOLUTION\n",
    "solutions/suites/test_total.py": "def test_sum(learner):\n    assert learner.total() == 60\n",
}
"""A course whose solution needs a provided module and a provided file."""


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), set(), ""
        self.feed(path.read_text(encoding="utf-8"))
        self.words = " ".join(self.text.split())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links |= {value for name, value in attributes if name in ("href", "src")}

    def handle_data(self, data):
        self.text += data


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def scores(report):
    return {each["id"]: each["score"] for each in report["submissions"]}


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


def descendants(process):
    return psutil.Process(process.pid).children(recursive=True)


def have_ended(processes):
    def runs(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return not any(map(runs, processes))
