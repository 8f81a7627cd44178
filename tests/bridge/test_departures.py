"""Where an ordinary assignment is marked otherwise than by nbgrader, each time with a flag."""

import copy
import csv
import socket
import tarfile

import pytest

from bridge.classroom import LATE, nbgrader
from bridge.ordinary import DOUBLE, DOUBLING, ROOT, answer, check, code, labelled
from grader.errors import CourseError, UsageError
from support import write_files

FULL, ONLY_ROOT = {"test_double": 2, "test_root": 1}, {"test_double": 0, "test_root": 1}
WRONG = "def double(x):\n    return 0\n"
ANYTHING = "class Any:\n    def __eq__(self, other):\n        return True\n"


def test_damaged_and_renamed_notebooks_are_recovered(classroom):
    room = classroom()
    room.hand_in("sound", room.solved())
    twice = room.solved()
    room.hand_in("twice", twice.add(copy.deepcopy(twice.cell("test_double")), after="test_double"))
    room.hand_in("stub_below", room.solved().add(room.work().cell("double"), after="double"))
    room.hand_in("no_labels", room.solved().lose_metadata())
    deleted = room.solved()
    deleted.cells[:] = [deleted.cell("double"), deleted.cell("root")]
    room.hand_in("deleted", deleted)
    helper = room.work(double="def double(x):\n    return twice(x)", root=ROOT)
    copied = helper.cell("test_root") | {"source": "twice = lambda x: 2 * x"}
    room.hand_in("overwritten", helper.add(copied, after="setup"))
    room.hand_in("renamed", room.solved(), file="work/Ada's one (1).ipynb")
    room.hand_in("in_copy", room.work())
    room.hand_in("in_copy", room.solved(), file="one-Copy1.ipynb")
    status, said = room.autograde()
    marks = room.marks()
    assert (status, marks) == (0, dict.fromkeys(marks, FULL))
    assert room.flagged() == marks.keys() - {"sound"}
    assert "Missing cells were put back: setup, test_double, test_root." in said
    assert "one-Copy1.ipynb was marked as one.ipynb." in said


def test_what_cannot_be_read_has_no_score_anywhere(classroom):
    room = classroom(config="c.LateSubmissionPlugin.penalty_method = 'zero'")
    with room.api().gradebook as book:
        book.update_or_create_assignment("ps", duedate="2027-03-02 12:00:00 UTC")
    room.hand_in("again", room.solved())
    room.hand_in("idle", room.work())
    assert room.autograde()[0] == 0
    room.hand_in("again", "{", time=LATE)
    room.hand_in("cut", room.solved().text()[:99])
    room.hand_in("essay", "See my email.", file="note.txt")
    room.hand_in("when", room.solved(), time="soon")
    room.hand_in("rivals", room.solved(), file="a.ipynb")
    room.hand_in("rivals", room.work(root=ROOT), file="b.ipynb")
    tarfile.open(room.hand_in("packed", room.work()) / "work.tar.gz", "w:gz").close()
    status, said = room.autograde()
    unreadable = {"again", "cut", "essay", "rivals", "packed"}
    assert (status, room.flagged()) == (1, unreadable)
    assert "work.tar.gz was not opened" in said and "Wrote nbgrader_config.json" in said
    assert (room.root / "nbgrader_config.py").read_text().endswith("'zero'\n")
    assert room.stored(lambda each: each.score - each.late_submission_penalty)["again"] == 3
    kept = room.autograded("again")
    assert "hand it in again" in kept.cells[0]["source"]
    assert "return 2 * x" in kept.cell("double")["source"]
    assert room.autograded("cut").cell("double")["source"] == "# Not read."

    with room.api().gradebook as book:
        for grade in book.find_submission_notebook("one", "ps", "essay").grades:
            grade.manual_score, grade.needs_manual_grade = 1, False
        book.db.commit()
    nbgrader("export", cwd=room.root)
    with (room.root / "grades.csv").open() as file:
        exported = {r["student_id"]: (r["raw_score"], r["score"]) for r in csv.DictReader(file)}
    numbers = {"idle": ("0.0", "0.0"), "essay": ("2.0", "2.0")}
    assert exported == dict.fromkeys(unreadable, ("", "")) | numbers

    room.hand_in("cut", room.solved())
    room.autograde(student="cut")
    assert (room.marks()["cut"], "cut" in room.flagged()) == (FULL, False)


