"""Work, zips and helpers that the tests of classes share."""

import io
import time
import zipfile
from html.parser import HTMLParser

import psutil

from support import ROOT, small_course, solution, write_files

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


def providing_course(folder):
    """A course in folder/course that provides a module and data, and right work in folder/ada."""
    work = "from units import TEN\ndef total(): return TEN * int(open('data/six.txt').read())\n"
    files = {"exercises/data/six.txt": "6", "exercises/units.py": "TEN = 10\n"}
    suite = "def test_sum(learner): assert learner.total() == 60\n"
    small_course(folder / "course", work, suite, files)
    write_files(folder, {"ada/work.py": work})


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
