"""Any nbgrader assignment, marked by stock nbgrader and by us. It stops if a cell's marks differ.

NOTEBOOKS in the environment lists source notebooks, as PATH does; the default is nbgrader's own
example. Stock nbgrader runs them unconfined. A third of the class solves every cell, a third every
other cell, and a third none. CLASS_SIZE sets its size. With ESTIMATE=1, a time that would take long
to measure is drawn as a line through two small classes. COURSES names a folder to keep courses in.
"""

import os
import shutil
import sqlite3
import sys
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path
from statistics import geometric_mean

from benchmarks.timing import timed
from grader.notebooks.nodes import load_notebook, role, save_notebook, tag_of
from support import BIN, write_files

SIZE, ESTIMATE = int(os.environ.get("CLASS_SIZE", 198)), bool(os.environ.get("ESTIMATE"))
STOCK, OURS = [BIN / "nbgrader", "autograde", "a"], [BIN / "grader", "nbgrader", "autograde", "a"]
EXAMPLE = Path(find_spec("nbgrader").origin).parent / "docs/source/user_guide/source/ps1"
SOLVES = (lambda place: True, lambda place: place % 2 == 0, lambda place: False)
MARKS = """
    select s.student_id, c.name, g.auto_score from grade g join base_cell c on c.id = g.cell_id
    join submitted_notebook n on n.id = g.notebook_id
    join submitted_assignment s on s.id = n.assignment_id where s.student_id in ('0', '1', '2')
"""


def released(path, root):
    if not (root / "release").exists():
        leave_out = shutil.ignore_patterns("*.ipynb", ".*")
        source = shutil.copytree(path.parent, root / "source" / "a", ignore=leave_out)
        solved = load_notebook(path)
        solved["metadata"]["kernelspec"] = {"name": "python3", "display_name": "Python 3"}
        save_notebook(source / "work.ipynb", solved)
        write_files(root, {"nbgrader_config.py": "c.CourseDirectory.course_id = 'c'"})
        timed([BIN / "nbgrader", "update", "source"], root)
        timed([BIN / "nbgrader", "generate_assignment", "a"], root, codes=(0,))
    return root


def work_of(student, root):
    solved = {tag_of(c): c["source"] for c in load_notebook(root / "source/a/work.ipynb")["cells"]}
    work = load_notebook(root / "release/a/work.ipynb")
    for place, cell in enumerate(c for c in work["cells"] if role(c).get("solution")):
        text = solved[tag_of(cell)] if SOLVES[student % 3](place) else cell["source"]
        cell["source"] = f"{text}\n# {student}" if cell["cell_type"] == "code" else text
    return work


def marking(command, course, size, root):
    """Its seconds on a fresh class of this size, and the marks of the first three."""
    shutil.rmtree(root, ignore_errors=True)
    shutil.copytree(course, root, ignore=shutil.ignore_patterns("submitted"))
    for student in range(size):
        folder = shutil.copytree(root / "release" / "a", root / "submitted" / str(student) / "a")
        save_notebook(folder / "work.ipynb", work_of(student, root))
    seconds = timed(command, root).seconds
    with closing(sqlite3.connect(root / "gradebook.db")) as database:
        return seconds, set(database.execute(MARKS))


def line_through(first, second):
    (few, sooner), (more, later) = first, second
    return later + (later - sooner) / (more - few) * (SIZE - more)


def main(scratch):
    names = os.environ.get("NOTEBOOKS", str(EXAMPLE / "problem1.ipynb")).split(os.pathsep)
    root, ratios, start_up = scratch / "class", [], None
    for path in map(Path, filter(None, names)):
        kept = Path(os.environ.get("COURSES", scratch), f"{path.parent.name}-{path.stem}")
        course = released(path, kept)
        stock, expected = marking(STOCK, course, 3 if ESTIMATE else SIZE, root)
        if ESTIMATE:
            start_up = start_up or timed(STOCK, root).seconds  # it skips all three
            stock = line_through((0, start_up), (3, stock))
        if is_slow := ESTIMATE and stock > 2.2 * SIZE:
            few, _ = marking(OURS, course, 6, root)
            more, marks = marking(OURS, course, 24, root)
            ours = line_through((6, few), (24, more))
        else:
            ours, marks = marking(OURS, course, SIZE, root)
        if marks != expected or not marks:
            sys.exit(f"{path}: these marks differ from stock nbgrader's: {marks ^ expected}")
        ratios.append(stock / ours)
        print(
            f"{path.stem}, {SIZE} submissions: {'about ' * is_slow}{ours:.1f} s  |  stock: "
            f"{'about ' * ESTIMATE}{stock:.0f} s  |  {ratios[-1]:.1f}× faster (goal: 2×)",
            flush=True,
        )
    print(f"geometric mean: {geometric_mean(ratios):.1f}× faster (goal: 20×)")
