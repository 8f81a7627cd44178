"""Builds the zip that Gradescope makes an autograder from."""

import re
import shlex
import sys
import zipfile
from collections.abc import Iterator, Sequence
from importlib import metadata
from pathlib import Path

from grader.course import Course
from grader.errors import UsageError
from grader.files import replacing

_PACKAGE = Path(__file__).parents[1]
_SCRIPTS = Path(__file__).with_name("autograder_scripts")
_DISTRIBUTION = "feedforward-grader"
_ONLY_FOR_THE_APP = ("textual", "watchfiles", "fsrs")
_NOT_PACKED = ("bundled", "tui", "__pycache__")
_IMPORT = re.compile(rb"^[ \t]*(?:from|import)[ \t]+(\w+)", re.MULTILINE)


def build_autograder(
    course: Course, only: Sequence[str], target: Path, *, unconfined: bool
) -> None:
    if target.suffix.lower() != ".zip":
        raise UsageError(f"{target} does not end in .zip: choose a name that does.")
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
        for path in sorted(_PACKAGE.rglob("*")):
            inner = path.relative_to(_PACKAGE)
            if path.is_file() and set(inner.parts).isdisjoint(_NOT_PACKED):
                _add(archive, f"lib/grader/{inner.as_posix()}", path.read_bytes())


def _add(archive: zipfile.ZipFile, name: str, content: bytes, mode: int = 0o644) -> None:
    member = zipfile.ZipInfo(name)
    member.create_system, member.external_attr = 3, (0o100000 | mode) << 16  # a Unix file
    archive.writestr(member, content, zipfile.ZIP_DEFLATED)


def _requirements(course: Course) -> Iterator[str]:
    """At the versions installed here, so that Gradescope gives the marks that you saw."""
    providers = metadata.packages_distributions()
    wanted: dict[str, str] = {}
    for line in metadata.requires(_DISTRIBUTION) or ():
        name, condition = re.split(r"[^\w.-]", line)[0], line.partition(";")[2]
        if "extra ==" not in condition and not name.startswith(_ONLY_FOR_THE_APP):
            wanted[name] = line
    for module in {name.partition(".")[0] for name in course.manifest.packages}:
        if module not in sys.stdlib_module_names:
            wanted |= {name: name for name in providers.get(module, [module])}
    # A suite may use packages that learners may not.
    sources = {Path(n): text for n, text in course.marking_files().items() if n.endswith(".py")}
    own = {"grader", *(part for path in sources for part in path.with_suffix("").parts)}
    for module in {name.decode() for text in sources.values() for name in _IMPORT.findall(text)}:
        wanted |= {name: name for name in providers.get(module, ()) if module not in own}
    for name, line in sorted(wanted.items()):
        try:
            yield f"{name}=={metadata.version(name).partition('+')[0]}\n"
        except metadata.PackageNotFoundError:  # one that is for Linux alone, on a Mac
            yield f"{line}\n"
