"""Runs a command's own `main` in a fork of the test's process, which spares its imports."""

import gc
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
from contextlib import chdir
from functools import cache, partial
from importlib import import_module

import pytest
import typer

import support
from grader.cli import app, main
from grader.errors import UsageError

_IMPORTED_ON_USE = """
    run.command run.resuming lms.downloads lms.gradebook reports.pages marking.pool marking.marker
    authoring.verify authoring.release authoring.importing
"""


def in_fork(start, arguments, cwd=None, env=None):
    """Gives the finished process, as `subprocess.run` does."""

    def command():
        gc.freeze()  # or it would go through, and so copy, all that the tests have loaded
        os.chdir(cwd or ".")
        os.environ.clear()
        os.environ.update(support.ENVIRONMENT | (env or {}))
        os.dup2(output.fileno(), 1)
        os.dup2(errors.fileno(), 2)
        sys.stdout, sys.stderr, sys.argv = output, errors, arguments
        start()

    arguments = list(map(str, arguments))
    capture = partial(tempfile.TemporaryFile, "a+", encoding="utf-8")
    with capture() as output, capture() as errors:
        process = multiprocessing.get_context("fork").Process(target=command)
        process.start()
        process.join()
        output.seek(0)
        errors.seek(0)
        return subprocess.CompletedProcess(
            arguments, process.exitcode, output.read(), errors.read()
        )


def grader(*arguments, cwd=None, env=None):
    for name in _IMPORTED_ON_USE.split():
        import_module(f"grader.{name}")
    return in_fork(main, ["grader", *arguments], cwd, env)


def refusal(*arguments, cwd):
    """The message with which the command stops for wrong usage. That needs no fork."""
    with chdir(cwd), pytest.raises(UsageError) as raised:
        _command()(arguments, standalone_mode=False)
    return str(raised.value)


@cache
def _command():
    return typer.main.get_command(app)


def run_report(folder, *arguments, **options):
    done = grader("run", *arguments, "--json", "report.json", cwd=folder, **options)
    assert (folder / "report.json").exists(), done.stderr
    return done, json.loads((folder / "report.json").read_bytes())
