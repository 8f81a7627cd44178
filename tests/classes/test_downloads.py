import pytest

from classes.forked import run_report
from classes.samples import KEY, ONLY, RIGHT, WRONG, scores, zipped
from grader.errors import UsageError
from grader.lms.downloads import open_download
from grader.lms.service import Clues
from support import COURSE, write_files

GRADESCOPE_METADATA = """---
submission_11:
  :submitters:
  - :name: Ada Lovelace
    :sid: '007'
    :email: ada@example.org
  :created_at: 2025-01-02 03:04:05.000000000 Z
  :results: &results
    tests: [{name: forward, tags: []}]
submission_12:
  :results: *results
  :submitters:
  - :name: Bo
    :email: bo@example.org
  - :name: Cy
    :email: cy@example.org
"""
DOWNLOADS = {
    "plain": (
        {
            "ada/exercises/parameters.py": RIGHT,
            "bo.zip": zipped({"hw/parameters.py": WRONG}),
            "张伟.py": RIGHT,
        },
        {"ada": RIGHT, "bo": WRONG, "张伟": RIGHT},
    ),
    "canvas": (
        {
            "lovelaceada_101_9001_parameters-2.py": RIGHT,
            "lovelaceada_101_9002_answers.toml": KEY,
            "de_la_cruzjosé_LATE_102_9003_hw_1_2.zip": zipped({"Parameters.PY": WRONG}),
            "LATE_anon_aB3xZ_9004_parameters.py": RIGHT,
        },
        {"lovelaceada_101": RIGHT, "de_la_cruzjosé_102": WRONG, "anon_aB3xZ": RIGHT},
    ),
    "moodle": (
        {
            "Ada Lovelace_11_assignsubmission_file/parameters.py": RIGHT,
            "Ada Lovelace_11_assignsubmission_onlinetext/onlinetext.html": "hello",
            "Ada Lovelace_12_assignsubmission_file_/exercises/parameters.py": WRONG,
            ". Ольга_13_assignsubmission_file_parameters (1).py": RIGHT,
        },
        {"Ada Lovelace_11": RIGHT, "Ada Lovelace_12": WRONG, ". Ольга_13": RIGHT},
    ),
    "blackboard": (
        {
            "Lab_1_a_lovelace_attempt_2025-01-02-09-00-00_parameters.py": WRONG,
            "Lab_1_a_lovelace_attempt_2025-01-02-09-00-00.txt": "receipt",
            "Lab_1_a_lovelace_attempt_2025-01-10-08-00-00_parameters.py": RIGHT,
            "Lab_1_a_lovelace_attempt_2025-01-10-08-00-00.txt": "receipt",
            "Lab_1_bo_attempt_2025-01-03-09-00-00_parameters.py": WRONG,
        },
        {"a_lovelace": RIGHT, "bo": WRONG},
    ),
    "brightspace": (
        {
            "397063-2557369 - Ada Lovelace - Sep 24, 2024 926 PM/parameters.py": WRONG,
            "397063-2557369 - Ada Lovelace - Sep 24, 2024 1005 PM/parameters.py": RIGHT,
            "397064-2557369 - Ada Lovelace - Sep 3, 2024 101 AM - parameters.py": WRONG,
            "397064-2557369 - Ada Lovelace - Sep 3, 2024 101 AM - my - answers.toml": KEY,
            "index.html": "",
        },
        {"Ada Lovelace_397063": RIGHT, "Ada Lovelace_397064": WRONG},
    ),
    "gradescope": (
        {
            "submission_metadata.yml": GRADESCOPE_METADATA,
            "submission_11/parameters.py": RIGHT,
            "submission_12/parameters.py": WRONG,
            "submission_13/parameters.py": RIGHT,
        },
        {"Ada Lovelace": RIGHT, "Bo & Cy": WRONG, "submission_13": RIGHT},
    ),
}


def opened(path, layout=None):
    with open_download(path, Clues(COURSE, layout)) as cohort:
        work = {handin.id: handin.read() for handin in cohort.handins}
    found = {
        name: each.unreadable or each.modules["parameters"][0].text for name, each in work.items()
    }
    return found, cohort


