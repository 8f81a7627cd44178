"""The path that macOS and Windows take, tried with what they lack taken away."""

import subprocess
import sys

import pytest

from support import ENVIRONMENT, copy_course, grader, mistaken, solution, write_files

WITHOUT_FORK = """
import os, sys
del os.fork
sys.modules.update(resource=None, landlock=None, pyseccomp=None)
from grader.cli import main
main()
"""


def without_fork(*arguments, cwd):
    command = [sys.executable, "-P", "-c", WITHOUT_FORK, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, env=ENVIRONMENT, capture_output=True, encoding="utf-8")


@pytest.fixture
def workspace(tmp_path):
    course = copy_course(tmp_path / "course", call_cpu_seconds=0.5)
    grader("start", tmp_path / "work", "--course", course)
    return tmp_path / "work"


def test_check_works_in_spawned_processes(workspace):
    write_files(
        workspace / "exercises",
        {
            "he.py": "import pytest\n" + solution("he"),
            "layer.py": mistaken("layer", "no-bias"),
            "shapes.py": "def layer_shapes(*_):\n    while True: pass\n",
            "parameters.py": "import os\ndef count_parameters(_): os._exit(0)\n",
        },
    )
    done = without_fork("check", "he", "layer", "shapes", "parameters", cwd=workspace)
    assert done.returncode == 1, done.stderr
    for told in (
        "✓ he",
        "the course allows only numpy",
        "The bias is never added",
        "look for an endless loop",
        "ended the Python process",
    ):
        assert told in done.stdout


def test_run_stops_unless_told_that_it_may_go_unconfined(tmp_path):
    for name in ("ada", "bob"):
        write_files(tmp_path / name, {"he.py": solution("he")})
    refused = without_fork("run", "ada", "bob", "--only", "he", cwd=tmp_path)
    assert refused.returncode == 2
    assert "grader check" in refused.stderr
    assert "--unconfined" in refused.stderr
    allowed = without_fork("run", "ada", "bob", "--only", "he", "--unconfined", cwd=tmp_path)
    assert allowed.returncode == 0, allowed.stderr


def test_on_linux_without_landlock_check_works_and_run_stops(workspace, tmp_path):
    write_files(workspace, {"exercises/he.py": solution("he")})
    old_kernel = write_files(tmp_path / "old", {"landlock.py": "raise OSError('no Landlock here')"})
    environment = {"PYTHONPATH": str(old_kernel)}
    assert grader("check", "he", cwd=workspace, env=environment).returncode == 0
    refused = grader("run", "--only", "he", cwd=workspace, env=environment)
    assert refused.returncode == 2
    assert "no Landlock here" in refused.stderr
