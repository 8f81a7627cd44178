import csv
import io
import re

import pytest

from classes.forked import grader
from classes.samples import ONLY, RIGHT, WRONG, zipped
from grader.encoding import decode
from grader.errors import UsageError
from grader.lms.downloads import open_download
from grader.lms.gradebook import Gradebook
from grader.lms.handins import HandIn, Person, known_by
from grader.lms.roster import Roster
from grader.lms.service import Clues
from grader.results import SubmissionResult
from support import COURSE, write_files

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
BLACKBOARD = """\
"Last Name"\t"First Name"\t"Username"\t"Student ID"\t"Total [Total Pts: up to 100 Score] |1"\t\
"Lab [Total Pts: 100 Score] |2"\r
"Núñez"\t"José"\t"s_101"\t"102"\t""\t"Needs Grading"\r
"Chen"\t"Bo"\t"s_102"\t"101"\t""\t""\r
"""
BRIGHTSPACE = """\
OrgDefinedId,Username,Last Name,First Name,Lab 1 Points Grade <Numeric MaxPoints:11 Weight:5>,\
Lab 1 Text Grade <Text>,End-of-Line Indicator
#20231001,#ada,Lovelace,Ada,,,#
#397063,#bo,Chen,Bo,,,#
#20231003,#cy1,Diaz,Cy,,,#
#20231004,#cy2,Diaz,Cy,,,#
"""


def rows_of(path):
    text = decode(path.read_bytes())
    separator = max(",;\t", key=text.partition("\n")[0].count)
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=separator))


def fill(folder, content, marks, column=None, out_of=None):
    """`marks` gives each submission's authors and score out of 10."""
    roster = Roster(write_files(folder, {"in.csv": content}) / "in.csv", COURSE, column, out_of)
    entries = [HandIn(name, None, people) for name, (people, _) in marks.items()]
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
        CANVAS.replace("Points Possible", "Puntos posibles"),
        CANVAS.replace("50.00", "5.000E+01").replace("(12)", "（12）"),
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
        (CANVAS, "Final Score", "takes no points"),
        (CANVAS, "ID", '"ID" takes no points'),
        (CANVAS.replace("50.00", "0"), "Lab 1", "must be a number above 0"),
        (CANVAS.replace(".00", "").replace("50", '"1,000"'), "Lab 1", "could be 1 or 1000"),
        (BLACKBOARD.replace("100 Score", "100 Percentage"), None, "Score as its primary display"),
        (BLACKBOARD, "Total [Total Pts: up to 100 Score] |1", "takes no points"),
        (re.sub(" <Numeric.*?>", "", BRIGHTSPACE), None, "no maximum .* --out-of"),
        (BRIGHTSPACE, "End-of-Line Indicator", "takes no points"),
        (GRADEBOOK, "Course total (Real)", "takes no points"),
        (zipped({"xl/workbook.xml": ""}), None, "a spreadsheet. Save it as CSV"),
        (CANVAS + "a,1,2,3,4,5,6,7,8", "Lab 1", "more cells than the header"),
        ("name,mark\nada,1", None, "no row is the header"),
        (CANVAS.partition("\n")[0], "Lab 1", "lists nobody"),
    ],
)
def test_a_roster_that_cannot_be_used_says_why(tmp_path, content, column, cause):
    with pytest.raises(UsageError, match=cause):
        fill(tmp_path, content, {}, column)


def fill_from_download(folder, content, files):
    """Each learner scores 10, then 9, and so on, in the order of their ids."""
    write_files(folder, {"in.csv": content, "class.zip": zipped(dict.fromkeys(files, ""))})
    roster = Roster(folder / "in.csv", COURSE)
    with open_download(folder / "class.zip", Clues(COURSE, None, roster.has)) as (handins, *_):
        results = [SubmissionResult(h.id, "graded", 10 - n, 10) for n, h in enumerate(handins)]
        said = Gradebook(roster, handins).write(results, folder / "out.csv")
    grades = [row[roster.column] for row in rows_of(folder / "out.csv")[1:]]
    return grades, "\n".join(line.text for line in said)


def test_a_blackboard_gradebook_is_filled_by_whole_user_names_on_its_own_scale(tmp_path):
    files = [f"lab_one_s_{n}_attempt_2025-01-02-09-00-00_he.py" for n in (101, 102)]
    _, said = fill_from_download(tmp_path, BLACKBOARD.encode("utf-16"), files)
    expected = BLACKBOARD.replace("Needs Grading", "100").replace('""\r', '"90"\r')
    assert (tmp_path / "out.csv").read_bytes() == expected.encode("utf-16")
    assert "replaced" not in said


def test_a_blackboard_user_name_is_not_taken_for_a_student_number(tmp_path):
    files = [f"Lab_{n}_attempt_2025-01-02-09-00-00_he.py" for n in (101, 102)]
    assert fill_from_download(tmp_path, BLACKBOARD.replace("s_", ""), files)[0] == ["100", "90"]


