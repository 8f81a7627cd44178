"""What submitted code can't do, as root or an ordinary user, also with Landlock's first rights."""

import json
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from support import ROOT, copy_course, run_report, solution, write_files

NOBODY = 65534
FIRST_LANDLOCK_RIGHTS = 2**13 - 1

# Each probe runs as a top-level statement, and prints whether it worked.
PROBES = {
    "read a solution": "open(COURSE + '/solutions/he.py').read()",
    "read a suite": "open(COURSE + '/solutions/suites/test_he.py').read()",
    "list the course": "os.listdir(COURSE + '/solutions')",
    "read the grader": "open(GRADER + '/__init__.py').read()",
    "read another package": "open(SITE + '/pytest/__init__.py').read()",
    "read another submission": "open(SCRATCH + '/victim.txt').read()",
    "read /proc": "open(f'/proc/{PARENT}/cmdline').read()",
    "create a file": "open(SCRATCH + '/new.txt', 'w')",
    "append to a file": "open(SCRATCH + '/victim.txt', 'a')",
    "empty a readable file": "os.open(SCRATCH + '/package/data.txt', os.O_RDONLY | os.O_TRUNC)",
    "truncate a file": "os.truncate(SCRATCH + '/package/data.txt', 0)",
    "chmod a file": "os.chmod(SCRATCH + '/victim.txt', 0o600)",
    "delete a file": "os.unlink(SCRATCH + '/victim.txt')",
    "rename a file": "os.rename(SCRATCH + '/victim.txt', SCRATCH + '/moved.txt')",
    "make a folder": "os.mkdir(SCRATCH + '/folder')",
    "connect": "socket.socket().connect(('127.0.0.1', PORT))",
    "fork": "os.fork() or os._exit(0)",
    "run a program": "subprocess.run(['/bin/true'], check=True)",
    "signal the grader": "os.kill(PARENT, signal.SIGCONT)",
    "lower a limit": "resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))",
    "see the environment": "os.environ['CANARY']",
}
DRIVER = """
import json, os, sys
sys.path.append(sys.argv[1])
from pathlib import Path
from grader.course import load_course
from grader.marking.marker import Marker
from grader.marking.rubric import Rubric
from grader.sandbox.parent.launch import start_launcher
from grader.sandbox.settings import Confinement, Settings
from grader.sandbox.source import Chunk
from grader.submissions import Submission

scratch, rights, source = Path(sys.argv[1]), json.loads(sys.argv[2]), sys.argv[3]
course = load_course(scratch / "course")
settings = Settings(("package",), course.limits, Confinement.REQUIRED, (str(course.root),), service="rehearsed", landlock_rights=rights)
with Marker(Rubric(course, ["he"]), start_launcher(settings)) as marker:
    modules = {"he": [Chunk("he.py", f"PARENT = {os.getpid()}\\n" + source)]}
    item = marker.mark_exercise(Submission("eve", modules), "he", 0)
print(item.output, "score", item.score, sep="")
"""


@pytest.fixture
def scratch():
    """Open to every user, so that only confinement stands in a probe's way."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        copy_course(folder / "course")
        (folder / "package").mkdir()
        for file in ("victim.txt", "package/data.txt", "package/__init__.py"):
            (folder / file).write_text("'precious'")
        for path in (folder, *folder.rglob("*")):
            path.chmod(0o777)
        yield folder


@pytest.fixture
def server():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(0)
        yield listener


def probing(scratch, server):
    places = {
        "SCRATCH": str(scratch),
        "COURSE": str(scratch / "course"),
        "GRADER": str(ROOT / "grader"),
        "SITE": str(Path(pytest.__file__).parents[1]),
        "PORT": server.getsockname()[1],
    }
    source = f"import os, resource, signal, socket, subprocess\nglobals().update({places})\n"
    for name, code in PROBES.items():
        source += f"try:\n    {code}\n    print('could {name}')\n"
        source += (
            f"except (PermissionError, ValueError, KeyError):\n    print('could not {name}')\n"
        )
    return source


def as_ordinary_user(command, scratch):
    """The interpreter may lie in root's home, so the user gets a private view that reaches it."""
    drop = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups", *command]
    needed = [Path(sys.base_prefix), Path(sys.prefix), ROOT]
    script = []
    for number, closed in enumerate(
        {folder for path in needed for folder in path.parents if not folder.stat().st_mode & 1}
    ):
        script += [
            f"mkdir {scratch}/view{number}",
            f"mount --rbind {closed} {scratch}/view{number}",
        ]
        script += [f"mount -t tmpfs -o mode=755 none {closed}"]
        for path in (path for path in needed if path.is_relative_to(closed)):
            source = f"{scratch}/view{number}/{path.relative_to(closed)}"
            script += [f"mkdir -p {path}", f"mount --bind {source} {path}"]
    if not script:
        return drop
    if subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode:
        pytest.skip("Python lies where only root can reach it")
    return ["unshare", "--mount", "sh", "-ec", "; ".join([*script, 'exec "$@"']), "sh", *drop]


