"""`grader run --code`: a flat folder for each learner, beside one of the stubs."""

import json

from classes.forked import grader
from classes.samples import ONLY, RIGHT, WRONG, zipped
from support import COURSE, write_files


def notebook(*sources):
    cells = [{"cell_type": "code", "metadata": {}, "source": source} for source in sources]
    return json.dumps({"nbformat": 4, "nbformat_minor": 2, "metadata": {}, "cells": cells})


def test_each_learners_code_is_written_as_plain_python(tmp_path):
    files = {
        "Ada Lovelace/exercises/parameters.py": f"import util\n{WRONG}",
        "Ada Lovelace/exercises/util.py": "ONE = 1",
        "Ada Lovelace/exercises/he.py": COURSE.stub("he"),
        "Ada_Lovelace.zip": zipped({"hw/Parameters (1).py": RIGHT}),
        "cy.ipynb": notebook("%matplotlib inline\nSCALE = 1", WRONG.replace("a * b", "SCALE * a")),
        "di.zip": "damaged",
    }
    write_files(tmp_path / "class", files)
    arguments = ["run", "--class", "class", *ONLY, "--only", "he", "--code", "out"]
    grader(*arguments, cwd=tmp_path)
    out = tmp_path / "out"
    written = {p.relative_to(out).as_posix(): p.read_text("utf-8") for p in out.rglob("*.py")}
    for name, text in written.items():
        compile(text, name, "exec")
    (namesake,) = (out / "submissions").glob("Ada_Lovelace_*")
    cells = written.pop("submissions/cy/parameters.py")
    assert "SCALE = 1" in cells and "SCALE * a" in cells
    assert written == {
        "stubs/he.py": COURSE.stub("he"),
        "stubs/parameters.py": COURSE.stub("parameters"),
        "submissions/Ada_Lovelace/parameters.py": f"import util\n{WRONG}",
        "submissions/Ada_Lovelace/util.py": "ONE = 1\n",
        f"submissions/{namesake.name}/parameters.py": RIGHT,
    }

    (tmp_path / "class" / "cy.ipynb").unlink()
    write_files(out, {"results.jplag": "kept"})
    grader(*arguments, cwd=tmp_path)
    assert not (out / "submissions" / "cy").exists()
    assert (namesake.exists(), (out / "results.jplag").exists()) == (True, True)
