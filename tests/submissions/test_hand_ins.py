"""What people hand in gets its marks, or no score, but never a false zero."""

import csv
import gzip
import random
import re
import shutil
from pathlib import PurePosixPath

import pytest

from bridge.classroom import FILE, NAME, Work, right
from classes.forked import grader
from grader.notebooks.source import source_notebook
from grader.submissions import from_files, own_files, read_submission
from grader.submissions.files import File, Refused
from submissions.samples import (
    FULL,
    HE,
    KEY,
    LETTERS,
    MODULES,
    SCRIPT,
    STUBS,
    WHOLE,
    WORTHLESS,
    exported,
    finished,
    inside,
    solved,
    tarred,
    untouched,
    without,
    word_file,
    zipped,
)
from support import COURSE, ROOT, copy_course, write_files

ANSWERS = {"answers.toml": KEY}
NO_HE = without("he.py")
SCALE = "def scale(n):\n    return (2 / n) ** 0.5\n"
RELU, _, OTHERS = right("activations").partition("def sigmoid")


def he_after(lines, call="scale"):
    body = f"    return np.random.randn(n_out, n_in) * {call}(n_in)\n"
    return f"import numpy as np\n{lines}\ndef he_init(n_in, n_out):\n{body}"


def as_he(content):
    return WHOLE | {"he.py": content}


def by_colab(source):
    commented = "".join(f"# {line}\n" for line in f"%%time\n{source}".split("\n"))
    return f"# Commented out IPython magic to ensure Python compatibility.\n{commented}\n"


