"""Builds the zip that Gradescope makes an autograder from."""

import shlex
import sys
import zipfile
from collections.abc import Iterator, Sequence
from importlib import metadata
from pathlib import Path

import grader
from grader.course import Course
from grader.errors import UsageError
from grader.files import replacing
from grader.marking.rubric import Rubric

_PACKAGE = Path(grader.__file__).parent
_SCRIPTS = Path(__file__).with_name("autograder_scripts")
_NEEDED = ("landlock", "numpy", "psutil", "pydantic", "pyseccomp", "pytest", "rich", "typer")
"""Of the grader's dependencies, those that marking one submission uses."""


def build_autograder(
    course: Course, only: Sequence[str], target: Path, *, unconfined: bool
) -> float:
    """Gives the points that the assignment is worth."""
    course.require_solutions()
    if target.suffix.lower() != ".zip":
        raise UsageError(f"{target} does not end in .zip: choose a name that does.")
    rubric = Rubric(course, only)  # a broken course is found now, not by the first learner
    rubric.close()
    options = [f"--only={item}" for item in only]
    if unconfined:
        options.append("--unconfined")
    blanks = {"@OPTIONS@": shlex.join(options), "@PYTHON@": "{}.{}".format(*sys.version_info)}
    with (
        replacing(target) as stream,
        zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        for name in ("setup.sh", "run_autograder"):
            script = (_SCRIPTS / name).read_text(encoding="utf-8")
            for blank, value in blanks.items():
                script = script.replace(blank, value)
            _add(archive, name, script.encode(), 0o755)
        _add(archive, "requirements.txt", "".join(_requirements(course)).encode())
        for name, content in course.marking_files().items():
            _add(archive, f"course/{name}", content)
        for path in sorted(_PACKAGE.rglob("*.py")):
            if (inner := path.relative_to(_PACKAGE)).parts[0] != "bundled":
                _add(archive, f"lib/grader/{inner.as_posix()}", path.read_bytes())
    return rubric.max_score


def _add(archive: zipfile.ZipFile, name: str, content: bytes, mode: int = 0o644) -> None:
    member = zipfile.ZipInfo(name)
    member.create_system, member.external_attr = 3, (0o100000 | mode) << 16  # a Unix file
    archive.writestr(member, content, zipfile.ZIP_DEFLATED)


def _requirements(course: Course) -> Iterator[str]:
    """At the versions installed here, so that Gradescope gives the marks that you saw."""
    providers = metadata.packages_distributions()
    modules = (name.partition(".")[0] for name in course.manifest.packages)
    own = [found for name in modules for found in providers.get(name, [name])]
    for name in sorted({*_NEEDED, *own} - sys.stdlib_module_names):
        try:
            yield f"{name}=={metadata.version(name).partition('+')[0]}\n"
        except metadata.PackageNotFoundError:  # landlock, on a Mac
            yield f"{name}\n"
