"""A wheel, and an install from a git URL, each work outside the checkout."""

import json
import shutil
import site
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from support import ENVIRONMENT, ROOT, solution, write_files

PARTS = ["grader", "exercises", "quizzes", "solutions"]


def run(*command, cwd, **options):
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, env=ENVIRONMENT, capture_output=True, text=True, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def as_wheel(clone):
    run(sys.executable, "-m", "hatchling", "build", "--target", "wheel", cwd=clone)
    return next(clone.glob("dist/*.whl"))


def as_git_url(clone):
    run("git", "init", "--quiet", cwd=clone)
    run("git", "add", ".", cwd=clone)
    run("git", "-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-m.", cwd=clone)
    return f"git+{clone.as_uri()}"


@pytest.mark.parametrize("package", [as_wheel, as_git_url])
def test_an_installed_grader_works_away_from_its_source(tmp_path, package):
    clone, environment = tmp_path / "clone", tmp_path / "environment"
    for part in PARTS:
        shutil.copytree(ROOT / part, clone / part, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, clone)
    # The dependencies are borrowed from this environment, so that nothing is downloaded.
    venv.create(environment, symlinks=True)
    own_packages = next(environment.glob("lib/*/site-packages"))
    (own_packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    install = ["install", "--no-deps", "--no-build-isolation", "--no-index", "--ignore-installed"]
    run(environment / "bin/python", "-m", "pip", *install, package(clone), cwd=tmp_path)
    shutil.rmtree(clone)

    grader, work = environment / "bin/grader", tmp_path / "work"
    run(grader, "start", work, cwd=tmp_path)
    bundled = Path(own_packages, "grader/bundled/solutions/he.py")
    peek = f"open({str(bundled)!r})\n"
    write_files(work, {"exercises/he.py": peek + solution("he")})
    assert "?" in run(grader, "quiz", "--plain", cwd=work, input="1\n")
    run(grader, "run", work, "--min-score", 1, "--json", "report.json", cwd=tmp_path)
    items = json.loads((tmp_path / "report.json").read_text(encoding="utf-8"))["submissions"][0][
        "items"
    ]
    he, quiz = (
        next(item for item in items if item["id"] == name) for name in ("he", "feedforward")
    )
    assert bundled.exists()
    assert (he["score"], "PermissionError" in he["notes"][0]) == (10, True)
    assert quiz["status"] != "not_started"
    run(grader, "course", "new", "mine", cwd=tmp_path)
    run(grader, "course", "verify", "mine", "--seeds", 1, "--no-mutants", cwd=tmp_path)