FULL_MARKS = {
    "tar.gz": {"code.tar.gz": tarred(inside("./code", MODULES))} | ANSWERS,
    "tar": {"code.tar": tarred(WHOLE, "")},
    "tar.bz2 in a zip": {"a.zip": zipped({"b.tar.bz2": tarred(WHOLE, "bz2")})},
    "tar.xz renamed by Canvas": {"code.tar-1.xz": tarred(WHOLE, "xz")},
    "zip with no ending": {"homework": zipped(WHOLE)},
    "zip called tar": {"code.tar.gz": zipped(WHOLE)},
    "gzipped module": NO_HE | {"he.py.gz": gzip.compress(HE.encode())},
    "the rest in a zip": {"he.py": HE, "rest.zip": zipped(NO_HE)},
    "stubs beside a tar": STUBS | {"work.tgz": tarred(WHOLE)},
    "an old pack beside the work": WHOLE | {"submission.zip": zipped(as_he(WORTHLESS))},
    "unopened archive beside it all": WHOLE | {"data.7z": b"7z\xbc\xaf\x27\x1c"},
    "UTF-16 script": {"lab.py": SCRIPT.encode("utf-16")} | ANSWERS,
    "lab.py.txt": {"lab.py.txt": SCRIPT} | ANSWERS,
    "lab.txt": {"lab.txt": SCRIPT} | ANSWERS,
    "no ending": NO_HE | {"he": HE},
    "src and setup.py": {"src/lab.py": SCRIPT, "setup.py": "import setuptools"} | ANSWERS,
    "cp1252": as_he(f"# José\n{HE}".encode("cp1252")),
    "cp1251": as_he(f"# coding: cp1251\n# Ђорђе Привет\n{HE}".encode("cp1251")),
    "UTF-16": as_he(HE.encode("utf-16")),
    "ANSI": WHOLE | {"activations.py": right("activations").encode("cp1252")},
    "old Mac line ends": as_he(HE.replace("\n", "\r")),
    "magics": as_he(
        f"!pip install numpy\n%matplotlib inline\n{HE}\nhe_init?\n%timeit he_init(2, 2)"
    ),
    "many magics": as_he(HE + "def show():\n    if True:\n        !echo\n    x = !ls\n" * 600),
    "pasted cells": as_he(f"import math\n\n%%time\n{HE}"),
    "non-breaking spaces": as_he(HE.replace("    ", "\xa0 \xa0 ")),
    "zero-width spaces": as_he(HE.replace("\n\n", "\n\u200b\n")),
    "Colab's script": {"lab.py": right("activations") + right("forward") + by_colab(HE)} | ANSWERS,
    "a stub left below": {"lab.py": SCRIPT + STUBS["he.py"]} | ANSWERS,
    "answers in the script": {"lab.py": SCRIPT + re.sub(r"(?m)^q", f"{NAME}_q", KEY[14:])},
    "package": inside("exercises", NO_HE)
    | {"exercises/he.py": he_after("from lib.ops import scale"), "exercises/lib/ops.py": SCALE},
    "package at the top": {
        **inside("exercises", MODULES | {"he.py": he_after("import lib", "lib.scale")}),
        "lib/__init__.py": "from .maths.ops import scale",
        "lib/maths/ops.py": f"from .. import two\n{SCALE.replace('2', 'two.TWO')}",
        "lib/two.py": "TWO = 2",
        **ANSWERS,
    },
    "helper on sys.path": as_he(he_after("import sys; sys.path.append('u')\nfrom ops import scale"))
    | {"u/ops.py": SCALE},
    "renamed helper": as_he(he_after("from ops import scale")) | {"ops (1).py": SCALE},
    "helper by its name": as_he(he_after("ops = __import__('ops')", "ops.scale"))
    | {"ops.py": SCALE},
    "a large file that isn't imported": WHOLE | {"weights.py": "#" * (2**20 - 99)},
    "workspace and a loose module": inside("workspace/exercises", MODULES)
    | {"workspace/answers.toml": KEY, "he.py": f"# mine\n{HE}"},
    "workspace and its missing module": inside("workspace", as_he(STUBS["he.py"])) | {"he.py": HE},
    "a folder for each": {f"{name.split('.')[0]}/{name}": text for name, text in WHOLE.items()},
    "a file for each function": without("activations.py")
    | {"relu.py": RELU, "rest.py": f"import numpy as np\ndef sigmoid{OTHERS}"},
    "swapped names": WHOLE | {"he.py": right("forward"), "forward.py": HE},
    "a backup above": inside("new/work", WHOLE) | {"he_old.py": WORTHLESS, "old/he.py": WORTHLESS},
    "ones own solutions folder": inside("solutions", WHOLE),
    "Canvas's second .txt": NO_HE | {"he.py-1.txt": HE},
    "Canvas's second .json": {f"{FILE}-1.json": finished().text()},
    "notebook called .py": {"lab.py": finished().text()},
    "script called .ipynb": {"lab.ipynb": SCRIPT} | ANSWERS,
    "notebook in cp1252": {FILE: finished().text().replace("Setup", "Sétup").encode("cp1252")},
    "he.py beside the notebook": {FILE: finished().answer(he=STUBS["he.py"]).text(), "he.py": HE},
    "work in the copy": {
        FILE: untouched().choose(q1='"c"').text(),
        f"{NAME}-Copy1.ipynb": finished().text(),
    },
    "quiz in one, code in another": {
        "a.ipynb": solved().text(),
        "b.ipynb": finished().answer(**{n[:-3]: stub for n, stub in STUBS.items()}).text(),
    },
    "untouched notebook and a tar": {FILE: untouched().text(), "work.tar.gz": tarred(WHOLE)},
    "a helper of the same name": {
        FILE: finished().text(),
        "plots.py": "def relu(z):\n    return 1",
    },
    "answers as variables": {"answers.py": SCRIPT + KEY[14:]},
    "answers as a dict": {"lab.py": f"{SCRIPT}\nanswers = {LETTERS}"},
    "answers in comments": {"lab.py": SCRIPT + re.sub(r"(?m)^q", "# ", KEY[14:])},
    "answers listed in a cell": {FILE: solved().add(KEY[14:]).text()},
    "a large notebook called .json": {"lab.json": finished().text() + " " * 2**20},
    "answers.txt": MODULES | {"answers.txt": KEY},
    "answers of any name": MODULES | {"ada.toml": KEY},
    "answers in two halves": MODULES
    | {"answers.toml": KEY.partition("q7")[0], "answers (1).toml": "q7" + KEY.partition("q7")[2]},
}


@pytest.mark.parametrize("case", FULL_MARKS)
def test_right_work_gets_full_marks(mark, case):
    result = mark(**FULL_MARKS[case])
    assert result.score == FULL, result


