"""An ordinary assignment, graded by nbgrader's own kernel and by ours."""

import json
import shutil

import nbformat
import pytest
from nbgrader.nbgraderformat import MetadataValidator

from bridge.classroom import DUE, LATE
from bridge.ordinary import DOUBLE, DOUBLING, ROOT, answer, check, code, essay, labelled
from grader.errors import UsageError
from grader.notebooks.nodes import markdown_cell, role
from support import write_files

# Each with the mark, out of 1, that nbgrader gives it.
CELLS = {
    "partial": ("0.25", 0.25),
    "quiet": ("0.25;", 1),
    "false": ("1 == 2", 1),
    "printing": ("print('so far so good')", 1),
    "stderr": ("import sys; print('hm', file=sys.stderr)", 0),
    "ignored": ("print('never mind', file=sys.stderr)", 1),
    "warning": ("import warnings; warnings.warn('old')", 0),
    "logging": ("import logging; logging.warning('old')", 0),
    "syntax": ("def (", 0),
    "no_magic": ("%no_such_magic", 0),
    "system_exit": ("sys.exit(0)", 0),
    "asking": ("input('Name?')", 0),
    "mocking": (
        "from unittest.mock import ANY, patch\n"
        "with patch('builtins.input', return_value='7'):\n    assert [input(), 1] == ['7', ANY]",
        1,
    ),
    "cleared": (
        "from IPython.display import *\nprint('x', file=sys.stderr)\nclear_output()",
        1,
    ),
    "awaiting": ("import asyncio\nassert await asyncio.sleep(0.01, 3) == 3", 1),
    "running_loop": ("asyncio.get_event_loop().run_until_complete(asyncio.Future())", 0),
    "writefile": ("%%writefile made.py\nvalue = 5", 1),
    "run": ("%run made.py\nimport made\nassert value == made.value == 5", 1),
    "timeit": ("%timeit -n1 -r1 pass", 1),
    "capture": ("%%capture\nprint('x', file=sys.stderr)", 1),
    "shell": ("!ls no-such-file\nnames = !ls\nassert 'data.csv' in names", 1),
    "bash": ("%%bash\nhead -1 data.csv | tr a-z A-Z > top.txt", 1),
    "python": (
        "import subprocess\n"
        "assert subprocess.check_output([sys.executable, '-c', 'print(1)']) == b'1\\n'",
        1,
    ),
    "source": ("import inspect\nassert 'return' in inspect.getsource(double)", 1),
    "history": ("assert 'getsource' in In[-2] and __name__ == '__main__'", 1),
    "provided": ("import helper\nassert helper.origin == 'instructor'", 1),
    "hidden_file": ("assert open('.key').read() == 'k'", 1),
    "own_module": ("import mine\nassert mine.origin == 'student'", 1),
    "place": (
        "import os\nassert os.getcwd().endswith('autograded/ada/ps')\n"
        "assert os.environ['NBGRADER_EXECUTION'] == 'autograde'",
        1,
    ),
    "removing": ("os.remove('spare.txt')\nlog = open('log.txt', 'w')\n_ = log.write('kept')", 1),
    "plot": ("%matplotlib inline\nimport matplotlib.pyplot as plt\nplt.plot([1, 2]);", 1),
    "closed_plot": ("assert not plt.get_fignums()", 1),
    "widget": (
        "import ipywidgets\nipywidgets.interact(lambda x: x, x=1)\n"
        "with ipywidgets.Output():\n    1 / 0",
        1,
    ),
    "autoreload": ("%load_ext autoreload\n%autoreload 2", 1),
    "reloaded": ("%autoreload 0\nhelp(len)", 1),
    "pytest": (
        "import pytest\nassert pytest.main(['-qp', 'no:cacheprovider', 'test_it.py']) == 0",
        1,
    ),
    "command": ("!pytest --version\nassert _exit_code == 0", 1),
    "bashism": (
        "said = ![[ a ]] && echo y\n![[ a ]]\nassert (said, _exit_code) == (['y'], 0)",
        1,
    ),
    "settings": ("import decimal\ndecimal.getcontext().prec = 2\n%store value", 1),
    "kept_settings": ("assert str(decimal.Decimal(1) / 3) == '0.33'", 1),
    "shared_value": ("import multiprocessing\nassert multiprocessing.Value('i', 3).value", 1),
    "main_module": ("assert globals().keys() >= {'__spec__', '__doc__', '__package__'}", 1),
    "submodule": ("import xmlrpc\nassert xmlrpc.client", 1),
    "slow": ("import time\ntime.sleep(60)", 0),
    "after_slow": ("assert value == 5", 1),
}
CONFIG = """
c.Execute.timeout_func = lambda cell: 1 if "sleep(60)" in cell.source else 100
c.IgnorePattern.enabled, c.IgnorePattern.pattern = True, "never mind"
c.Autograde.exclude_overwriting = {"ps": ["mine.py"]}
c.LateSubmissionPlugin.penalty_method = "zero"
c.CourseDirectory.ignore = [".ipynb_checkpoints", "__pycache__", "*.bak"]
"""