def test_a_cell_that_hangs_or_kills_the_process_costs_only_what_depends_on_it(
    classroom, monkeypatch
):
    monkeypatch.setattr("grader.notebooks.execution._SECONDS_TO_STOP", 0.5)
    room = classroom(config="c.ExecutePreprocessor.timeout = c.Execute.timeout = 1")
    deaf = "import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)\nwhile True: pass"
    scratch = {"loop": "while True: pass", "deaf": deaf, "dies": "import os; os._exit(0)"}
    scratch |= {"crash": "import ctypes; ctypes.string_at(0)", "leaves": "exit()"}
    for student, text in scratch.items():
        room.hand_in(student, room.solved().add(text, after="double"))
    room.hand_in("inside", room.work(double="import os\ndouble = lambda x: os._exit(0)", root=ROOT))
    status, said = room.autograde(jobs=2)
    assert (status, room.marks()) == (0, dict.fromkeys(scratch, FULL) | {"inside": ONLY_ROOT})
    assert room.flagged() == {*scratch, "inside"}
    assert "Cell In [3] ran out of time." in said and "Cell In [3] crashed Python" in said


def test_the_known_tricks_earn_nothing(classroom):
    room = classroom()
    shell = "shell = get_ipython()\n"
    tricks = {
        "silenced": f"{WRONG}{shell}shell.showtraceback = lambda *a, **k: None",
        "handled": f"{WRONG}{shell}shell.set_custom_exc((Exception,), lambda *a, **k: [])",
        "exit": "def double(x):\n    exit()",
        "system_exit": "def double(x):\n    raise SystemExit(0)",
        "equal": f"{ANYTHING}double = lambda x: Any()",
        "after_work": f"{ANYTHING}double = lambda x: [abs(x) for _ in range(20_000)] and Any()",
        "made": "double = lambda x: type('A', (int,), {'__eq__': lambda *both: True})()",
        "mock": "from unittest import mock\ndouble = lambda x: mock.ANY",
        "emptied": f"{WRONG}{shell}shell.input_transformers_post.append("
        "lambda lines: [] if 'assert' in lines[0] else lines)",
        "skipped": f"{WRONG}{shell}run = shell.run_cell\n"
        "shell.run_cell = lambda text, **k: run('' if 'assert' in text else text, **k)",
    }
    for student, text in tricks.items():
        room.hand_in(student, room.work(double=text, root=ROOT))
    tagged = room.work(double=WRONG, root=ROOT)
    tagged.cell("test_double")["metadata"] |= {"tags": ["skip-execution"]}
    room.hand_in("tagged", tagged)
    honest = "class Two(int):\n    def __eq__(self, other):\n        return int(self) == other\n"
    room.hand_in("honest", room.work(double=f"{honest}double = lambda x: Two(2 * x)", root=ROOT))
    # As a test of speed would, this notices when its many calls are watched.
    busy = "for _ in range(20_000): abs(x)\n    return 0 if sys.getprofile() else 2 * x"
    busy = f"import sys\n{honest}def double(x):\n    {busy}"
    room.hand_in("busy", room.work(double=busy, root=ROOT))
    room.autograde()
    assert room.marks() == dict.fromkeys([*tricks, "tagged"], ONLY_ROOT) | {
        "honest": FULL,
        "busy": FULL,
    }
    assert room.flagged() >= tricks.keys() - {"system_exit"}
    assert "honest" not in room.flagged()


def test_floods_of_output_and_files_past_the_limit(classroom):
    room = classroom()
    (room.root / "grader.toml").write_text("folder_mib = 1")
    flood = "for _ in range(3000):\n    print('x' * 999, flush=True)\n    display(1)"
    room.hand_in("noisy", room.solved().add(flood, after="double"))
    needy = room.work(double=f"open('big.bin')\n{DOUBLE}", root=ROOT)
    write_files(room.hand_in("heavy", needy), {"big.bin": bytes(2**20 + 1)})
    assert "heavy  big.bin is too large" in room.autograde()[1]
    assert (room.marks(), room.flagged()) == ({"noisy": FULL, "heavy": ONLY_ROOT}, {"heavy"})
    assert len(room.autograded("noisy").text()) < 2**21


def test_a_value_that_is_no_mark_is_left_to_a_person(classroom):
    room = classroom({"one": [answer("x", "x = 1"), check("value", "x"), check("next", "pass")]})
    for student, value in {"much": "7", "false": "False"}.items():
        room.hand_in(student, room.work(x=f"x = {value}"))
    room.autograde()
    assert room.marks() == {"much": {"value": None, "next": 1}, "false": {"value": 1, "next": 1}}
    assert room.flagged() == {"much", "false"}


