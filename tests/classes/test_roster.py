import csv
import re

import pytest

from classes.samples import ONLY, RIGHT, WRONG, zipped
from grader.errors import UsageError
from grader.lms.cohort import Entry, Person, known_by
from grader.lms.gradebook import Gradebook
from grader.lms.roster import Roster
from grader.results import SubmissionResult
from support import COURSE, grader, write_files

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Essay (11),Lab 1 (12),Final Score
,,,,,,Manual Posting,
    Points Possible,,,,,10.00,50.00,(read only)
"Lovelace, Ada",101,007,ada,A,7.00,,70
"Lovelace, Ada",102,008,bo,A,-1.00,3.00,70
"=Núñez, José",103,101,cy,A,,EX,
"""
WORKSHEET = """\
\ufeffIdentifier,Full name,Group,Grade,Maximum Grade,Last modified (grade),Feedback comments
Participant 11,Ada O'Neil,Team A,,"20,00",-,- good
Participant 12,Bo Chen,Team B,,"20,00",-,
Participant 13,Cy Diaz,Team B,,"20,00",-,
"""
GRADEBOOK = """\
First name,Last name,ID number,Email address,Assignment: Lab 1 (Real),Course total (Real)
Ada,Lovelace,007,Ada@example.org,-,-
"""


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def fill(folder, content, marks, column=None):
    """`marks` gives each submission's authors and score out of 10."""
    roster = Roster(write_files(folder, {"in.csv": content}) / "in.csv", COURSE, column)
    entries = [Entry(name, None, people) for name, (people, _) in marks.items()]
    results = [SubmissionResult(name, "graded", score, 10) for name, (_, score) in marks.items()]
    said = Gradebook(roster, entries).write(results, folder / "out.csv")
    grades = [row[roster.column] for row in rows_of(folder / "out.csv")[1:]]
    return grades, "\n".join(line.text for line in said)


def participant(number, name):
    return (Person((("participant", number),), name),)


def test_a_canvas_download_fills_its_gradebook_and_changes_nothing_else(tmp_path):
    work = {"lovelaceada_101_1_parameters.py": RIGHT, "lovelaceada_999_2_parameters.py": WRONG}
    write_files(tmp_path, {"class.zip": zipped(work), "in.csv": CANVAS})
    roster = ["--roster", "in.csv", "--grades", "out.csv", "--column", "lab 1"]
    done = grader("run", "--class", "class.zip", *ONLY, *roster, cwd=tmp_path)
    expected = rows_of(tmp_path / "in.csv")
    expected[3][6], expected[5][0] = "50", "'=Núñez, José"
    assert rows_of(tmp_path / "out.csv") == expected
    assert "lovelaceada_999: no row has this id" in done.stdout
    assert "Lovelace, Ada (102): no submission" in done.stdout


def test_the_roster_of_another_lms_is_refused_before_the_marking(tmp_path):
    work = {"lovelaceada_101_1_parameters.py": RIGHT}
    write_files(tmp_path, {"class.zip": zipped(work), "in.csv": WORKSHEET})
    roster = ["--roster", "in.csv", "--grades", "out.csv"]
    done = grader("run", "--class", "class.zip", *ONLY, *roster, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert "matches no submission. lovelaceada_101: the roster has no ids" in done.stderr
    assert not (tmp_path / "out.csv").exists()


@pytest.mark.parametrize(
    "saved",
    [
        CANVAS.replace("\n", "\r\n").encode("utf-8-sig"),
        "Exported today\n\n" + CANVAS.replace("\n", "\n,,\n"),
        CANVAS.replace(",", ";").replace(".00", ",00"),
        CANVAS.replace(",", "\t").upper(),
        re.sub(r'(?m)^(".*"|[^,]*),(.*)$', r"\2,\1", CANVAS),
    ],
)
def test_a_roster_that_a_spreadsheet_saved_gives_the_same_grades(tmp_path, saved):
    grades, _ = fill(tmp_path, saved, {"ada": (known_by("ada"), 5)}, "Lab 1")
    assert grades[2] == "25"


def test_nobody_is_guessed_and_no_grade_is_lost(tmp_path):
    marks = {
        "101": (known_by("101"), 10),  # one person's Canvas id, and another's student number
        "Lovelace, Ada": (known_by("Lovelace, Ada"), 10),
        "ada": (known_by("ada"), None),
        "bo": (known_by("bo"), 10),
        "008": (known_by("008"), 0),
        "cy": (known_by("cy"), 10),
    }
    grades, said = fill(tmp_path, CANVAS, marks, "Lab 1")
    assert grades[2:] == ["", "3.00", "EX"]
    for cause in ("101: it fits several rows", "has no mark", "match: bo, 008", "excused"):
        assert cause in said


def test_a_moodle_worksheet_takes_participants_and_groups(tmp_path):
    marks = {
        "a": (participant("11", "Ada ONeil"), 5),
        "b": (participant("11", "Team B"), 10),
        "c": (participant("12", "Team C"), 0),
    }
    grades, said = fill(tmp_path, WORKSHEET, marks)
    assert grades == ["10", "20", "20"]
    assert "c: the row with this number is that of Bo Chen" in said
    assert rows_of(tmp_path / "out.csv")[1][-2:] == ["-", "- good"]


def test_a_moodle_gradebook_is_matched_by_email_and_never_by_participant_number(tmp_path):
    marks = {"a": (known_by("ada@example.org"), 7.5), "b": (participant("007", "Ada Lovelace"), 1)}
    grades, said = fill(tmp_path, GRADEBOOK, marks)
    assert grades == ["7.5"]
    assert "use the grading worksheet" in said


@pytest.mark.parametrize(
    ("content", "column", "cause"),
    [
        (CANVAS, None, r'--column. Assignments: "Essay \(11\)", "Lab 1 \(12\)"'),
        (CANVAS, "Lab 2", 'no single column "Lab 2"'),
        (CANVAS, "Final Score", "must be a number"),
        (CANVAS.encode("cp1252"), "Lab 1", "not UTF-8"),
        (CANVAS + "a,1,2,3,4,5,6,7,8", "Lab 1", "more cells than the header"),
        ("name,mark\nada,1", None, "no row is the header"),
        (CANVAS.partition("\n")[0], "Lab 1", "lists nobody"),
    ],
)
def test_a_roster_that_cannot_be_used_says_why(tmp_path, content, column, cause):
    with pytest.raises(UsageError, match=cause):
        fill(tmp_path, content, {}, column)