NO_SCORE = {
    "7z": ({"code.7z": b"7z\xbc\xaf\x27\x1c"} | ANSWERS, "code.7z is a 7z archive"),
    "rar": (NO_HE | {"he.rar": b"Rar!\x1a\7"}, "he.rar is a RAR archive"),
    "cut tar.gz": ({"a.tar.gz": tarred(MODULES)[:-200]} | ANSWERS, "a.tar.gz is not a readable"),
    "tar cut at a header": (
        {"a.tar": tarred({"x": "", "he.py": HE}, "")[:600]} | NO_HE,
        "cut short",
    ),
    "bomb": ({"a.tar.gz": gzip.compress(bytes(101 * 2**20), 1)} | ANSWERS, "more than 100 MiB"),
    "oversized": (as_he(HE + "#" * 2**20), "he.py is too large"),
    "helper past the limit": (
        as_he(he_after("from ops import scale")) | {"ops.py": SCALE + "#" * (2**20 - 99)},
        "ops.py is too large",
    ),
    "UTF-16 with no mark": (as_he(HE.encode("utf-16-le")), "he.py is not plain text"),
    "rich text": (as_he("{\\rtf1 " + HE), "he.py is not plain text"),
    "Word": (NO_HE | {"report.docx": word_file(HE)}, "report.docx holds code"),
    "old Word": (NO_HE | {"report.doc": b"\xd0\xcf\x11\xe0"}, "report.doc can't be read"),
    "answers in Word": (MODULES | {"quiz.docx": word_file("c\na\nd")}, "quiz.docx may hold"),
    "answers as a picture": (MODULES | {"my answers.jpg": b"\xff\xd8"}, "answers.jpg can't be"),
    "a printed module": (NO_HE | {"he.py.pdf": "%PDF"}, "he.py.pdf can't be read"),
    "Markdown": (NO_HE | {"README.md": f"Mine:\n```\n{HE}```"}, "README.md holds code"),
    "a shortcut": (NO_HE | {"he.py.lnk": b"L\0\0\0"}, "he.py.lnk can't be read"),
    "damaged notebook": (NO_HE | {"he.ipynb": solved().text()[:999]}, "he.ipynb is not valid JSON"),
    "another copy": (as_he(WORTHLESS) | {"old/he.py": HE}, "he.py was marked, not old/he.py"),
    "a notebook passed over": ({"he.py": WORTHLESS, FILE: finished().text()}, f"not {FILE}"),
    "a loose module that differs": (
        inside("workspace", WHOLE) | {"he.py": HE.replace("2.0", "2").replace("np.sqrt", "")},
        "differ",
    ),
    "a fuller copy": (
        {"exercises/activations.py": RELU, "activations (1).py": right("activations")},
        "differ",
    ),
    "two learners": (inside("ada", WHOLE) | inside("bo", as_he(WORTHLESS)), "use --class"),
    "another quiz's table": (MODULES | {"answers.toml": KEY.replace(NAME, "week2")}, r"\[week2\]"),
    "answers with no names": (MODULES | {"answers.txt": " ".join(LETTERS.values())}, "line 1"),
    "answers among the questions": (
        MODULES | {f"{NAME}.toml": '[[question]]\nid = "q1"\nanswer = "c"'},
        "among its questions",
    ),
}


@pytest.mark.parametrize("case", NO_SCORE)
def test_work_that_lies_unread_gives_no_score(mark, case):
    files, cause = NO_SCORE[case]
    result = mark(**files)
    assert result.score is None
    assert re.search(cause, result.message)


NO_DOUBT = {
    "pictures": {"he.pdf": b"%PDF-1.4 \0", "plot.png": b"\x89PNG\0", "data.csv.gz": b"\x1f\x8b"},
    "a report": {"report.docx": word_file("I didn't get to he_init."), "README.md": "1. A list"},
    "data": {"data.zip": zipped({"a.csv": "1,2\n2,3"}), "model.bin": bytes(2**21)},
    "other code": {"test_he.py": "from he import he_init", "notes.ipynb": '{"cells": []}'},
    "an equal copy": {
        "he (1).py": f"# again\n{WORTHLESS}",
        "all.zip": zipped({"he.py": WORTHLESS}),
    },
    "a package's module of that name": {"lib/he.py": SCALE},
    "the lessons": {"lessons/he.md": HE},
    "the untouched notebook": {FILE: untouched().text()},
}


