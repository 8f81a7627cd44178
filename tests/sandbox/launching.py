"""Real launchers and processes, for the sandbox's tests."""

import subprocess
import sys
import textwrap
import time
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path

import psutil
import pytest

from grader.sandbox.limits import Limits
from grader.sandbox.parent.launch import start_launcher
from grader.sandbox.settings import Confinement, Settings
from sandbox.scripts import framed, text_of

LIMITS = Limits(folder_mib=4, folder_files=50)
RIGHTS = {"landlock": None, "landlock1": 2**13 - 1, "seccomp": 0}
"""With no rights to govern, Landlock can't be used."""


def without(features):
    """The start of a command that runs as on a kernel that lacks these."""
    return [sys.executable, Path(__file__).with_name("without.py"), features]


@cache
def has_landlock():
    probe = [sys.executable, "-c", "import landlock; landlock.landlock_abi_version()"]
    return not subprocess.run(probe, capture_output=True).returncode


def skip_unless_here(method):
    if method != "seccomp" and not has_landlock():
        pytest.skip("this kernel has no Landlock")


def launcher_for(method, packages=(), limits=LIMITS, secrets=(), **more):
    settings = Settings(
        packages,
        limits,
        Confinement.REQUIRED,
        secrets,
        service="sandbox.scripts",
        landlock_rights=RIGHTS[method],
        **more,
    )
    return closing(start_launcher(settings))


@contextmanager
def opened(method, *arguments, **more):
    skip_unless_here(method)
    with launcher_for(method, *arguments, **more) as launcher:
        assert launcher.wait_until_ready() == method.rstrip("1")
        yield launcher


def start(process, script):
    process.send(framed(textwrap.dedent(script)))


def run(process, script):
    """What the script prints, followed by what it raises."""
    start(process, script)
    return text_of(process.receive())


def run_once(launcher, script, files=None):
    with launcher.folder(files) as folder:
        return run(launcher.launch(folder), script)


def wait_for(find):
    deadline = time.monotonic() + 60
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def is_alive(process):
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
