"""Two learners are never merged, and one is never split. A doubt stops the run."""

import re

import pytest

import grader
from classes.forked import grader as command
from classes.samples import KEY, RIGHT, WRONG, zipped
from grader.errors import UsageError
from grader.lms.downloads import open_download
from grader.lms.service import Clues
from support import COURSE, solution, write_files

AT = "_attempt_2025-01-02-09-00-00"


def learners(folder, names, layout=None):
    files = names if isinstance(names, dict) else dict.fromkeys(names, RIGHT)
    (folder / "class.zip").write_bytes(zipped(files))
    with open_download(folder / "class.zip", Clues(COURSE, layout)) as cohort:
        return [handin.id for handin in cohort.handins]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["team_1_101_9001_forward.py"], ["team_1_101"]),
        (["alpha_1_101_9001_he.py", "alpha_2_102_9002_he.py"], ["alpha_1_101", "alpha_2_102"]),
        (["team_101_202_9001_he.py", "team_102_203_9002_he.py"], ["team_101_202", "team_102_203"]),
        (["x_101_202_9001_he.py", "x_101_202_9002_forward.py"], ["x_101_202"]),
        (["x_2024_101_9001_he.py"], ["x_2024_101"]),
        (["team_1_LATE_101_9001_2_he.py", "team_2_102_text.html"], ["team_1_101", "team_2_102"]),
        (["ada_101_9001_1_he.py", "ada_101_9002_2_forward.py"], ["ada_101"]),
        (["ada_101_9001_20231001_he.py", "bo_102_9002_he.py"], ["ada_101", "bo_102"]),
        (["ada_101_9001_20231001_hw.zip", "bo_102_9002_20231002_hw.zip"], ["ada_101", "bo_102"]),
        (["ada_101_9001_he.py", "ada_101_9002_forward.py", "ada_101_9003_util.py"], ["ada_101"]),
        (["li_b101_question_5_9001_he.py", "cy102_question_5_9002_he.py"], ["cy_102", "li_b_101"]),
        ([f"Lab 1_s_101{AT}_he.py", f"Lab 1_s_102{AT}_he.py"], ["s_101", "s_102"]),
        ([f"Lab_1_s_101{AT}_he.py", f"Lab_1_s_102{AT}_he.py"], ["s_101", "s_102"]),
        ([f"hw_stu_ada{AT}_he.py", f"hw_stu_bo{AT}_he.py"], ["stu_ada", "stu_bo"]),
        ([f"Lab1_ada_lovelace{AT}_he.py"], ["ada_lovelace"]),
        ([f"Problem_Set_101{AT}_he.py", f"Problem_Set_102{AT}_he.py"], ["101", "102"]),
        ({f"lab_a_1_2{AT}.txt": "Name: Ada (1_2)\r\n", f"lab_a_1_3{AT}_he.py": ""}, ["1_2", "1_3"]),
        (["5-7 - Team 1 - Ada - May 4, 2024 926 PM/a", "5-7 - Team 1 - Bo - May 5, 2024 926 PM/a"],
         ["Team 1_5"]),
        (["7-1 - Al - May 4, 2024 926 PM/a", "7-2 - Bo - May 4, 2024 926 PM/a"], ["Al_1", "Bo_2"]),
        (["1-7 - N0123456 - Mary-Ann Li- 4 May 2024 926 PM - he.py"], ["Mary-Ann Li_1"]),
        (["ada_2024_10_hw.zip", "bo.zip", "cy.zip"], ["ada_2024_10_hw", "bo", "cy"]),
        (["hw_3_1001_ada/he.py", "hw_3_1002_bo/he.py"], ["hw_3_1001_ada", "hw_3_1002_bo"]),
        (["ada_he.py", "bo_he.py", "student 1.py", "student 2.py"],
         ["ada_he", "bo_he", "student 1", "student 2"]),
        (["ada.py", "ada.docx", "bo.docx"], ["ada", "bo"]),
        (["ada.toml", "bo.toml", "pyproject.toml"], ["ada", "bo"]),
    ],
)  # fmt: skip
def test_names_that_are_plain_to_a_person(tmp_path, names, expected):
    assert learners(tmp_path, names) == expected


