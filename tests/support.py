"""What the tests share: the real command, real submissions and a course with short limits."""

import atexit
import json
import os
import shutil
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

from grader.course import load_course

# Without bytecode, each command that a test or a benchmark starts would compile its source anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

ROOT = Path(__file__).parents[1]
COURSE = load_course(ROOT)
BIN = Path(sys.executable).parent
# Programs such as nbgrader look for their helpers on PATH, and CI's variables change our output.
ENVIRONMENT = {
    name: value
    for name, value in os.environ.items()
    if name != "CI" and not name.startswith(("GITHUB_", "GITLAB_"))
}
_STATE = tempfile.TemporaryDirectory()
atexit.register(_STATE.cleanup)
ENVIRONMENT["XDG_STATE_HOME"] = _STATE.name
ENVIRONMENT["PATH"] = f"{BIN}{os.pathsep}{os.environ['PATH']}"


def grader(*arguments, cwd=None, env=None, **options):
    """Run the installed command, and give the finished process."""
    if "input" not in options:
        options["stdin"] = subprocess.DEVNULL
    return subprocess.run(
        [BIN / "grader", *map(str, arguments)],
        cwd=cwd,
        env=ENVIRONMENT | (env or {}),
        capture_output=True,
        encoding="utf-8",
        timeout=600,
        **options,
    )


def run_report(folder, *arguments, **options):
    """`grader run` in `folder`: the finished process, and its JSON report."""
    done = grader("run", *arguments, "--json", "report.json", cwd=folder, **options)
    assert (folder / "report.json").exists(), done.stderr
    return done, json.loads((folder / "report.json").read_text(encoding="utf-8"))


def write_files(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def solution(exercise):
    return COURSE.solution(exercise)


def mistaken(exercise, mistake_id):
    """The source of one of the bundled course's known mistakes."""
    (mistake,) = (found for found in COURSE.mistakes(exercise) if found.id == mistake_id)
    return COURSE.mistaken_source(exercise, mistake)


def copy_course(folder, **limits):
    """The bundled course, to be edited; `call_cpu_seconds=0.3` makes endless loops quick."""
    for part in ("exercises", "quizzes", "solutions"):
        shutil.copytree(ROOT / part, folder / part, ignore=shutil.ignore_patterns("__pycache__"))
    manifest = folder / "exercises" / "course.toml"
    text = manifest.read_text(encoding="utf-8")
    for name, value in limits.items():
        text = text.replace(f"{name} = {getattr(COURSE.limits, name):g}", f"{name} = {value}")
    manifest.write_text(text, encoding="utf-8")
    return folder


def small_course(folder, solution, suite, files=None, settings="", exercise="", name="work"):
    """One exercise of 10 points. `settings` and `exercise` are more lines for course.toml."""
    manifest = (
        f'format = 1\nid = "small"\ntitle = "Small"\n{settings}\n'
        f'[[exercise]]\nid = "{name}"\ntitle = "Work"\npoints = 10\n{exercise}\n'
    )
    own = {
        "exercises/course.toml": manifest,
        f"solutions/{name}.py": textwrap.dedent(solution),
        f"solutions/stubs/{name}.py": "# Your code goes here.\n",
        f"solutions/suites/test_{name}.py": textwrap.dedent(suite),
    }
    return load_course(write_files(folder, own | (files or {})))


def failed(item):
    """The message of each failed check, by its id."""
    return {check.id: check.message for check in item.checks if not check.passed}
