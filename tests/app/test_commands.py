"""The installed command, without a terminal."""

import zipfile

import pytest

from app.driving import RIGHT
from support import grader, write_files


def test_without_a_terminal_the_quiz_and_drills_read_their_input(kit):
    done = grader("quiz", "--interview", cwd=kit.root, input="2\n")
    assert done.returncode == 0 and "1 of 3 answered" in done.stdout
    assert "ight" not in done.stdout and "Question 2" not in done.stdout
    done = grader("quiz", "--drills", cwd=kit.root, input="1\n")
    assert "The answer is" in done.stdout and "0 of 1 right" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "inside", "said"),
    [
        ([], False, "grader start"),
        (["quiz"], False, "grader start"),
        (["quiz", "x"], True, "has numbers"),
    ],
)
def test_what_cannot_be_done_is_said_at_once(workspace, arguments, inside, said):
    done = grader(*arguments, cwd=workspace.root if inside else workspace.course.root)
    assert done.returncode == 2 and said in done.stderr


def test_without_a_terminal_a_bare_grader_prints_the_results(workspace):
    done = grader(cwd=workspace.root)
    assert done.returncode == 0 and "not started" in done.stdout


def test_a_missed_drill_is_reviewed_in_plain_lines(workspace):
    assert "Nothing is due" in grader("quiz", "--review", cwd=workspace.root).stdout
    grader("quiz", "--drills", cwd=workspace.root, input="1\n")
    assert (
        "review is tomorrow, with 1 card" in grader("quiz", "--review", cwd=workspace.root).stdout
    )


def test_practice_in_plain_lines_records_no_answer(bundled):
    done = grader("quiz", "--practice", cwd=bundled.root, input="4*3+4 + 2*4+2\n\nq\n")
    assert "Right. The first layer" in done.stdout and "1 of 2 right" in done.stdout
    assert "The right answer: A fully connected" in done.stdout
    assert not (bundled.root / "answers.toml").exists()


@pytest.mark.parametrize("from_kit", [False, True])
def test_provided_files_arrive_are_updated_and_are_not_packed(tmp_path, course, from_kit):
    provided = {"data/people.csv": b"\xff1 2\n", "units.py": b"INCH = 2.54\n"}
    write_files(course.root / "exercises", provided)
    source = (
        write_files(tmp_path / "kit", type(course)(course.root).kit()) if from_kit else course.root
    )
    grader("start", "work", "--course", source, cwd=tmp_path)
    work = tmp_path / "work"
    assert {name: (work / "exercises" / name).read_bytes() for name in provided} == provided

    mine = {"double.py": "from lib.ops import double\n", "lib/ops.py": RIGHT, "units.py": "# notes"}
    write_files(work / "exercises", mine)
    write_files(source / "exercises", {"data/people.csv": b"\xff1\n2\n", "data/new.txt": "new"})
    said = grader("start", "--update", cwd=work).stdout
    assert "Updated exercises/data/people.csv.\n" in said and "Added exercises/data/new.txt" in said
    assert (work / "exercises/data/people.csv").read_bytes() == b"\xff1\n2\n"
    assert (work / "exercises/units.py").read_bytes() == provided["units.py"]
    assert [path.read_text() for path in work.glob(".grader/backups/*")] == ["# notes"]

    (work / "answers.toml").write_text('[numbers]\neven = "b"\nshare = = lots\n')
    said = grader("pack", cwd=work).stdout
    assert (
        "still the stub: triple." in said
        and "2 questions with no" in said
        and "to share can't be" in said
    )
    with zipfile.ZipFile(work / "submission.zip") as archive:
        names = [
            "answers.toml",
            "exercises/double.py",
            "exercises/lib/ops.py",
            "exercises/triple.py",
        ]
        assert archive.namelist() == names