def standing(submission):
    return {
        each.name: (
            {grade.name: grade.auto_score for grade in each.grades},
            {comment.name: comment.auto_comment for comment in each.comments},
            each.late_submission_penalty or 0,
        )
        for each in submission.notebooks
    } | {"time": submission.timestamp}


def left_in(folder):
    files = (p for p in folder.rglob("*") if p.is_file() and "__pycache__" not in p.parts)
    return {
        str(path.relative_to(folder)): (
            path.stat().st_mode,
            path.suffix == ".ipynb" or path.read_text(),
        )
        for path in files
        if path.name != ".grader-receipt"
    }


@pytest.fixture
def room(classroom, monkeypatch, tmp_path):
    """With every kind of cell."""
    monkeypatch.setenv("SHELL", "/bin/bash")
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    pytest.importorskip("matplotlib")
    pytest.importorskip("ipywidgets")
    task = labelled(markdown_cell("Draw it."), "task", task=True, locked=True, points=1)
    first = [*DOUBLING, *(check(tag, text) for tag, (text, _) in CELLS.items())]
    first += [essay("written"), essay("blank"), answer("by_hand", "1", grade=True, points=1), task]
    second = [check("shared", "assert open('log.txt').read() == 'kept' and 'value' not in dir()")]
    second += [check("stored", "%store -r value\nassert value == 5")]
    second += [check("precision", "import numpy\n%precision 2\nnumpy.float64(1 / 3)")]
    provided = {
        "data.csv": "a,b\n1,2\n",
        "spare.txt": "",
        ".key": "k",
        "test_it.py": "def test(): pass",
    }
    provided |= dict.fromkeys(("helper.py", "mine.py"), "origin = 'instructor'")
    room = classroom({"one": first, "two": second}, files=provided, config=CONFIG)
    with room.api().gradebook as book:
        book.update_or_create_assignment("ps", duedate=DUE)
    work = room.work(double=DOUBLE, written="I think so.", by_hand="2", test_root="# deleted")
    folder = room.hand_in("ada", work)
    room.hand_in("ada", room.work("two"), file="two.ipynb")
    write_files(folder, dict.fromkeys(("helper.py", "mine.py", "x.bak"), "origin = 'student'"))
    late = room.work("two", shared="# edited").add("%store -z", after="shared")
    room.hand_in("late", late, file="two.ipynb", time=LATE)
    return room


def test_every_kind_of_cell_earns_its_mark(room):
    (room.root / "source" / "ps" / "one.ipynb").unlink()  # nbgrader can do without it too
    assert "Cell warning lost its marks only to a warning" in room.autograde()[1]
    marks = room.marks()["ada"]
    assert {tag: marks[tag] for tag in CELLS} == {tag: mark for tag, (_, mark) in CELLS.items()}
    assert (marks["shared"], marks["stored"], marks["precision"]) == (1, 1, 0.33)