def as_zip(folder, files):
    (folder / "class.zip").write_bytes(zipped(files))
    return folder / "class.zip"


@pytest.mark.parametrize("store", [as_zip, write_files])
@pytest.mark.parametrize("wrapper", ["", "export/"])
@pytest.mark.parametrize("lms", DOWNLOADS)
def test_each_learner_gets_their_own_work(tmp_path, lms, wrapper, store):
    files, expected = DOWNLOADS[lms]
    files = files | {"README.txt": "", "he.py": "", ".DS_Store": "", "__MACOSX/._x": ""}
    found, cohort = opened(store(tmp_path, {wrapper + name: data for name, data in files.items()}))
    assert found == expected
    assert cohort.unmatched == ("README.txt", "he.py")


@pytest.mark.parametrize("path", ["ada/parameters.py", "ada/hw/exercises/parameters.py"])
def test_a_class_of_one_is_not_taken_for_a_wrapper(tmp_path, path):
    assert opened(write_files(tmp_path, {path: RIGHT, "ada/notes.txt": ""}))[0] == {"ada": RIGHT}


def test_a_learner_may_share_a_name_with_an_exercise(tmp_path):
    files = {"ada.py": RIGHT, "bo.py": RIGHT, "Xavier.py": WRONG}
    assert opened(write_files(tmp_path, files))[0] == {"ada": RIGHT, "bo": RIGHT, "Xavier": WRONG}


def test_late_work_and_earlier_attempts_are_noted(tmp_path):
    _, canvas = opened(as_zip(tmp_path, DOWNLOADS["canvas"][0]))
    assert [each.id for each in canvas.handins if not each.late] == ["lovelaceada_101"]
    _, blackboard = opened(as_zip(tmp_path, DOWNLOADS["blackboard"][0]))
    note = "The newest of 2 attempts was marked: 2025-01-10-08-00-00."
    assert [each.notes for each in blackboard.handins] == [(note,), ()]


def test_names_that_a_zip_does_not_flag_as_utf8(tmp_path):
    content = zipped({"AAAAAA/parameters.py": RIGHT, "JosB/parameters.py": WRONG})
    content = content.replace(b"AAAAAA", "张伟".encode()).replace(b"JosB", "José".encode("cp437"))
    (tmp_path / "class.zip").write_bytes(content)
    assert opened(tmp_path / "class.zip")[0] == {"张伟": RIGHT, "José": WRONG}


def test_learners_whose_names_look_alike_stay_apart(tmp_path):
    files = {"é/parameters.py": RIGHT, "e\u0301/parameters.py": WRONG}
    files |= {"bo.py": RIGHT, "bo/parameters.py": WRONG}
    found, _ = opened(as_zip(tmp_path, files), "plain")
    assert found == {"é": WRONG, "é #2": RIGHT, "bo.py": RIGHT, "bo": WRONG}


def test_a_member_that_climbs_out_refuses_its_own_submission_alone(tmp_path):
    files = {"ada/parameters.py": WRONG, "bo/../ada/parameters.py": RIGHT, "../x.py": RIGHT}
    found, cohort = opened(as_zip(tmp_path, files))
    assert found["ada"] == WRONG
    assert "outside its folder" in found["bo"]
    assert cohort.unmatched == ("../x.py",)


def test_a_link_in_the_class_folder_is_not_followed(tmp_path):
    write_files(tmp_path, {"ada/parameters.py": RIGHT})
    (tmp_path / "bo").symlink_to("ada")
    assert "is a link" in opened(tmp_path)[0]["bo"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"exercises/parameters.py": RIGHT, "answers.toml": KEY}, "leave out --class"),
        ({"notes.txt": ""}, "no submissions. It holds notes.txt"),
        ({"submission_metadata.yml": "a: [", "submission_1/he.py": ""}, "yml can't be read"),
    ],
)
def test_what_is_no_class_is_refused(tmp_path, files, cause):
    with pytest.raises(UsageError, match=cause):
        opened(write_files(tmp_path, files))