@pytest.mark.parametrize("case", NO_DOUBT)
def test_wrong_work_is_a_zero_whatever_else_lies_beside_it(mark, case):
    result = mark(**{"he.py": WORTHLESS}, **NO_DOUBT[case])
    assert (result.score, result.notes) == (0, ())


def test_a_page_exported_from_the_notebook_is_a_doubt_only_if_it_has_more(mark):
    work = untouched().answer(he=WORTHLESS)
    assert mark(work, **{"lab.html": exported(work, "html")}).score == 0
    assert "lab.html holds code" in mark(**{"lab.html": exported(solved(), "html")}).message


def test_the_whole_notebook_untouched_is_a_zero_in_any_form(mark):
    work = Work(source_notebook(COURSE, COURSE.select()))
    work.answer(**{name: COURSE.stub(name) for name in COURSE.exercises})
    files = {"lab.py": exported(work), "lab.html": exported(work, "html")}
    result = mark(work.lose_metadata(), **files)
    assert (result.score, result.notes) == (0, ())


def test_an_answer_that_imports_an_unread_exercise_has_no_score_when_that_is_not_marked(mark):
    files = as_he("from xavier import *\nhe_init = xavier_init") | {"xavier.py": "\0"}
    assert "xavier.py is not plain text" in mark(**files).message


def test_a_file_that_may_not_be_read_gives_no_score(marker):
    def refuse(limit):
        raise Refused("can't be read: Permission denied")

    answers = File(PurePosixPath("answers.toml"), lambda limit: KEY.encode())
    for name in ("lab.py", "he.py", "code.zip", "src", FILE):
        found = from_files([answers, File(PurePosixPath(name), refuse)], marker.course, "ada")
        assert marker.mark(found, 1).message == f"{name} can't be read: Permission denied."


def test_an_export_by_nbconvert_earns_what_its_notebook_does(mark):
    work = finished().answer(he=he_after("%matplotlib inline").replace("import", "%%time\nimport"))
    work.add(f"%%writefile ops.py\n{SCALE}", after="grader-setup").add("from ops import scale")
    work.add("pip install numpy", after="grader-setup").add("def relu(z):\n    return z")
    assert mark(**{"lab.py": exported(work)}).score == FULL


def test_a_failure_keeps_its_line_in_a_script_and_in_an_export(mark):
    broken = "!echo \\\n  hello\n%time x = 1\ndef he_init(n_in, n_out):\n    return 1 / 0\n"
    for script in (broken, exported(untouched().answer(he=broken))):
        line = mark(**{"lab.py": script}).items[2].checks[0].line
        assert script.split("\n")[line - 1] == "    return 1 / 0"


def test_a_clones_solutions_are_never_the_learners_work(marker, tmp_path):
    def score():
        return marker.mark(read_submission(tmp_path, marker.course, "ada"), 1).score

    copy_course(tmp_path)
    write_files(tmp_path, {"grader/__init__.py": "", "grader/lab/forward.py": right("forward")})
    assert score() == 0
    write_files(tmp_path, {"exercises/he.py": WORTHLESS, "workspace/exercises/he.py": HE})
    assert score() == 10
    shutil.rmtree(tmp_path / "workspace")
    shutil.rmtree(tmp_path / "exercises")
    assert score() is None
    shutil.rmtree(tmp_path / "solutions" / "suites")
    assert score() is None
    assert marker.mark(read_submission(ROOT / "solutions", marker.course, "key"), 1).score == FULL


def test_a_workspace_is_read_and_packed_with_the_packages_that_it_imports(marker, tmp_path):
    write_files(tmp_path, FULL_MARKS["package at the top"] | {"other/he.py": WORTHLESS})
    files = own_files(tmp_path)
    assert {str(file.path) for file in files} == FULL_MARKS["package at the top"].keys()
    assert marker.mark(from_files(files, marker.course, "ada"), 1).score == FULL


