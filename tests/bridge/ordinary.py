"""An nbgrader course as any instructor has one: grader has had no part in it."""

import textwrap

from nbgrader.api import Gradebook

from bridge.classroom import Work, hand_in
from grader.notebooks.command import autograde_here
from grader.notebooks.nodes import code_cell, load_notebook, markdown_cell, notebook, save_notebook
from grader.notebooks.summary import summary_lines
from support import write_files

KERNEL = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}


def code(text):
    return code_cell(textwrap.dedent(text).strip())


def labelled(cell, tag, **role):
    plain = {"schema_version": 3, "grade": False, "solution": False, "locked": False}
    return cell | {"metadata": {"nbgrader": plain | {"grade_id": tag} | role}}


def answer(tag, text, **role):
    return labelled(code(text), tag, solution=True, **role)


def check(tag, text, points=1):
    return labelled(code(text), tag, grade=True, locked=True, points=points)


def essay(tag, points=2):
    return labelled(markdown_cell("Because."), tag, grade=True, solution=True, points=points)


DOUBLING = [
    markdown_cell("# Doubling"),
    labelled(code("import math"), "setup", locked=True),
    answer(
        "double", "def double(x):\n    ### BEGIN SOLUTION\n    return 2 * x\n    ### END SOLUTION"
    ),
    check(
        "test_double",
        """
        assert double(1) == 2
        ### BEGIN HIDDEN TESTS
        assert double(-617) == -1234, "Negative numbers are numbers too."
        ### END HIDDEN TESTS
        """,
        points=2,
    ),
    markdown_cell("# Roots"),
    answer(
        "root",
        "def root(x):\n    ### BEGIN SOLUTION\n    return math.sqrt(x)\n    ### END SOLUTION",
    ),
    check("test_root", "assert root(9) == 3"),
]
DOUBLE, ROOT = "def double(x):\n    return x + x", "def root(x):\n    return math.sqrt(x)"


class Classroom:
    """Its assignment is called ps."""

    def __init__(self, root, api, notebooks, files=(), config="", metadata=KERNEL):
        self.root, self.api = root, lambda: api(root)
        settings = f"c.CourseDirectory.course_id = 'c'\n{config}\n"
        write_files(root, {"nbgrader_config.py": settings})
        write_files(root / "source" / "ps", dict(files))
        for name, cells in notebooks.items():
            numbered = [cell | {"id": f"id{number}"} for number, cell in enumerate(cells)]
            save_notebook(root / "source" / "ps" / f"{name}.ipynb", notebook(numbered, metadata))
        generated = self.api().generate_assignment("ps")
        assert generated["success"], generated

    def work(self, name="one", **answers):
        work = Work(load_notebook(self.root / "release" / "ps" / f"{name}.ipynb"))
        for tag, text in answers.items():
            work.cell(tag)["source"] = text
        return work

    def solved(self, name="one"):
        """The release, with the instructor's own answers."""
        source = load_notebook(self.root / "source" / "ps" / f"{name}.ipynb")["cells"]
        roles = ((cell["metadata"].get("nbgrader", {}), cell["source"]) for cell in source)
        return self.work(name, **{r["grade_id"]: text for r, text in roles if r.get("solution")})

    def hand_in(self, student, work, file="one.ipynb", **options):
        text = work if isinstance(work, str) else work.text()
        return hand_in(self.root, student, text, file=file, name="ps", **options)

    def autograde(self, **options):
        summary = autograde_here("ps", **{"jobs": 1} | options)
        return summary.exit_code, "\n".join(line.text for line in summary_lines(summary))

    def stored(self, read):
        """By student, what `read` gives for their submission."""
        with Gradebook(f"sqlite:///{self.root}/gradebook.db") as book:
            return {each.student_id: read(each) for each in book.assignment_submissions("ps")}

    def marks(self):
        return self.stored(lambda s: {g.name: g.auto_score for n in s.notebooks for g in n.grades})

    def flagged(self):
        flags = self.stored(lambda submission: any(each.flagged for each in submission.notebooks))
        return {student for student, is_flagged in flags.items() if is_flagged}

    def autograded(self, student, name="one"):
        return Work(load_notebook(self.root / "autograded" / student / "ps" / f"{name}.ipynb"))
