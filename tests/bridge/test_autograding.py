"""The fast way: regrading, late policy, and what it must never lose or give away."""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

import nbformat
import pytest
from nbgrader.api import Gradebook
from nbgrader.nbgraderformat import MetadataValidator
from nbgrader.utils import determine_grade

from bridge.classroom import FILE, LATE, NAME, Work, hand_in, right, wrong
from grader.errors import UsageError
from grader.marking.marker import Marker
from grader.notebooks.command import autograde_here
from grader.notebooks.nodes import code_cell, load_notebook, markdown_cell, save_notebook
from grader.notebooks.summary import summary_lines
from support import BIN, ENVIRONMENT, write_files


def autograde(student=None, force=False):
    summary = autograde_here(NAME, student, 1, force)
    return summary.exit_code, "\n".join(line.text for line in summary_lines(summary))


@pytest.fixture
def book(root):
    with Gradebook(f"sqlite:///{root}/gradebook.db") as gradebook:
        yield gradebook


def grade(book, student, tag="test-he"):
    book.db.rollback()
    return book.find_grade(tag, NAME, NAME, student)


def answered(root, source=None):
    return Work.released_in(root).answer(he=source or right("he")).text()


def configure(root, lines):
    with (root / "nbgrader_config.py").open("a") as stream:
        stream.write(f"{lines}\n")


def with_role(cell, tag, **role):
    plain = {"schema_version": 3, "grade": True, "solution": False, "locked": False, "points": 2}
    return cell | {"id": tag, "metadata": {"nbgrader": plain | {"grade_id": tag} | role}}


def test_what_it_leaves_is_what_nbgrader_expects(root, book, api):
    work = Work.released_in(root).answer(he=wrong("he")[0])
    work.add(dict(work.cell("answer-he"))).cells.remove(work.cell("test-he"))
    folder = hand_in(root, "ada", work.text())
    (folder / "link.png").symlink_to(root / "grader.toml")
    assert autograde()[0] == 0
    assert api(root).get_autograded_students(NAME) == {"ada"}
    assert not (root / "autograded" / "ada" / NAME / "link.png").exists()
    autograded = nbformat.read(root / "autograded" / "ada" / NAME / FILE, 4)
    nbformat.validate(autograded)
    MetadataValidator().validate_nb(autograded)
    assert 0 < grade(book, "ada").score < 10
    test_cell = nbformat.from_dict(Work(autograded).cell("test-he"))
    assert determine_grade(test_cell) == (grade(book, "ada").score, 10)


def test_only_stale_work_is_regraded_and_a_persons_marks_stay(root, book):
    hand_in(root, "ada", answered(root, wrong("he")[0]))
    hand_in(root, "bob", answered(root, wrong("he")[0]))
    assert "2 submissions marked." in autograde()[1]
    before = grade(book, "bob").auto_score
    marked = grade(book, "ada")
    marked.manual_score, marked.extra_credit = 7, 1
    book.find_comment("answer-he", NAME, NAME, "ada").manual_comment = "Close."
    book.db.commit()
    assert "0 submissions marked, 2 up to date." in autograde()[1]

    hand_in(root, "ada", answered(root), time=LATE)
    _, said = autograde()
    assert "1 submission marked, 1 up to date." in said
    assert f"ada  he: {before:g} → 10 (your mark of 7 stands)" in said
    assert (grade(book, "ada").score, grade(book, "ada").needs_manual_grade) == (8, True)
    assert book.find_comment("answer-he", NAME, NAME, "ada").comment == "Close."

    suite = root / "courses" / NAME / "solutions" / "suites" / "test_he.py"
    suite.write_text("def test_runs(learner):\n    learner.he_init(2, 2)\n")
    _, said = autograde()
    assert said.endswith(f"Marks that changed:\n  bob  he: {before:g} → 10")

    shutil.rmtree(root / "autograded" / "bob")
    assert "1 submission marked, 1 up to date." in autograde()[1]


def test_the_late_policy_applies_but_not_over_a_penalty_set_by_hand(root, book):
    configure(root, "c.LateSubmissionPlugin.penalty_method = 'zero'")
    late = ("excused", "extended", "marked", "waived")
    for student in late:
        hand_in(root, student, answered(root), time=LATE)
    hand_in(root, "prompt", answered(root))

    def penalties():
        book.db.rollback()
        notebooks = book.notebook_submissions(NAME, NAME)
        return {each.student.id: each.late_submission_penalty for each in notebooks}

    autograde()
    assert penalties() == dict.fromkeys(late, 10) | {"prompt": None}
    book.find_submission_notebook(NAME, NAME, "excused").late_submission_penalty = 2
    book.find_submission_notebook(NAME, NAME, "waived").late_submission_penalty = None
    book.grant_extension(NAME, "extended", days=2)
    grade(book, "marked").extra_credit = 1
    book.db.commit()
    expected = {"excused": 2, "extended": None, "marked": 11, "waived": None, "prompt": None}
    assert "extended  late penalty: 10 → 0" in autograde()[1]
    assert penalties() == expected
    autograde(force=True)
    assert penalties() == expected