@pytest.mark.slow
def test_every_kind_of_cell_earns_and_leaves_what_it_does_in_nbgrader(room):
    for student in ("ada", "late"):
        assert room.api().autograde("ps", student)["success"]
    stock, stock_files = room.stored(standing), left_in(room.root / "autograded")
    stock_cells, stock_marks = room.autograded("ada").cells, room.marks()["ada"]
    assert {tag: stock_marks[tag] for tag in CELLS} == {t: m for t, (_, m) in CELLS.items()}
    shutil.rmtree(room.root / "autograded")
    with room.api().gradebook as book:
        for student in stock:
            book.remove_submission("ps", student)

    code, said = room.autograde()
    assert room.marks()["ada"] == stock_marks
    assert (code, room.stored(standing)) == (0, stock)
    assert left_in(room.root / "autograded") == stock_files
    assert "Cell warning lost its marks only to a warning" in said
    assert "your own solution fails partial, stderr" in said
    ours = room.autograded("ada")
    for cell, model in zip(ours.cells[1:], stock_cells, strict=True):
        assert (cell["source"], cell.get("execution_count")) == (
            model["source"],
            model.get("execution_count"),
        )
    assert ours.cell("printing")["outputs"][0]["text"] == "so far so good\n"
    assert ours.cell("plot")["outputs"][0]["data"]["image/png"].startswith("iVBOR")
    valid = nbformat.reads(ours.text(), 4)
    nbformat.validate(valid)
    MetadataValidator().validate_nb(valid)
    assert room.api().get_autograded_students("ps") == {"ada", "late"}
    assert room.api().generate_feedback("ps", "ada")["success"]


def test_a_class_on_warm_workers_with_its_own_random_numbers(classroom):
    draw = [code("import numpy as np"), answer("draw", "print(np.random.rand())")]
    room = classroom({"one": [*DOUBLING, *draw]})
    students = [f"s{number}" for number in range(5)]
    for student in students:
        room.hand_in(student, room.solved())
    room.hand_in("s0", room.work(double=DOUBLE, draw="print(np.random.rand())"))
    assert "5 submissions marked." in room.autograde(jobs=2)[1]
    assert [sum(room.marks()[student].values()) for student in students] == [2, 3, 3, 3, 3]
    drawn = {room.autograded(student).cell("draw")["outputs"][0]["text"] for student in students}
    assert (len(drawn), room.flagged()) == (5, set())

    assert "0 submissions marked, 5 up to date." in room.autograde()[1]
    room.hand_in("s0", room.solved())
    said = room.autograde()[1]
    assert "1 submission marked, 4 up to date." in said and "s0  test_root: 0 → 1" in said
    write_files(room.root / "source" / "ps", {"data.txt": "new"})
    assert "1 submission marked." in room.autograde(student="s1")[1]


@pytest.mark.slow
def test_warming_up_leaves_no_trace(classroom):
    pytest.importorskip("matplotlib")
    start = answer("start", "import matplotlib.pyplot as plt")
    draws = check("draws", "plt.title(r'$\\no_such_symbol$');")
    room = classroom({"one": [start, draws, check("closed", "assert not plt.get_fignums()")]})
    first = {
        "plain": "",
        "ioff": "plt.ioff()",
        "debug": "import sys; assert not hasattr(sys, 'last_value')",
    }
    for student, text in first.items():
        room.hand_in(student, room.work(start=f"{start['source']}\n{text}"))
    room.hand_in("agg", room.work(start=f"import matplotlib as m\nm.use('agg')\n{start['source']}"))
    room.autograde()
    assert not room.autograded("debug").cell("start")["outputs"]
    shown, never_drawn = {"draws": 0, "closed": 1}, {"draws": 1, "closed": 0}
    assert room.marks() == dict.fromkeys(first, shown) | {"agg": never_drawn}


