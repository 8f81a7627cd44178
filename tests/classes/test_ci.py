import json
import shutil
import subprocess
import sys
import zipfile

import pytest
import yaml

from classes.forked import grader
from classes.samples import KEY, ONLY, RIGHT, WITH_QUIZ, WRONG, providing_course, scores
from grader.reports.github import annotations, append_summary
from grader.reports.gradescope import write_gradescope
from grader.results import CheckResult, ItemResult, SubmissionResult
from support import ENVIRONMENT, ROOT, copy_course, solution, write_files

SERVICES = ["github", pytest.param("gitlab", marks=pytest.mark.slow)]
PASTE = ROOT / "docs" / "ci"


def on_github(folder, *arguments):
    summary = folder / "summary.md"
    env = {
        "GITHUB_ACTIONS": "true",
        "GITHUB_WORKSPACE": str(folder),
        "GITHUB_STEP_SUMMARY": str(summary),
    }
    return grader("run", *arguments, cwd=folder, env=env), summary.read_text(encoding="utf-8")


def obeyed(log):
    """The lines that GitHub's runner would act on."""
    resume = None
    for line in log.splitlines():
        if resume:
            resume = None if line == resume else resume
        elif line.startswith("::stop-commands::"):
            resume = f"::{line.removeprefix('::stop-commands::')}::"
        elif line.lstrip().startswith("::") or "##[" in line:
            yield line


def test_a_job_summary_that_cannot_be_written_costs_no_result(tmp_path):
    env = {"GITHUB_STEP_SUMMARY": str(tmp_path / "not mounted" / "summary.md")}
    done = grader("run", *ONLY, cwd=write_files(tmp_path, {"parameters.py": RIGHT}), env=env)
    assert (done.returncode, "10/10" in done.stdout) == (0, True)
    assert "No job summary was written" in done.stdout


def test_github_gets_a_summary_and_annotations_but_no_learners_command(tmp_path):
    raising = (
        "print('::error::forged </pre>')\ndef he_init(a, b):\n    raise ValueError('5%\\n::x::')"
    )
    files = {
        "a,b/hw/exercises/parameters.py": WRONG,
        "a,b/hw/exercises/he.py": raising,
        "a,b/hw/answers.toml": KEY.replace('q2 = "a"', 'q2 = "b"'),
    }
    done, summary = on_github(write_files(tmp_path, files), "a,b", *WITH_QUIZ, "--only", "he")
    commands = list(obeyed(done.stdout))
    assert [line.partition(",title=")[0] for line in commands] == [
        "::error file=a%2Cb/hw/exercises/parameters.py,line=2",
        "::error file=a%2Cb/hw/exercises/he.py,line=3",
        "::error file=a%2Cb/hw/answers.toml,line=3",
    ]
    assert "5%25%0A" in commands[1]
    assert "11/32" in summary
    assert "forged &lt;/pre&gt;" in summary


def test_every_failed_item_is_annotated_within_githubs_limit():
    checks = tuple(CheckResult(f"{n}", "t", False, 0, 1, f"cause {n}") for n in range(20))
    items = tuple(ItemResult(name, "", "exercise", "failed", 0, 20, checks) for name in "ab")
    lines = list(annotations(SubmissionResult("ada", "graded", 0, 40, items), lambda *_: {}))
    assert [line.removeprefix("::error title=")[0] for line in lines] == list("ab" * 5)


def test_a_summary_stays_below_the_size_at_which_github_drops_it(tmp_path):
    append_summary(["é" * 1000] * 1000, tmp_path / "summary.md")
    assert 2**19 < (tmp_path / "summary.md").stat().st_size <= 2**20
    assert "does not fit" in (tmp_path / "summary.md").read_text(encoding="utf-8")


def test_ci_output_for_a_private_course_does_not_depend_on_the_answers(tmp_path, private_course):
    seen, official = [], []
    for name, answers in (("right", KEY), ("wrong", KEY.replace('"a"', '"b"'))):
        folder = write_files(tmp_path / name / "ada", {"parameters.py": RIGHT})
        write_files(folder, {"answers.toml": answers})
        outputs = ["--junit", "j.xml", "--gradescope", "g.json", "--json", "r.json"]
        arguments = ["--course", private_course, "--seed", "1", *WITH_QUIZ, *outputs]
        done, summary = on_github(folder, *arguments)
        results = json.loads((folder / "g.json").read_text())
        assert results["tests"].pop()["visibility"] == "after_published"
        log = done.stdout.splitlines()[1:-1]  # without the random token
        seen.append((done.returncode, log, summary, (folder / "j.xml").read_bytes(), results))
        official.append(scores(json.loads((folder / "r.json").read_text(encoding="utf-8"))))
    assert seen[0] == seen[1]
    assert "12 of 12 answers were read" in summary
    assert official == [{"ada": 22}, {"ada": 19}]


@pytest.mark.parametrize("public", [True, False])
@pytest.mark.parametrize("status", ["unreadable", "grader_error"])
def test_gradescope_gets_no_number_for_a_submission_without_a_score(tmp_path, status, public):
    result = SubmissionResult("ada", status, None, 10, message="<why>")
    write_gradescope(result, 1, tmp_path / "results.json", public=public)
    results = json.loads((tmp_path / "results.json").read_text())
    assert ({"score", "tests"} & results.keys(), results["output"]) == (set(), "<why>")
    assert results["output_format"] == "text"