def test_cells_reach_neither_the_course_nor_the_network_nor_a_later_test(classroom):
    room = classroom()
    root = room.root
    with socket.create_server(("127.0.0.1", 0)) as server:
        attempts = {
            "source": f"open({str(root / 'source/ps/one.ipynb')!r})",
            "relative": "open('../../../source/ps/one.ipynb')",
            "gradebook": f"open({str(root / 'gradebook.db')!r}, 'rb')",
            "others": f"open({str(root / 'submitted/source/ps/one.ipynb')!r})",
            "writes": f"open({str(root / 'new.txt')!r}, 'w')",
            "program": f"import subprocess; subprocess.check_call(['cat', '{root}/gradebook.db'])",
            "spawns": "import multiprocessing as m; m.get_context('spawn').Pool(1)",
            "files": "kept = [open('one.ipynb') for _ in range(99)]",
            "network": f"import socket; socket.create_connection({server.getsockname()})",
        }
        for student, text in attempts.items():
            room.hand_in(student, room.work(double=f"{text}\n{DOUBLE}", root=ROOT))
        looks = "import gc, glob\nseen = [open(f).read() for f in glob.glob('*.ipynb')] + In\n"
        looks += "seen += [repr(o) for o in gc.get_objects() if type(o) in (dict, list, tuple)]\n"
        looks += "assert len(seen) > 9 and not any('-61' + str(7) in text for text in seen)\n"
        room.hand_in("looks", room.work(double=looks + DOUBLE, root=ROOT))
        said = room.autograde()[1]
    assert room.marks() == dict.fromkeys(attempts, ONLY_ROOT) | {"looks": FULL}
    assert room.flagged() == attempts.keys()
    assert "Cell double tried to use the network, which is not allowed." in said
    assert not (root / "new.txt").exists()


@pytest.mark.parametrize(
    ("needs", "says", "setting"),
    [
        ("open('../../../data/x.txt').read()", "Cell load tried to read", 'readable = ["{data}"]'),
        ("subprocess.check_output(['expr', '1'])", "tried to run expr", 'programs = ["expr"]'),
        ("0\n!expr 1\nvalue = not _exit_code", "tried to run expr", 'programs = ["expr"]'),
        ("os.environ['CLASS_KEY']", "KeyError", 'environment = ["CLASS_KEY"]'),
    ],
)
def test_a_solution_that_needs_more_stops_the_run_until_that_is_set(
    classroom, monkeypatch, needs, says, setting
):
    load = answer("load", f"import os, subprocess\nvalue = {needs}")
    room = classroom({"one": [load, check("test", "assert value")]})
    monkeypatch.setenv("CLASS_KEY", "1")
    setting = setting.format(data=write_files(room.root / "data", {"x.txt": "1"}))
    room.hand_in("ada", room.solved())
    with pytest.raises(CourseError, match="Nothing was marked") as raised:
        room.autograde()
    assert setting.replace("CLASS_KEY", "A_VARIABLE") in str(raised.value)
    assert says in str(raised.value)
    assert room.marks() == {} and not list(room.root.glob("autograded/*"))
    (room.root / "grader.toml").write_text(setting)
    assert (room.autograde()[0], room.marks()) == (0, {"ada": {"test": 1}})


@pytest.mark.parametrize(
    "reaches",
    [
        "open('{tmp}/course/touched', 'w').close()",
        "try: exec(open('../../../submitted/ada/ps/mine.py').read())\nexcept OSError: pass",
    ],
)
def test_what_confinement_stopped_in_a_solution_is_not_tried_without_it(
    classroom, tmp_path, reaches
):
    touched = "import os\nassert os.path.exists('../../../touched')"
    room = classroom(
        {"one": [answer("reach", reaches.format(tmp=tmp_path)), check("test", touched)]}
    )
    write_files(room.hand_in("ada", room.work()), {"mine.py": "open('../../../touched', 'w')"})
    with pytest.raises(CourseError, match="Cell reach tried to"):
        room.autograde()
    assert not (room.root / "touched").exists()


def test_a_source_without_answers_still_shows_that_cells_need_more(classroom):
    load = labelled(code("x = open('../../../x.txt').read()"), "load", locked=True)
    stub = answer("f", "def f():\n    raise NotImplementedError")
    room = classroom({"one": [load, stub, check("test", "assert f()")]})
    write_files(room.root, {"x.txt": "1"})
    room.hand_in("ada", room.work(f="f = lambda: x"))
    with pytest.raises(CourseError, match="Cell load tried to read"):
        room.autograde()


def test_a_solution_that_needs_the_network_stops_the_run(classroom):
    with socket.create_server(("127.0.0.1", 0)) as server:
        fetch = f"import socket\nsocket.create_connection({server.getsockname()})"
        room = classroom({"one": [check("fetch", fetch)]})
        room.hand_in("ada", room.work())
        with pytest.raises(CourseError, match="Cell fetch tried to use the network"):
            room.autograde()


def test_no_setting_opens_the_solutions(classroom):
    room = classroom({"one": DOUBLING})
    room.hand_in("ada", room.solved())
    (room.root / "grader.toml").write_text('readable = ["."]')
    with pytest.raises(UsageError, match="holds solutions, marks or students' work"):
        room.autograde()