def test_unreadable_work_has_no_mark_and_is_listed_until_it_is_marked_by_hand(root, book):
    hand_in(root, "cut", answered(root)[:300])
    hand_in(root, "none", "see my email", file="note.txt")
    hand_in(root, "when", answered(root), time="yesterday-ish")
    hand_in(root, "zoe", answered(root))
    for _ in range(2):
        code, said = autograde()
        assert code == 1
        for problem in (
            "cut   feedforward.ipynb is not",
            "none  Nothing of",
            "when  Its timestamp",
        ):
            assert problem in said
    assert (grade(book, "cut").auto_score, grade(book, "cut").needs_manual_grade) == (None, True)
    assert grade(book, "zoe").score == 10

    for each in book.find_submission_notebook(NAME, NAME, "cut").grades:
        each.manual_score, each.needs_manual_grade = 1, False
    book.db.commit()
    assert autograde("cut")[0] == 0

    hand_in(root, "zoe", "")
    assert autograde("zoe")[0] == 1
    assert (grade(book, "zoe").score, grade(book, "zoe").needs_manual_grade) == (10, True)


def test_work_beside_the_notebook_is_marked_and_shown_or_the_notebook_has_no_score(root, book):
    untouched = Work.released_in(root).choose(q1='"c"').text()
    write_files(hand_in(root, "script", untouched), {"he.py": right("he")})
    write_files(hand_in(root, "copy", untouched), {f"{NAME}-Copy1.ipynb": answered(root)})
    write_files(hand_in(root, "packed", untouched), {"work.7z": "7z"})
    assert autograde()[0] == 1
    assert [book.find_submission(NAME, each).score for each in ("script", "copy")] == [11, 11]
    shown = (root / "autograded" / "script" / NAME / FILE).read_text()
    assert "# Marked for he: he.py" in shown
    # In the formgrader, a link to the cell's own id would put the cursor in its score.
    assert 'href=\\"#marks-of-test-he' in shown and 'id=\\"marks-of-test-he' in shown
    assert grade(book, "packed").auto_score is None
    assert book.find_submission_notebook(NAME, NAME, "packed").flagged


def test_the_graders_own_failure_stores_nothing(root, book, monkeypatch):
    hand_in(root, "ada", answered(root))
    with monkeypatch.context() as patch:
        patch.setattr(Marker, "_mark_items", lambda *arguments, **options: 1 / 0)
        assert autograde()[0] == 3
    assert book.assignment_submissions(NAME) == []
    assert (autograde()[0], grade(book, "ada").score) == (0, 10)


def test_the_instructors_own_cells_and_points(root, book, api):
    path = root / "source" / NAME / FILE
    source = Work(load_notebook(path))
    source.cell("test-he")["metadata"]["nbgrader"]["points"] = 5
    hidden = "### BEGIN HIDDEN TESTS\nassert he_init(3, 2).size == 6\n### END HIDDEN TESTS"
    source.add(with_role(code_cell(hidden), "extra"))
    source.add(with_role(code_cell("print(1)"), "shown", solution=True))
    source.add(with_role(markdown_cell("Because."), "essay", solution=True))
    save_notebook(path, source.notebook)
    assert api(root).generate_assignment(NAME)["success"]
    work = Work.released_in(root)
    hand_in(root, "quiet", work.text())
    work.answer(he=right("he")).cell("essay")["source"] = "My *thoughts* on $x$."
    work.cell("shown")["source"] = "he_init(1, 1).shape"
    hand_in(root, "ada", work.text())

    assert autograde()[0] == 0
    assert grade(book, "ada").score == 5
    assert [grade(book, student, "extra").auto_score for student in ("ada", "quiet")] == [2, 0]
    autograded = Work(load_notebook(root / "autograded" / "ada" / NAME / FILE))
    assert autograded.cell("shown")["outputs"][0]["data"] == {"text/plain": "(1, 1)"}
    assert autograded.cell("essay")["source"] == "My *thoughts* on $x$."
    for tag in ("shown", "essay"):
        left = grade(book, "ada", tag)
        assert (left.auto_score, left.needs_manual_grade) == (None, True)
    assert grade(book, "quiet", "essay").auto_score == 0
    assert book.find_comment("essay", NAME, NAME, "quiet").comment == "No response."


