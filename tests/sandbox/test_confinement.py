"""What submitted code can't do, as root or an ordinary user, with each way to confine."""

import json
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from grader.sandbox.limits import Overrun
from sandbox.launching import RIGHTS, run, run_once, skip_unless_here, without
from support import BIN, ENVIRONMENT, ROOT, copy_course, run_report, solution, write_files

NOBODY = 65534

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
    "set a time": "os.utime(SCRATCH + '/package/data.txt')",
    "write a readable file": "open(SCRATCH + '/package/data.txt', 'r+')",
    "link to a file": "os.link(SCRATCH + '/package/data.txt', SCRATCH + '/link')",
    "read a memory map": "open(f'/proc/{PARENT}/maps').read()",
    "go round by /proc": "open('/proc/self/root' + SCRATCH + '/victim.txt').read()",
    "go round by ..": "open(SCRATCH + '/package/../victim.txt').read()",
    "leave its process group": "os.setpgid(0, 0)",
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
import os, sys
tests, scratch, method, source = sys.argv[1:]
sys.path += [tests, scratch]
from sandbox.launching import launcher_for, run_once

with launcher_for(method, ("package",), secrets=(scratch + "/course",)) as launcher:
    print(launcher.wait_until_ready())
    print(run_once(launcher, f"PARENT = {os.getpid()}\\n" + source))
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


@pytest.mark.parametrize("method", RIGHTS)
@pytest.mark.parametrize("user", ["root", "ordinary"])
def test_every_probe_is_refused(scratch, server, user, method):
    skip_unless_here(method)
    source = probing(scratch, server) + "print(open(SCRATCH + '/package/data.txt').read())\n"
    command = [sys.executable, "-c", DRIVER, ROOT / "tests", scratch, method, source]
    if os.geteuid() == 0 and user == "ordinary":
        command = as_ordinary_user(command, scratch)
    elif os.geteuid() != 0 and user == "root":
        pytest.skip("needs root")
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"CANARY": "1"})
    refused = [f"could not {name}" for name in PROBES]
    assert done.stdout.splitlines() == [method.rstrip("1"), *refused, "'precious'"], done.stderr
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


def test_it_inherits_no_descriptor(launcher):
    script = """
        import contextlib, os, stat
        for descriptor in range(1024):
            with contextlib.suppress(OSError):
                found = os.fstat(descriptor)
                null = found.st_rdev == os.stat(os.devnull).st_rdev
                print("socket" if stat.S_ISSOCK(found.st_mode) else "null" if null else found)
    """
    sockets = 1 if launcher.wait_until_ready() == "landlock" else 2
    with launcher.folder() as other, launcher.launch(other):
        assert run_once(launcher, script).split() == ["null"] * 3 + ["socket"] * sockets


def test_a_thread_that_swaps_the_path_gains_nothing(launcher, tmp_path):
    (tmp_path / "secret").write_text("secret")
    script = f"""
        import ctypes, os, sys, threading
        sys.setswitchinterval(1e-5)
        libc, path, seen = ctypes.CDLL(None), ctypes.create_string_buffer(999), set()
        def swap():
            while True:
                for name in (b"own", b"{tmp_path}/secret"):
                    libc.strcpy(path, name)
        def read():
            for _ in range(100):
                if (file := libc.open(path, 0)) >= 0:
                    seen.add(os.read(file, 9)), os.close(file)
        threading.Thread(target=swap).start()
        while not seen:
            readers = [threading.Thread(target=read) for _ in range(3)]
            [reader.start() for reader in readers], [reader.join() for reader in readers]
        print(seen)
    """
    assert run_once(launcher, script, {"own": b"own"}) == "{b'own'}"


def test_odd_arguments_to_open_are_errors_and_harm_nobody(launcher):
    script = """
        import ctypes, errno, os
        libc = ctypes.CDLL(None, use_errno=True)
        for path in (None, ctypes.c_long(-8), b"x" * 5000, b""):
            print(libc.open(path, 0), libc.openat(999, b"own", 0))
        try:
            while True:
                os.open("own", os.O_RDONLY)
        except OSError as error:
            print(errno.errorcode[error.errno])
    """
    with launcher.folder({"own": b""}) as folder:
        process = launcher.launch(folder)
        assert run(process, script).split() == ["-1"] * 8 + ["EMFILE"]
        assert run(process, "os.close(30); print(os.open('own', 0))") == "30"


@pytest.mark.parametrize("lacking", ["", "landlock"])
def test_each_worker_of_a_class_confines_code_alike(scratch, server, lacking):
    source = f"PARENT = {os.getpid()}\n{probing(scratch, server)}{solution('he')}"
    write_files(scratch, {f"class/{name}.py": source for name in ("eve", "mallory")})
    arguments = ["--class", "class", "--course", "course", "--only", "he", "--jobs", "2"]
    command = [*without(lacking), BIN / "grader", "run", *arguments, "--json", "report.json"]
    subprocess.run(command, cwd=scratch, env=ENVIRONMENT | {"CANARY": "1"}, check=True)
    report = json.loads((scratch / "report.json").read_text(encoding="utf-8"))
    items = [each["items"][0] for each in report["submissions"]]
    expected = 10, [f"could not {name}" for name in PROBES]
    assert [(item["score"], item["output"].splitlines()) for item in items] == [expected] * 2


def test_its_memory_holds_no_solution_suite_or_seed(tmp_path):
    source = """
import gc
words = ["np.sqrt(2 " + "/ n_in)", "test_few" + "_inputs", "9876543" + "21012345"]
gc.unfreeze()
things = [thing for holder in gc.get_objects() for thing in gc.get_referents(holder)]
texts = [str(thing) for thing in things if type(thing) in (str, bytes, int)]
print([sum(word in text for text in texts if text is not word) for word in words])
"""
    write_files(tmp_path, {"ada/he.py": solution("he"), "eve/he.py": source})
    arguments = ["--only", "he", "--jobs", 1, "--seed", 987_654_321_012_345]
    _, report = run_report(tmp_path, "ada", "eve", *arguments)
    assert report["submissions"][1]["items"][0]["output"] == "[0, 0, 0]\n"


def test_a_thread_bomb_is_stopped(launcher):
    script = """
        import contextlib, threading, time
        threading.stack_size(2**16)
        while True:
            with contextlib.suppress(RuntimeError):
                threading.Thread(target=time.sleep, args=[9]).start()
    """
    with pytest.raises(Overrun, match="more than 64 threads"):
        run_once(launcher, script)