def test_the_autograder_zip_marks_with_what_it_holds(tmp_path):
    providing_course(tmp_path)
    built = grader("gradescope", "--course", "course", "--only", "work", cwd=tmp_path)
    assert "worth 10 points" in built.stdout
    shutil.rmtree(tmp_path / "course")
    with zipfile.ZipFile(tmp_path / "autograder.zip") as archive:
        archive.extractall(tmp_path / "source")
        assert archive.getinfo("run_autograder").external_attr >> 16 & 0o111
        assert b"--only=work" in archive.read("run_autograder")
        assert b"@PYTHON@" not in archive.read("setup.sh")
        assert b"numpy==" in archive.read("requirements.txt")
    arguments = ["ada", "--course", "source/course", "--gradescope", "results.json"]
    subprocess.run(
        [sys.executable, "-P", "-m", "grader", "run", *arguments],
        cwd=tmp_path,
        env=ENVIRONMENT | {"PYTHONPATH": str(tmp_path / "source" / "lib")},
        check=True,
    )
    results = json.loads((tmp_path / "results.json").read_text())
    assert results["score"] == results["tests"][0]["score"] == 10


def test_the_autograder_installs_what_the_course_and_the_grader_need(tmp_path):
    course = ROOT / "docs" / "example-course"
    assert grader("gradescope", "--course", course, cwd=tmp_path).returncode == 0
    with zipfile.ZipFile(tmp_path / "autograder.zip") as archive:
        pinned = {
            line.partition("==")[0] for line in archive.read("requirements.txt").decode().split()
        }
        assert b"--unconfined" not in archive.read("run_autograder")
    assert pinned >= {"pandas", "pytest", "platformdirs", "charset-normalizer", "ipython"}
    assert pinned.isdisjoint({"textual", "nbgrader", "distributed"})


def run_steps(name, folder):
    """A workflow's own commands, apart from installing the grader."""
    workflow = yaml.safe_load((PASTE / name).read_text(encoding="utf-8"))
    (job,) = workflow.get("jobs", workflow).values()
    commands = job.get("script") or [step.get("run", "") for step in job["steps"]]
    script = "\n".join(command for command in commands if not command.startswith("pip install"))
    return subprocess.run(
        ["bash", "-e", "-c", script],
        cwd=folder,
        env=ENVIRONMENT,
        capture_output=True,
        encoding="utf-8",
    )


def commit(folder, files):
    git = ["git", "-C", write_files(folder, files), "-c", "user.name=x", "-c", "user.email=x@x"]
    for command in ("init -q", "add .", "commit -q --no-gpg-sign -m work"):
        subprocess.run([*git, *command.split()], check=True)
    return subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()


@pytest.mark.parametrize("service", SERVICES)
def test_the_feedback_workflow_marks_a_learners_repository(tmp_path, service):
    done = run_steps(f"{service}-feedback.yml", write_files(tmp_path, {"he.py": solution("he")}))
    assert (done.returncode, "10/142" in done.stdout) == (1, True)


@pytest.mark.parametrize(("service", "folder"), [("github", "kit"), ("gitlab", "workspace")])
def test_the_feedback_workflow_runs_a_kits_visible_examples(tmp_path, service, folder):
    for command in ("course new own", "course release kit --course own"):
        assert grader(*command.split(), cwd=tmp_path).returncode == 0
    grader("start", "workspace", "--course", "kit", cwd=tmp_path)
    answer = (tmp_path / "own" / "solutions" / "average.py").read_bytes()
    work = write_files(tmp_path / folder, {"exercises/average.py": answer})
    done = run_steps(f"{service}-feedback.yml", work)
    assert (done.returncode, "only the visible examples" in done.stdout) == (0, True)


@pytest.mark.parametrize("service", SERVICES)
def test_the_official_workflow_marks_the_deadline_commits(tmp_path, service):
    deadline = commit(tmp_path / "ada", {"exercises/parameters.py": WRONG})
    commit(tmp_path / "ada", {"exercises/parameters.py": RIGHT})
    commit(tmp_path / "bo", {"exercises/parameters.py": RIGHT})
    newest = commit(tmp_path / "bo", {".gitattributes": "*.py export-ignore"})
    url = tmp_path.as_uri()
    learners = f"\ufeff# id url\r\nada {url}/ada {deadline}\r\n\r\nbo {url}/bo # late\r\n"
    learners += f"cy {url}/gone"
    files = {"learners.txt": learners, "collect.sh": (PASTE / "collect.sh").read_bytes()}
    staff = write_files(copy_course(tmp_path / "staff"), files)
    done = run_steps(f"{service}-official.yml", staff)
    report = json.loads((staff / "marks" / "report.json").read_text(encoding="utf-8"))
    assert scores(report) == {"ada": 0, "bo": 10, "cy": None}
    assert "COULD NOT BE FETCHED" in report["submissions"][2]["message"]
    assert f"bo {url}/bo {newest}" in (staff / "marks" / "learners.txt").read_text()
    assert done.returncode == 1