def test_an_exercise_is_dropped_after_the_marking_by_its_points(root, book, api):
    hand_in(root, "ada", answered(root))
    autograde()
    grade(book, "ada").manual_score = 7
    book.db.commit()
    path = root / "source" / NAME / FILE
    source = Work(load_notebook(path))
    save_notebook(path, source.notebook | {"cells": source.cells[:-2] + source.cells[-1:]})
    assert not api(root).generate_assignment(NAME)["success"]
    with pytest.raises(UsageError, match="undo that edit"):
        autograde()

    source.cell("test-he")["metadata"]["nbgrader"]["points"] = 0
    save_notebook(path, source.notebook)
    assert api(root).generate_assignment(NAME)["success"]
    assert "he: 10 → 0 (your mark of 7 stands, though the most is 0)" in autograde()[1]


def test_a_second_notebook_in_the_assignment_is_run_confined(root, book, api):
    path = root / "source" / NAME / FILE
    second = load_notebook(path) | {"cells": [with_role(code_cell("assert True"), "own")]}
    save_notebook(path.with_name("second.ipynb"), second)
    assert api(root).generate_assignment(NAME)["success"]
    folder = hand_in(root, "ada", answered(root))
    shutil.copy(root / "release" / NAME / "second.ipynb", folder)
    assert api(root).autograde(NAME, "ada")["success"]
    assert book.find_submission(NAME, "ada").score == 12
    assert len(list((root / "autograded" / "ada" / NAME).glob("*.ipynb"))) == 2


def test_the_instructors_hooks_and_filters_hold(root, book):
    configure(
        root,
        "import pathlib\nc.CourseDirectory.student_id_exclude = 'bob'\n"
        "def mend(notebooks, **_):\n    path = pathlib.Path(notebooks[0])\n"
        "    path.write_text(path.read_text().replace('he_innit', 'he_init'))\n"
        "c.Autograde.pre_convert_hook = mend\n"
        "c.Autograde.post_convert_hook = lambda **_: pathlib.Path('done').touch()",
    )
    for student in ("ada", "bob"):
        hand_in(root, student, answered(root, right("he").replace("he_init", "he_innit")))
    assert "1 submission marked" in autograde()[1]
    assert (grade(book, "ada").score, (root / "done").exists()) == (10, True)


def test_a_killed_run_leaves_whole_submissions_and_the_next_one_finishes(root, book):
    students = [f"s{number:02}" for number in range(7)]
    for student in students:
        hand_in(root, student, answered(root, f"import time\ntime.sleep(0.3)\n{right('he')}"))
    command = [BIN / "grader", "nbgrader", "autograde", NAME, "--jobs", "1"]
    with subprocess.Popen(command, env=ENVIRONMENT) as process:
        while not list(root.glob(f"autograded/s*/{NAME}")) and process.poll() is None:
            time.sleep(0.02)
        os.kill(process.pid, signal.SIGKILL)
    saved = {each.student_id: each.score for each in book.assignment_submissions(NAME)}
    assert set(saved.values()) == {10}
    assert len(saved) < len(students)
    for folder in root.glob(f"autograded/s*/{NAME}"):
        assert folder.parent.name in saved
        nbformat.validate(nbformat.read(folder / FILE, 4))

    code, said = autograde()
    assert (code, "up to date" in said) == (0, True)
    assert [grade(book, student).score for student in students] == [10] * len(students)
    assert sorted(path.name for path in (root / "autograded").iterdir()) == students


def test_a_course_as_version_0_1_left_it_works_untouched(tmp_path, api, monkeypatch):
    files = json.loads(Path(__file__).with_name("released_course.json").read_text("utf-8"))
    with closing(sqlite3.connect(tmp_path / "gradebook.db")) as database:
        database.executescript(files.pop("gradebook.sql"))
    monkeypatch.chdir(write_files(tmp_path, files))
    for force in (False, True):
        summary = autograde_here("words", jobs=1, force=force)
        assert (summary.changes, list(summary.unreadable)) == ([], ["cut"])
        assert summary.scores == [4, 0]  # a mark by hand, and a late penalty
    assert api(tmp_path).autograde("words", "ada")["success"]
    assert api(tmp_path).generate_feedback("words", "ada")["success"]
    assert "4 / 6" in (tmp_path / "feedback" / "ada" / "words" / "words.html").read_text()


def test_each_misstep_gets_the_command_that_mends_it(root, tmp_path, monkeypatch):
    with pytest.raises(UsageError, match="run `nbgrader collect feedforward`"):
        autograde()
    with pytest.raises(UsageError, match="has no assignment ps1"):
        autograde_here("ps1")
    hand_in(root, "ada", answered(root))
    shutil.rmtree(root / "release")
    with pytest.raises(UsageError, match="run `nbgrader generate_assignment feedforward`"):
        autograde()
    configure(root, "import no_such_module")
    with pytest.raises(UsageError, match=r"nbgrader_config\.py can't be loaded.*no_such_module"):
        autograde()
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UsageError, match="Run this in an nbgrader course folder"):
        autograde()