@pytest.mark.parametrize(
    ("names", "counts"),
    [
        (["hw_3_1001_he.py", "hw_3_1002_he.py"], {"plain": 2, "canvas": 1}),
        (["hw_3_1001_he.py", "hw_3_1002_forward.py"], {"plain": 2, "canvas": 1}),
        (["lab_1_20231001_ada.zip", "lab_1_20231002_bo.zip"], {"plain": 2, "canvas": 1}),
        (["net_3_1001_he.py", "net_3_1002_he.py", "net_4_1003_he.py"], {"plain": 3, "canvas": 2}),
        (["cs_101_2023001_ada.ipynb", "cs_101_2023002_bo.ipynb"], {"plain": 2, "canvas": 1}),
        (["2024_1001_ada.zip", "2024_1002_bo.zip"], {"plain": 2, "canvas": 1}),
        (["ada_2024_10_05.zip", "bo_2024_10_06.zip"], {"plain": 2, "canvas": 2}),
        (["ada.zip", "bo_102_9002_hw.zip"], {"plain": 2, "canvas": 1}),
        (["a/he.py", "b/he.py", "c/he.py", "d_4_8_he.py", "d_4_9_x.py"], {"plain": 5, "canvas": 1}),
        (["x_101_202_9001_he.py"], {"canvas": 1, "canvas-groups": 1}),
        (["ada_he.py", "ada_forward.py", "bo_he.py"], {"by-name": 2, "plain": 3}),
        (["he-ada.py", "mixed_layer-ada.py", "answers-ada.toml"], {"by-name": 1, "plain": 3}),
        (["ada.py", "ada.ipynb", "bo.py"], {"by-name": 2, "plain": 3}),
        (["ada.zip", "ada/he.py", "bo.py"], {"by-name": 2, "plain": 3}),
        (["ada.zip", "ada (1).zip", "ada_v2.zip"], {"by-name": 1, "plain": 3}),
        ([f"Lab 1_ada{AT}_he.py", f"Lab 2_ada{AT}_he.py"], {"blackboard": 2}),
        (["5-7 - Ada - May 4, 2024 926 PM/a", "5-7 - Bo - May 5, 2024 926 PM/a"],
         {"plain": 2, "brightspace": 1}),
    ],
)  # fmt: skip
def test_a_doubt_names_the_options_that_settle_it(tmp_path, names, counts):
    with pytest.raises(UsageError, match="in doubt") as refusal:
        learners(tmp_path, names)
    offered = re.findall(r"--layout (\S+)", str(refusal.value))
    assert {layout: len(learners(tmp_path, names, layout)) for layout in offered} == counts


def test_the_option_settles_it_on_the_command_line(tmp_path):
    files = {"in/hw_3_1001_parameters.py": RIGHT, "in/hw_3_1002_parameters.py": WRONG}
    arguments = ["run", "--class", "in", "--only", "parameters", "--csv", "marks.csv"]
    refused = command(*arguments, cwd=write_files(tmp_path, files))
    assert (refused.returncode, (tmp_path / "marks.csv").exists()) == (2, False)
    assert command(*arguments, "--layout", "plain", cwd=tmp_path).returncode == 0
    rows = [line.split(",") for line in (tmp_path / "marks.csv").read_text("utf-8").splitlines()]
    assert [(row[0], row[2]) for row in rows[1:]] == [
        ("hw_3_1001_parameters", "10"),
        ("hw_3_1002_parameters", "0"),
    ]


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("Sep 24, 2024 926 PM", "Sep 24, 2024 1005 PM"),
        ("Sep 24, 2024 1205 AM", "Sep 24, 2024 101 AM"),
        ("Sep 24, 2024 1205 PM", "Sep 24, 2024 101 PM"),
        ("Sep 9, 2024 926 PM", "Sep 10, 2024 926 AM"),
        ("Sep 30, 2024 926 PM", "Oct 1, 2024 926\u202fPM"),
        ("Dec 31, 2024 1159 PM", "Jan 1, 2025 1200 AM"),
        ("30 September, 2024 9_26 PM", "1 October, 2024 9_26 AM"),
        ("30 juil. 2024 21 h 26", "1 août 2024 09 h 05"),
        ("30 maart 2024 2126", "1 mei 2024 0905"),
        ("2024-09-24 926 PM", "2024-09-24 1005 PM"),
    ],
)
@pytest.mark.parametrize("join", ["/", " - "])
def test_brightspaces_newest_attempt_is_found_by_time_and_not_by_text(tmp_path, older, newer, join):
    files = {f"5-7 - Ada - {older}{join}he.py": "old", f"5-7 - Ada - {newer}{join}he.py": "new"}
    with open_download(write_files(tmp_path, files), Clues(COURSE)) as ((ada,), *_):
        assert ada.read().modules["he"][0].text == "new"


def test_attempts_that_cannot_be_put_in_order_stop_the_run(tmp_path):
    with pytest.raises(UsageError, match="set to English"):
        learners(tmp_path, [f"5-7 - Ada - {n} lokakuuta 2024 9.26/he.py" for n in (1, 2)])


@pytest.fixture(scope="module")
def marker():
    with grader.WarmMarker(only=["parameters", "he", "feedforward"]) as warm:
        yield warm


@pytest.mark.parametrize(
    "name", ["5-7 - Ada - May {}, 2024 926 PM - {}", "Lab_ada_attempt_2025-01-0{}-09-00-00_{}"]
)
def test_work_in_an_earlier_attempt_alone_is_never_a_silent_zero(tmp_path, marker, name):
    def score(attempts=None):
        (result,) = marker.mark_class(tmp_path, attempts=attempts).submissions
        return result.score, result.message

    files = {name.format(1, "parameters.py"): WRONG, name.format(2, "parameters.py"): RIGHT}
    write_files(tmp_path, files | {name.format(1, "notes.pdf"): ""})
    assert score() == (10, None)
    write_files(tmp_path, {name.format(1, "he.py"): solution("he")})
    assert (score()[0], "--attempts combined" in score()[1]) == (None, True)
    assert (score("newest"), score("combined")) == ((10, None), (20, None))


def test_files_that_bear_one_name_are_marked_together(tmp_path, marker):
    files = {"ada_parameters.py": RIGHT, "ada_he.py": solution("he"), "ada.toml": KEY}
    report = marker.mark_class(write_files(tmp_path, files | {"bo.py": RIGHT}), layout="by-name")
    assert {each.id: each.score for each in report.submissions} == {"ada": 32, "bo": 10}