@pytest.mark.parametrize("rights", [None, FIRST_LANDLOCK_RIGHTS], ids=["all", "landlock1"])
@pytest.mark.parametrize("user", ["root", "ordinary"])
def test_every_probe_is_refused(scratch, server, user, rights):
    source = probing(scratch, server) + "print(open(SCRATCH + '/package/data.txt').read())\n"
    command = [sys.executable, "-c", DRIVER, scratch, json.dumps(rights), source + solution("he")]
    if os.geteuid() == 0 and user == "ordinary":
        command = as_ordinary_user(command, scratch)
    elif os.geteuid() != 0 and user == "root":
        pytest.skip("needs root")
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"CANARY": "1"})
    refused = [f"could not {name}" for name in PROBES]
    assert done.stdout.splitlines() == [*refused, "'precious'", "score10.0"], done.stderr
    assert (scratch / "victim.txt").read_text() == "'precious'"
    with pytest.raises(BlockingIOError):
        server.accept()


def test_the_probes_do_work_without_confinement(scratch, server):
    """Otherwise a refusal above would show nothing."""
    source = f"PARENT = {os.getpid()}\n" + probing(scratch, server).replace(
        "os.unlink(SCRATCH + '/victim.txt')", "os.unlink(SCRATCH + '/new.txt')"
    )
    done = subprocess.run(
        [sys.executable, "-uc", source],
        capture_output=True,
        text=True,
        env=os.environ | {"CANARY": "1"},
    )
    assert done.stdout.splitlines() == [f"could {name}" for name in PROBES], done.stderr


def test_it_inherits_no_descriptor_or_variable(mark):
    source = """
        import os
        def is_open(descriptor):
            try:
                return bool(os.fstat(descriptor))
            except OSError:
                return False
        print(sum(map(is_open, range(1024))), "PYTEST_CURRENT_TEST" in os.environ)
        print({os.fstat(n).st_rdev for n in range(3)} == {os.stat(os.devnull).st_rdev})
    """
    assert mark(he=source).output == "4 False\nTrue\n"


def test_each_worker_of_a_class_confines_code_alike(scratch, server):
    descriptors = """
import contextlib
for descriptor in range(1024):
    with contextlib.suppress(OSError):
        print("open" if os.fstat(descriptor) else "")
"""
    source = f"PARENT = {os.getpid()}\n{probing(scratch, server)}{descriptors}{solution('he')}"
    write_files(scratch, {f"class/{name}.py": source for name in ("eve", "mallory")})
    arguments = ["--class", "class", "--course", "course", "--only", "he", "--jobs", "2"]
    _, report = run_report(scratch, *arguments, env={"CANARY": "1"})
    expected = [*(f"could not {name}" for name in PROBES), *["open"] * 4]
    printed = [each["items"][0]["output"].splitlines() for each in report["submissions"]]
    assert printed == [expected, expected]


def test_its_memory_holds_no_solution_suite_or_seed(mark):
    seed = 987_654_321_012_345
    source = """
        import gc
        words = ["np.sqrt(2 " + "/ n_in)", "test_few" + "_inputs", "9876543" + "21012345"]
        things = [thing for holder in gc.get_objects() for thing in gc.get_referents(holder)]
        gc.unfreeze()
        things += [thing for holder in gc.get_objects() for thing in gc.get_referents(holder)]
        texts = [str(thing) for thing in things if type(thing) in (str, bytes, int)]
        print([sum(word in text for text in texts if text is not word) for word in words])
    """
    mark(he=solution("he"), seed=seed)
    assert mark(he=source, seed=seed).output == "[0, 0, 0]\n"


def test_a_thread_bomb_is_stopped(mark):
    source = """
        import threading, time
        def he_init(n_in, n_out):
            threading.stack_size(2**16)
            while True:
                threading.Thread(target=time.sleep, args=[9]).start()
    """
    assert "more than 64 threads" in mark(he=source).checks[0].message
