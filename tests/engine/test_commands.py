"""`grader run`, `start`, `check` and `pack`, as they are typed."""

import json
import zipfile

import pytest

from support import (
    COURSE,
    ROOT,
    copy_course,
    grader,
    mistaken,
    run_report,
    small_course,
    solution,
    write_files,
)


def test_the_solutions_score_everything_and_the_stubs_nothing(tmp_path):
    done, report = run_report(tmp_path, ROOT / "solutions", ROOT / "exercises", "--seed", 7)
    solutions, stubs = report["submissions"]
    assert done.returncode == 1
    assert (report["format"], report["course"], report["seed"]) == (1, "feedforward", 7)
    assert report["versions"].keys() == {"grader", "python", "numpy"}
    assert (solutions["id"], solutions["score"], solutions["max_score"]) == ("solutions", 142, 142)
    assert [item["id"] for item in stubs["items"]] == [*COURSE.exercises, "feedforward"]
    assert {(item["status"], item["score"]) for item in stubs["items"]} == {("not_started", 0)}


def test_a_solution_may_use_a_package_that_learners_do_not_get(tmp_path):
    files = {"solutions/calc/__init__.py": "", "solutions/calc/steps.py": "STEP = 1"}
    source = "from calc.steps import STEP\ndef up(x): return x + STEP"
    tests = "from work import up\ndef test_up(): assert up(1) == 2"
    course = small_course(tmp_path / "course", source, tests, files)
    write_files(tmp_path, {"own/work.py": "def up(x): return x + 1", "borrowed/work.py": source})
    _, report = run_report(tmp_path, "own", "borrowed", "--course", course.root)
    assert {each["id"]: each["score"] for each in report["submissions"]} == {
        "own": 10,
        "borrowed": 0,
    }


def test_a_result_depends_on_the_seed_alone(tmp_path):
    wrong = {"forward.py": mistaken("forward", "flat-bias"), "he.py": mistaken("he", "fan-out")}
    for name in ("ada", "bob"):
        write_files(tmp_path / name, wrong)
    _, alone = run_report(tmp_path, "ada", "--only", "he", "--seed", 3)
    _, together = run_report(tmp_path, "bob", "ada", "--seed", 3, "--jobs", 2)
    assert alone["submissions"][0]["items"][0] in together["submissions"][1]["items"]
    assert together["submissions"][0]["items"] == together["submissions"][1]["items"]


@pytest.mark.parametrize(("least", "code"), [(50, 0), (51, 1)])
def test_min_score_decides_the_exit_code(tmp_path, least, code):
    write_files(tmp_path, {"he.py": solution("he")})
    done = grader("run", "--only", "he", "--only", "xavier", "--min-score", least, cwd=tmp_path)
    assert done.returncode == code


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (["run", "nowhere"], "nowhere"),
        (["run", "--only", "backward"], "has no backward"),
        (["run", "--course", "."], "is not a course"),
        (["run", "--jobs", "0"], "--jobs"),
        (["check"], "grader start"),
        (["pack"], "grader start"),
        (["start"], "Name a folder"),
    ],
)
def test_wrong_usage_exits_2_and_names_the_cause(tmp_path, arguments, told):
    done = grader(*arguments, cwd=tmp_path)
    assert done.returncode == 2
    assert told in done.stderr
    assert "Traceback" not in done.stderr


def test_a_learner_starts_checks_packs_and_is_marked(tmp_path):
    assert grader("start", "work", cwd=tmp_path).returncode == 0
    work = tmp_path / "work"
    everything = b"".join(path.read_bytes() for path in work.rglob("*") if path.is_file())
    assert b"BEGIN SOLUTION" not in everything
    assert b"grader.suite" not in everything
    assert "not started" in grader("check", "he", cwd=work).stdout

    write_files(work, {"exercises/he.py": mistaken("he", "xavier")})
    wrong = grader("check", "he.py", cwd=work / "exercises")
    assert (wrong.returncode, wrong.stdout.count("which is Xavier's")) == (1, 1)

    write_files(
        work, {"exercises/he.py": solution("he"), "answers.toml": '[feedforward]\nq1 = "C"'}
    )
    assert grader("start", "work", cwd=tmp_path).returncode == 0
    assert grader("check", "he", cwd=work).returncode == 0

    assert grader("pack", cwd=work).returncode == 0
    assert len(zipfile.ZipFile(work / "submission.zip").namelist()) == 14
    assert run_report(tmp_path, work / "submission.zip")[1]["submissions"][0]["score"] == 11


def test_pack_says_that_damaged_answers_would_score_nothing(tmp_path):
    grader("start", tmp_path)
    done = grader("pack", cwd=write_files(tmp_path, {"answers.toml": "[feedforward]\0"}))
    assert (done.returncode, "not plain text" in done.stderr) == (2, True)
    assert "answers.toml" in zipfile.ZipFile(tmp_path / "submission.zip").namelist()


@pytest.mark.parametrize("begun_in_the_clone", [False, True])
def test_a_clone_is_marked_on_its_workspace_not_its_solutions(tmp_path, begun_in_the_clone):
    clone = copy_course(tmp_path)
    grader("start", "workspace", cwd=clone)
    assert run_report(clone)[1]["submissions"][0]["score"] == 0
    if begun_in_the_clone:
        write_files(clone, {"exercises/he.py": mistaken("he", "xavier")})
    done, report = run_report(write_files(clone, {"workspace/exercises/he.py": solution("he")}))
    assert report["submissions"][0]["score"] == 10
    assert "The work in workspace/ was marked" in done.stdout


def test_start_offers_to_carry_over_work_done_in_a_clone(tmp_path):
    clone = copy_course(tmp_path)
    work = COURSE.stub("he").replace("raise NotImplementedError", "return 'mine'")
    write_files(clone, {"exercises/he.py": work})
    assert "--carry-over" in grader("start", "workspace", cwd=clone).stdout
    assert "mine" not in (clone / "workspace/exercises/he.py").read_text(encoding="utf-8")
    grader("start", "workspace", "--carry-over", cwd=clone)
    assert (clone / "workspace/exercises/he.py").read_text(encoding="utf-8") == work


def test_a_report_never_gives_the_right_option(tmp_path):
    key = COURSE.key(COURSE.quizzes["feedforward"])
    write_files(tmp_path, {"answers.toml": '[feedforward]\nq1 = "a"\nq2 = "z"\nq3 = "d"'})
    _, report = run_report(tmp_path, "--only", "feedforward")
    q1, q2, q3, q4, *_ = report["submissions"][0]["items"][0]["checks"]
    assert (q1["passed"], q3["passed"], q4["message"]) == (False, True, "Not answered.")
    assert '"z" is not among the letters' in q2["message"]
    assert f'"{key["q1"]}"' not in json.dumps(q1)
