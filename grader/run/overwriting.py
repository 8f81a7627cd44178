"""Refuses, before the marking, an output that could not be written or would destroy an input.

Paths are compared by what they lead to, so that no link or other spelling gets past.
"""

import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from grader.course import Course
from grader.course.course import PUBLIC_FOLDERS
from grader.errors import UsageError
from grader.run.request import Request
from grader.text import one_line

_FOLDER_OPTIONS = ("--html", "--code")
_COURSE_FOLDERS = (*PUBLIC_FOLDERS, "solutions")
_OUR_REPORT = re.compile(
    rb'\{\s*"(format": \d+,\s*"course"|output": )|<\?xml [^>]*>\s*<testsuites'
    rb'|(\xef\xbb\xbf)?id[,;]status[,;]score|<!doctype html>.*"default-src \'none\'|\s*\Z',
    re.DOTALL,
)
_Identity = tuple[int, int]


def check_outputs(request: Request, course: Course) -> None:
    if not (wanted := request.outputs.wanted()):
        return
    inputs = _identities(filter(None, [*request.marked, request.roster, request.regrade]))
    taken: dict[Path, str] = {}
    for option, path in wanted.items():
        try:
            problem = _obstacle(path, is_folder=option in _FOLDER_OPTIONS)
            for part in [] if problem else _parts(option, path):
                problem = problem or _harm(part, option, request, course, inputs)
        except OSError as error:
            problem = error.strerror or str(error)
        for place in _places(option, path):
            clashes = (other for theirs, other in taken.items() if _overlap(place, theirs))
            if not problem and (other := next(clashes, None)):
                problem = f"it is also where {other} writes"
        if problem:
            raise _refusal(f"{option} {path}", problem)
        taken |= dict.fromkeys(_places(option, path), option)


def check_outside_course(path: Path, course: Course) -> None:
    if _is_in_course(path, course):
        raise _refusal(str(path), "it is part of the course")


def _refusal(what: str, problem: str) -> UsageError:
    return UsageError(one_line(f"{what} can't be written: {problem}."))


def _places(option: str, path: Path) -> list[Path]:
    """What an option takes for itself."""
    if option == "--html":
        from grader.reports.pages import CLASS_PAGE, LEARNER_PAGES

        return [path / CLASS_PAGE, path / LEARNER_PAGES]
    is_stream = os.path.exists(path) and not (path.is_file() or path.is_dir())  # noqa: PTH110
    return [] if is_stream else [path]


def _parts(option: str, path: Path) -> Iterator[Path]:
    """The places, and the pages that may be replaced in them."""
    for place in _places(option, path):
        yield place
        yield from place.glob("*.html") if option == "--html" and place.is_dir() else ()


def _overlap(one: Path, other: Path) -> bool:
    """Also where only the case differs, which macOS and Windows ignore."""
    first, second = (Path(os.path.realpath(path).casefold()) for path in (one, other))
    return first.is_relative_to(second) or second.is_relative_to(first)


def _harm(path: Path, option: str, request: Request, course: Course, inputs: set[_Identity]) -> str:
    if _is_in_course(path, course):
        return "it is part of the course"
    if not inputs.isdisjoint(_identities([path])):
        return "it is also an input of this run"
    is_among_work = not inputs.isdisjoint(_identities(_folders_above(path)))
    if option == "--code":
        from grader.reports.code import may_replace

        if is_among_work:
            return "it lies among the work that is marked"
        return "" if may_replace(path) else "it holds other files. Name a new folder"
    if not is_among_work:
        return ""
    folder = request.outputs.html
    if option == "--html" and request.download and folder and _is_a_learners(folder, inputs):
        return "it is part of the work that is marked"
    if path.is_dir():
        is_ours = all(page.suffix == ".html" for page in path.iterdir())
    else:
        is_ours = not path.exists() or _is_report(path, option)
    return "" if is_ours else "it is part of the work that is marked"


def _is_a_learners(folder: Path, inputs: set[_Identity]) -> bool:
    """An output's folder is left out of the class, so it must hold no one's work."""
    from grader.lms.listing import Node

    if not folder.is_dir() or not inputs.isdisjoint(_identities([folder])):
        return False
    return any(Node(path.name, list, None).may_be_work for path in folder.rglob("*"))


def _is_report(path: Path, option: str) -> bool:
    """Whether an earlier run wrote it, or it is empty."""
    with path.open("rb") as file:
        start = file.read(2**16)
    if option == "--grades" and start:
        from grader.lms.roster import is_roster

        return is_roster(start)
    return bool(_OUR_REPORT.match(start))


def _is_in_course(path: Path, course: Course) -> bool:
    """A new file counts too: under exercises/, learners would be given it."""
    folders, own = _course_places(course)
    if not own.isdisjoint(_identities([path, *_folders_above(path)])):
        return True
    return any(_overlap(path, folder) for folder in folders if not folder.exists())


@lru_cache(maxsize=1)  # each of a class's pages is asked about
def _course_places(course: Course) -> tuple[list[Path], set[_Identity]]:
    folders = [course.root / name for name in _COURSE_FOLDERS]
    inside = (each for folder in folders for each in folder.rglob("*"))
    return folders, _identities([*folders, *inside])


def _folders_above(path: Path) -> list[Path]:
    """Above what the path leads to, and above the link itself if it is one."""
    holder = Path(os.path.realpath(path.parent))
    itself = [] if path.name in ("", "..") else [holder, *holder.parents]
    return [*Path(os.path.realpath(path)).parents, *itself]


def _identities(paths: Iterable[Path]) -> set[_Identity]:
    stats = (path.stat() for path in paths if os.path.exists(path))  # noqa: PTH110
    return {(stat.st_dev, stat.st_ino) for stat in stats}


def _obstacle(path: Path, *, is_folder: bool) -> str:
    if path.exists() and path.is_dir() != is_folder:
        return "it is a file, not a folder" if is_folder else "it is a folder"
    if path.exists() and not is_folder and not path.is_file():  # /dev/stdout, or a pipe
        return "" if os.access(path, os.W_OK) else "Permission denied"
    folders = (path, *path.absolute().parents) if is_folder else path.absolute().parents
    nearest = next(folder for folder in folders if os.path.lexists(folder))
    if not nearest.is_dir():
        return f"{nearest} is not a folder"
    if ".." in path.absolute().parts[len(nearest.absolute().parts) :]:
        return "it leads through a folder that does not exist"
    tempfile.TemporaryFile(dir=nearest).close()
    return ""