def test_a_download_is_marked_and_its_strays_are_listed(tmp_path):
    as_zip(tmp_path, DOWNLOADS["canvas"][0] | {"stray.py": RIGHT, "cy_103_text.html": "hi"})
    done, report = run_report(tmp_path, "--class", "class.zip", *ONLY)
    assert scores(report) == {
        "anon_aB3xZ": 10,
        "cy_103": None,
        "de_la_cruzjosé_102": 0,
        "lovelaceada_101": 10,
    }
    assert report["unmatched"] == ["stray.py"]
    assert "Files that match no one\n  stray.py" in done.stdout
    assert "de_la_cruzjosé_102 (late)" in done.stdout
    assert done.returncode == 1


def test_of_a_file_that_was_uploaded_to_canvas_twice_the_later_is_marked(tmp_path):
    files = {"ada_1_9_parameters.py": WRONG, "ada_1_10_parameters-1.py": RIGHT}
    files |= {"bo_2_11_parameters.py": WRONG, "bo_2_12_parameters (1).py": RIGHT}
    with open_download(write_files(tmp_path, files), Clues(COURSE)) as cohort:
        ada, bo = (entry.read() for entry in cohort.handins)
    assert ada.modules["parameters"][0].text == RIGHT
    assert ada.notes == ("parameters-1.py was marked, not parameters.py.",)
    assert "differ" in bo.doubts["parameters"]


@pytest.mark.parametrize(
    "ending", ["tar.gz", "tgz", "tar", "tar.xz", "7z", "rar", "tar.bz2", "ZIP"]
)
def test_every_archive_in_a_plain_class_is_a_learner(tmp_path, ending):
    found, cohort = opened(write_files(tmp_path, {"ada.py": RIGHT, f"bo.{ending}": "damaged"}))
    assert (list(found), cohort.unmatched) == (["ada", "bo"], ())
    assert f"bo.{ending}" in found["bo"]


def test_a_gradescope_group_without_files_is_listed(tmp_path):
    files = {"submission_metadata.yml": GRADESCOPE_METADATA}
    files["submission_11.zip"] = zipped({"parameters.py": RIGHT})
    found, _ = opened(write_files(tmp_path, files))
    assert found["Ada Lovelace"] == RIGHT
    assert "lists it as submission_12, but the export has no such files" in found["Bo & Cy"]


def test_work_that_fits_no_learner_is_in_the_csv_and_fails_the_run(tmp_path):
    files = {f"s_10{n}_900{n}_parameters.py": RIGHT for n in range(3)}
    files |= {"notes.pdf": "", "he.py": COURSE.stub("he"), "old pages/index.html": ""}
    write_files(tmp_path / "class", files)
    arguments = ["--class", "class", "--layout", "canvas", *ONLY, "--csv", "marks.csv"]
    assert run_report(tmp_path, *arguments)[0].returncode == 0
    write_files(tmp_path / "class", {"emailed by di.zip": zipped({"parameters.py": RIGHT})})
    done, _ = run_report(tmp_path, *arguments)
    assert (done.returncode, "! emailed by di.zip: It seems to hold" in done.stdout) == (1, True)
    last = (tmp_path / "marks.csv").read_text(encoding="utf-8").splitlines()[-1]
    assert last.startswith('emailed by di.zip,unmatched,,,,,,"It seems')


@pytest.mark.parametrize("arguments", [["in/all.zip"], ["--class", "in"]])
def test_a_whole_download_is_never_marked_as_one_learner(tmp_path, arguments):
    files = {"ada_101_9001_parameters.py": RIGHT, "bo_102_9002_he.py": COURSE.solution("he")}
    write_files(tmp_path, {"in/all.zip": zipped(files)})
    (result,) = run_report(tmp_path, *arguments, *ONLY)[1]["submissions"]
    assert result["score"] is None
    assert "several learners (ada_101, bo_102)" in result["message"]
