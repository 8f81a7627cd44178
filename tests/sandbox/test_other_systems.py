"""The path that macOS and Windows take, tried with what they lack taken away."""

import subprocess
import sys
from contextlib import closing

import psutil
import pytest

from grader.sandbox.limits import Limits, Overrun, Stopped
from grader.sandbox.parent.launch import start_launcher
from grader.sandbox.parent.meter import Meter
from grader.sandbox.settings import Confinement, Settings
from sandbox.launching import LIMITS, run, run_once, without
from support import BIN, ENVIRONMENT, copy_course, grader, mistaken, solution, write_files

WITHOUT_FORK = """
import os, sys
vars(os).pop("fork", None)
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
            "shapes.py": "def layer_shapes(*_):\n    while id(0): pass\n",
            "xavier.py": "def xavier_init(*_):\n    while True:\n        pass\n",
            "parameters.py": "import os\ndef count_parameters(_): os._exit(0)\n",
        },
    )
    done = without_fork("check", "he", "layer", "shapes", "xavier", "parameters", cwd=workspace)
    assert done.returncode == 1, done.stderr
    for told in (
        "✓ he",
        "the course allows only numpy",
        "The bias is never added",
        "look for an endless loop",
        "this is an endless loop",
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


@pytest.mark.skipif(sys.platform != "linux", reason="needs seccomp")
def test_on_linux_with_no_way_to_confine_what_there_is_is_kept(workspace):
    probe = "import socket\nsocket.socket()\n"
    write_files(workspace, {"exercises/he.py": probe + solution("he")})

    def on_old_kernel(*arguments):
        command = [*without("landlock,ptrace"), BIN / "grader", *arguments]
        return subprocess.run(
            command, cwd=workspace, env=ENVIRONMENT, capture_output=True, encoding="utf-8"
        )

    assert on_old_kernel("check", "he").returncode == 0
    refused = on_old_kernel("run", "--only", "he")
    assert refused.returncode == 2
    assert "ptrace" in refused.stderr
    allowed = on_old_kernel("run", "--only", "he", "--unconfined")
    assert allowed.returncode == 0
    assert "PermissionError" in allowed.stdout
    assert "without confinement" in allowed.stdout


@pytest.fixture(scope="module")
def spawning():
    settings = Settings((), LIMITS, Confinement.IF_POSSIBLE, service="sandbox.scripts")
    with pytest.MonkeyPatch.context() as patch:
        patch.delattr("os.fork", raising=False)
        launcher = start_launcher(settings)
    with closing(launcher):
        assert launcher.wait_until_ready() is None
        yield launcher


def test_a_spawned_process_works_in_its_folder_within_its_limits(spawning):
    with spawning.folder({"data/note": b"hello"}) as folder:
        process = spawning.launch(folder)
        assert run(process, "print(open('data/note').read()); kept = open('a', 'w')") == "hello"
        with pytest.raises(Overrun, match="more than 50 files"):
            run(process, "for n in range(500): open(str(n), 'w')")
    assert not folder.path.exists()


def test_a_spawned_process_was_started_before_it_was_needed(spawning):
    run_once(spawning, "")
    waiting = {child.pid for child in psutil.Process().children()}
    assert int(run_once(spawning, "import os; print(os.getpid())")) in waiting


@pytest.mark.parametrize(
    ("script", "told"),
    [
        ("import ctypes; ctypes.c_int.from_address(8).value", "crashed Python"),
        ("import os; os._exit(7)", "exit code 7"),
        ("while True: pass", "endless loop"),
        ("import time; time.sleep(60)", "sleeping"),
        ("import time; kept = b'x' * (600 * 2**20); time.sleep(60)", "512 MiB"),
    ],
)
def test_how_a_spawned_process_ended_is_told(spawning, script, told):
    with spawning.folder() as folder, pytest.raises(Stopped, match=told):
        process = spawning.launch(folder)
        if told in ("endless loop", "sleeping"):
            process.watch(Meter(Limits(call_cpu_seconds=0.2, call_clock_seconds=2)))
        run(process, script)