def test_old_metadata_an_unknown_python_kernel_and_no_release_folder(classroom):
    kernel = {"name": "conda-env-class-py", "display_name": "Class", "language": "python"}
    room = classroom(metadata={"kernelspec": kernel})
    work = room.work(double=DOUBLE, root=ROOT)
    for cell in work.cells:
        role(cell).pop("schema_version", None)
    room.hand_in("ada", work)
    shutil.rmtree(room.root / "release")
    assert room.autograde()[0] == 0
    assert (room.marks()["ada"], room.flagged()) == ({"test_double": 2, "test_root": 1}, set())


def test_the_courses_own_preprocessors_folders_and_database(classroom, tmp_path):
    config = f"""
from nbgrader import preprocessors as p
class Mend(p.NbGraderPreprocessor):
    def preprocess_cell(self, cell, resources, index):
        cell.source = cell.source.replace("retrun", "return")
        return cell, resources
c.Autograde.sanitize_preprocessors = [p.ClearOutput, p.OverwriteCells, Mend]
c.CourseDirectory.autograded_directory = "graded"
c.CourseDirectory.db_url = "sqlite:///{tmp_path}/marks.db"
"""
    room = classroom(config=config)
    room.hand_in("ada", room.work(double=DOUBLE.replace("return", "retrun")))
    assert room.autograde()[0] == 0
    assert room.api().get_submission("ps", "ada")["score"] == 2
    assert (room.root / "graded" / "ada" / "ps" / "one.ipynb").exists()

    with (room.root / "nbgrader_config.py").open("a") as file:
        file.write("class Own(p.Execute): pass\n")
        file.write("c.Autograde.autograde_preprocessors = [p.Execute, Own, p.SaveAutoGrades]\n")
    with pytest.raises(UsageError, match="The preprocessor Own changes or follows a step"):
        room.autograde(force=True)
    with (room.root / "nbgrader_config.py").open("a") as file:
        file.write("c.Execute.extra_arguments = ['--HistoryManager.enabled=False', '--pylab']\n")
    with pytest.raises(UsageError, match="can't give its kernel --pylab"):
        room.autograde(force=True)


def test_taking_over_from_nbgrader_keeps_what_was_marked_by_hand(classroom):
    room = classroom({"one": [*DOUBLING, essay("why")]})
    folder = room.hand_in("ada", room.work(double=DOUBLE, why="So."), time=LATE)
    assert room.api().autograde("ps", "ada")["success"]
    with room.api().gradebook as book:
        grade = book.find_grade("why", "one", "ps", "ada")
        grade.manual_score, grade.needs_manual_grade = 1.5, False
        book.db.commit()
    (folder / "timestamp.txt").unlink()
    said = room.autograde()[1]
    assert "changed" not in said and "To review" not in said
    assert room.stored(lambda s: (s.score, s.timestamp.day)) == {"ada": (3.5, 3)}


def test_a_kernel_of_another_python_is_refused_until_this_one_is_allowed(classroom, monkeypatch):
    room = classroom(metadata={"kernelspec": {"name": "other", "display_name": "Other"}})
    kernel = {"argv": ["/other/bin/python"], "language": "python", "display_name": "Other"}
    write_files(room.root, {"jupyter/kernels/other/kernel.json": json.dumps(kernel)})
    monkeypatch.setenv("JUPYTER_PATH", str(room.root / "jupyter"))
    room.hand_in("ada", room.solved())
    with pytest.raises(UsageError, match=r"which runs /other/bin/python.*use_this_python = true"):
        room.autograde()
    (room.root / "grader.toml").write_text("use_this_python = true")
    assert "mean 3" in room.autograde()[1]


def test_another_languages_kernel_is_refused(classroom):
    room = classroom(metadata={"kernelspec": {"name": "ir", "display_name": "R", "language": "R"}})
    room.hand_in("ada", room.work())
    with pytest.raises(UsageError, match=r"one\.ipynb needs the kernel ir, for R"):
        room.autograde()
    assert room.marks() == {}