def test_the_whole_course_through_the_command(tmp_path):
    work = Work(source_notebook(COURSE, COURSE.select()))
    work.choose(**{name: repr(letter) for name, letter in LETTERS.items()})
    modules = {f"{name}.py": right(name) for name in COURSE.exercises}
    files = {
        "class/ada/lab.py": exported(work),
        "class/bo.tar.gz": tarred(modules | {"answers.toml": KEY.replace('q12 = "b"', "q12 b?!c")}),
        "class/cy.7z": b"7z\xbc\xaf\x27\x1c",
    }
    done = grader("run", "--class", "class", "--csv", "marks.csv", cwd=write_files(tmp_path, files))
    with (tmp_path / "marks.csv").open(encoding="utf-8-sig") as table:
        rows = {row["id"]: row for row in csv.DictReader(table)}
    assert {name: row["score"] for name, row in rows.items()} == {
        "ada": "142",
        "bo": "141",
        "cy": "",
    }
    assert (done.returncode, "7z archive" in rows["cy"]["notes"]) == (1, True)
    assert "q12" in rows["bo"]["notes"]


def saved_at_random(rng):
    """Right work on every item, saved, named, nested and packed as people do."""

    def saved(text):
        text = text.replace("\n", rng.choice(["\n", "\n", "\r\n", "\r"]))
        return text.encode(rng.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16", "cp1252"]))

    def typed(code):
        code = (
            rng.choice(["", "", "# José\n", "%matplotlib inline\n", "!pip install numpy\n"]) + code
        )
        return saved(code.replace("    ", rng.choice(["    ", "    ", "\t", "\xa0" * 4])))

    def named(name):
        stem, ending = name.split(".")
        stem = rng.choice([stem, stem, stem.title(), stem.upper(), f"ada_{stem}"])
        copy = rng.choice(["", "", " (1)", "-2", " - Copy", "-Copy1"])
        return f"{stem}{copy}.{ending}{rng.choice(['', '', '', '.txt', '-1.txt'])}"

    def answers():
        form = rng.choice(['{} = "{}"', "{} = {}", "{}: {}", "{} = „{}“", "- **{}**: {})"])
        lines = [rng.choice([f"[{NAME}]", "", "Ada Lovelace", "# réponses"])]
        return saved("\n".join(lines + [form.format(*each) for each in LETTERS.items()]))

    def packed(files):
        folder = rng.choice(["hw1", "Ada Lovelace", "src", "final version", "exercises"])
        if rng.random() < 0.03:
            return {f"{folder}.7z": b"7z\xbc\xaf\x27\x1c"}
        return rng.choice(
            [
                lambda: inside(folder, files),
                lambda: {f"{folder}.zip": zipped(files)},
                lambda: {f"{folder}.tar.gz": tarred(files)},
                lambda: {f"{folder}.tar": tarred(inside(".", files), "")},
            ]
        )()

    files = rng.choice(
        [
            lambda: {named(name): typed(code) for name, code in MODULES.items()},
            lambda: {named(name): typed(code) for name, code in MODULES.items()},
            lambda: {named("lab.py"): typed(SCRIPT)},
            lambda: {named(FILE): saved(rng.choice([solved(), solved().lose_metadata()]).text())},
        ]
    )() | {named("answers.toml"): answers()}
    for _ in range(rng.randrange(4)):
        together = {name: files.pop(name) for name in list(files) if rng.random() < 0.8}
        more = packed(together)
        files |= more if files.keys().isdisjoint(more) else together
    strays = [{"report.pdf": "%PDF"}, {"__MACOSX/._he.py": b"\0\5"}, {"setup.py": "import os"}]
    strays += [STUBS, {FILE: untouched().text()}, {"answers.toml": f'[{NAME}]\nq1 = ""'}]
    for stray in rng.sample(strays, rng.randrange(3)):
        files = stray | files
    return files


@pytest.mark.parametrize("seeds", [range(15), pytest.param(range(15, 60), marks=pytest.mark.slow)])
def test_right_work_in_any_ordinary_form_gets_full_marks_or_no_score(marker, tmp_path, seeds):
    scores = {}
    for seed in seeds:
        folder = write_files(tmp_path / str(seed), saved_at_random(random.Random(seed)))
        scores[seed] = marker.mark(read_submission(folder, marker.course, "ada"), 1).score
    assert {seed: score for seed, score in scores.items() if score not in (FULL, None)} == {}
    assert list(scores.values()).count(FULL) >= 0.85 * len(seeds)