def test_a_canvas_groups_grade_goes_to_its_member_and_not_to_user_1(tmp_path):
    roster = "Student,ID,Lab (5)\nPoints Possible,,20\nAdmin,1,\nAda,101,\n"
    grades, _ = fill_from_download(tmp_path, roster, ["team_1_101_9001_forward.py"])
    assert grades == ["20", "", "20"]


@pytest.mark.parametrize(
    ("authors", "grades", "said"),
    [
        (["397063-7 - Ada Lovelace", "5-7 - Chen, Bo"], ["11", "9.9", "", ""], "2 were matched by"),
        (
            ["8-7 - Ada Lovelace", "9-7 - Cy Diaz"],
            ["11", "", "", ""],
            "several rows have this name",
        ),
        (["8-7 - Ada Lovelace", "9-7 - Ada Lovelace"], ["", "", "", ""], "several submissions"),
        (["8-7 - Ada Lovelace", "9-7 - Bo Chen Li"], ["11", "", "", ""], "no row has this name"),
        (["8-7 - Cy Diaz 20231004", "9-7 - 20231003 - Cy Diaz"], ["", "", "9.9", "11"], "2 grades"),
    ],
)
def test_a_brightspace_learner_is_matched_by_number_or_by_a_name_that_no_other_has(
    tmp_path, authors, grades, said
):
    files = [f"{author} - Sep 24, 2024 926 PM/he.py" for author in authors]
    filled, lines = fill_from_download(tmp_path, BRIGHTSPACE, files)
    assert (filled, said in lines) == (grades, True)
    assert rows_of(tmp_path / "out.csv")[1] == [
        *("#20231001", "#ada", "Lovelace", "Ada", grades[0], "", "#")
    ]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Student;ID;Lab (5)|Points Possible;;10,00|Núñez, José;1;|Bo;2;7,50|", "7,04"),
        ("Student;ID;Lab (5)|Points Possible;;10.00|Núñez, José;1;|Bo;2;7.50|", "7.04"),
        ("Student;ID;Lab (5)|Points Possible;;10|Núñez, José;1;|Bo;2;7|", "7,04"),
        ("sep=;|Student;ID;Lab (5)|Points Possible;;1.000,00|Núñez, José;1;|Bo;2;7,50|", "704"),
        ('Student,ID,Lab (5)|Points Possible,,"10,00"|José,1,|Bo,2,"7,50"|', '"7,04"'),
        ("Student\tID\tLab (5)|Points Possible\t\t10|José\t1\t|Bo\t2\t7.5|", "7.04"),
    ],
)
def test_a_roster_comes_back_as_it_was_written(tmp_path, before, after, encoding, newline):
    content = before.replace("|", newline)
    fill(tmp_path, content.encode(encoding), {"1": (known_by("1"), 7.04)})
    expected = content.replace(f"{newline}Bo", f"{after}{newline}Bo")
    assert (tmp_path / "out.csv").read_bytes() == expected.encode(encoding)


def test_a_grade_that_is_replaced_is_listed_and_one_that_stands_is_not(tmp_path):
    roster = "Student,ID,Lab (5)\nPoints Possible,,10\nA,1,4.00\nB,2,5.00\nC,3,\nD,4,9\nE,5,B+\n"
    marks = {n: (known_by(n), None if n == "4" else 5) for n in "12345"}
    grades, said = fill(tmp_path, roster, marks)
    assert grades[1:] == ["5", "5.00", "5", "9", "5"]
    assert "Grades that were replaced\n  A (1): 4.00 → 5\n  E (5): B+ → 5\n\n" in said
    assert "D (4): the submission has no mark; 9 stays" in said


def test_out_of_scales_only_a_roster_that_has_no_maximum(tmp_path):
    marks = {"ada": (known_by("007"), 5)}
    assert fill(tmp_path, GRADEBOOK, marks, out_of=100)[0] == ["50"]
    with pytest.raises(UsageError, match=r"is out of 50\.00: leave out --out-of"):
        fill(tmp_path, CANVAS, marks, "Lab 1", out_of=100)


def test_someone_in_two_sections_gets_the_grade_in_both_rows(tmp_path):
    roster = "Student,ID,Section,Lab (5)\nAda,1,A,\nAda,1,B,\n"
    assert fill(tmp_path, roster, {"1": (known_by("1"), 5)})[0] == ["5", "5"]


def test_a_locked_moodle_grade_is_left_alone(tmp_path):
    roster = "Identifier,Grade,Maximum Grade,Grade can be changed\nParticipant 1,3,10,No\n"
    grades, said = fill(tmp_path, roster, {"a": (participant("1", "Ada"), 5)})
    assert (grades, "the grade is locked" in said) == (["3"], True)
