"""Programs that the settings allow are as confined as the code that starts them."""

import sys

import psutil
import pytest

from grader.sandbox.limits import Limits, Overrun, TimedOut
from grader.sandbox.parent.meter import Meter
from sandbox.launching import is_alive, opened, run, run_once

PROGRAMS = ("cat", "ls", "cp", "mv", "touch", "sort", "sleep", sys.executable, "not-installed")
SHELL = """
import subprocess
done = subprocess.run({!r}, shell=True, capture_output=True, text=True)
print(done.stdout + done.stderr)
"""


@pytest.fixture(scope="module", params=["landlock", "seccomp"])
def launcher(request):
    with opened(request.param, any_package=True, programs=PROGRAMS) as launcher:
        yield launcher


def shell(launcher, line):
    return run_once(launcher, SHELL.format(line), {"names": b"bo\nada\n"})


def test_a_shell_line_works_in_the_folder(launcher):
    line = "cat names | sort > sorted; cp sorted a; mv a b; touch c; cat b; ls"
    assert shell(launcher, line).split() == ["ada", "bo", "b", "c", "names", "sorted"]


def test_a_second_python_finds_the_packages(launcher):
    assert shell(launcher, f"{sys.executable} -c 'import tomlkit; print(1)'") == "1"


@pytest.mark.parametrize("line", ["cat /etc/passwd", "cat ../settings", "cp names ../out", "date"])
def test_a_program_reaches_no_further(launcher, line):
    assert "Permission denied" in shell(launcher, line)


def test_programs_end_with_the_process(launcher):
    with launcher.folder() as folder:
        script = SHELL.format("sleep 100 >/dev/null 2>&1 & echo $!")
        program = psutil.Process(int(run(launcher.launch(folder), script)))
        assert is_alive(program)
    assert not is_alive(program)


def test_a_programs_time_counts(launcher):
    with launcher.folder() as folder, pytest.raises(TimedOut, match="endless loop"):
        process = launcher.launch(folder)
        process.watch(Meter(Limits(call_cpu_seconds=0.2)))
        run(process, SHELL.format("while :; do :; done"))


def test_too_many_programs_are_stopped(launcher):
    with pytest.raises(Overrun, match="more than 64"):
        shell(launcher, "sleep 100 & " * 100 + "wait")


def test_it_can_stop_its_programs_and_use_a_pool(launcher):
    script = """
        import multiprocessing, os, subprocess
        with multiprocessing.Pool(2) as pool:
            print(pool.map(abs, [-1, -2]))
        program = subprocess.Popen(["cat"], stdin=-1, stdout=-1, bufsize=0)
        program.stdin.write(b"!"), program.stdout.read(1)
        program.terminate()
        print(program.wait())
        os.kill(os.getppid(), 15)
    """
    printed = run_once(launcher, script).splitlines()
    assert printed == ["[1, 2]", "-15", "PermissionError: [Errno 1] Operation not permitted"]


def test_the_server_signals_nothing_else_when_asked_directly(launcher):
    script = """
        import os, subprocess
        os.waitid = lambda *_: None
        for pid in (os.getpid(), {other}):
            os.kill(pid, 9)
        program = subprocess.Popen(["sleep", "100"])
        program.kill()
        print(program.wait())
    """
    with launcher.folder() as folder:
        other = launcher.launch(folder)
        pid = run(other, "import os; print(os.getpid())")
        assert run_once(launcher, script.format(other=pid)) == "-9"
        assert run(other, "print('alive')") == "alive"


def test_refusals_are_noted_even_if_the_error_is_swallowed(launcher):
    script = """
        import contextlib, socket, subprocess
        refused = refusals.watch()
        import asyncio, tomlkit
        asyncio.run(asyncio.sleep(0)), open("own", "w"), subprocess.run(["ls"])
        for attempt in ("open('/etc/passwd')", "open('missing')", "open('/new', 'w')",
                        "socket.socket()", "subprocess.run(['date'])"):
            with contextlib.suppress(OSError):
                eval(attempt)
        print(*refused, sep="\\n")
    """
    expected = ["read /etc/passwd", "write /new", "use the network", "run date"]
    assert run_once(launcher, script).splitlines() == expected
