"""Tells from its name what a file is, and gives each submission an id."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Literal

from grader.course import Course
from grader.course.answers import ANSWERS_FILE
from grader.text import one_line

Kind = Literal["python", "notebook", "archive", "document", "opaque", "ignored", "other"]
"""A document's text can be searched, but not run. What is opaque may hold or point to anything."""

_ENDINGS: dict[Kind, str] = {
    "python": "py pyw py3 ipy",
    "notebook": "ipynb",
    "archive": "zip zipx tar tgz tbz tbz2 txz gz bz2 xz 7z rar zst",
    "document": "docx odt html htm",
    "opaque": "doc rtf pages gdoc lnk url webloc pyc",
    "ignored": "pdf png jpg jpeg gif bmp svg webp heic tif tiff mp3 mp4 mov wav "
    "npy npz pkl pickle pt pth h5 mat parquet db sqlite xls xlsx pptx whl so dll exe",
}
_KINDS = {ending: kind for kind, endings in _ENDINGS.items() for ending in endings.split()}
_CANVAS_SUFFIX = r"-[0-9a-f]{8}-[0-9a-f-]{27}|-\d{1,4}"
# What a browser, a file manager, Jupyter or an LMS adds to the name of a second copy.
_COPY_SUFFIX = re.compile(
    rf"( ?\(\d{{1,4}}\)| \d{{1,4}}|{_CANVAS_SUFFIX}|( - | |-)copy\d{{0,4}}| \(copy\)){{1,5}}$",
    re.IGNORECASE,
)
_BACKUP = re.compile(r"(?<![a-z])(old|older|backups?|bak|orig|drafts?|previous)(?![a-z])|~$")
# Each name is asked about many times, and a class uses the same few.
_remembered = lru_cache(maxsize=256)


@_remembered
def original_stem(stem: str) -> str:
    return _COPY_SUFFIX.sub("", stem.strip())


@_remembered
def _split(name: str) -> tuple[str, str]:
    """The stem, and the ending that tells the kind: Notepad adds .txt, and browsers .json."""
    stem, dot, ending = name.rpartition(".")
    if not dot:
        return name, ""
    ending = original_stem(ending).lower()
    inner_stem, _, inner = original_stem(stem).rpartition(".")
    inner = original_stem(inner).lower()
    if inner_stem and (inner in _KINDS or inner == "toml"):
        if ending in ("txt", "json", inner):
            return inner_stem, inner
        if inner == "tar":
            return inner_stem, ending
    return stem, ending


def stem_of(name: str) -> str:
    """ "bo", for bo.py, bo.py.txt or bo.tar.gz."""
    return _split(name)[0]


@_remembered
def kind_of(name: str) -> Kind:
    stem, ending = _split(name)
    if ending in ("gz", "bz2", "xz") and _split(stem)[1] in ("csv", "tsv", "npy", "pkl"):
        return "ignored"
    return _KINDS.get(ending, "other")


def is_archive(name: str) -> bool:
    return kind_of(name) == "archive"


def may_be_work(name: str) -> bool:
    """Whether a file of this name, lying in a class's folder, is someone's submission."""
    word = _split(name)[1] in ("docx", "doc", "odt", "rtf", "pages")
    return word or kind_of(name) in ("python", "notebook", "archive")


@_remembered
def plain_stems(name: str) -> tuple[str, ...]:
    """In lower case with underscores: the stem as it is, then without the marks of a copy."""
    stem = stem_of(name).lower()
    return tuple(re.sub(r"[ -]", "_", each.strip()) for each in (stem, original_stem(stem)))


def exercise_of(name: str, course: Course) -> str | None:
    """The exercise that a file of any kind is named after."""
    return next(filter(None, map(_exercises_by_stem(course).get, plain_stems(name))), None)


@lru_cache(maxsize=4)
def _exercises_by_stem(course: Course) -> dict[str, str]:
    """Each exercise's id, and the name by which its tests import it, unless that is shared."""
    stems = {id: each.module.rpartition(".")[2].lower() for id, each in course.exercises.items()}
    shared = Counter(stems.values())
    return {stem: id for id, stem in stems.items() if shared[stem] == 1} | {id: id for id in stems}


def role_of(name: str, course: Course) -> str | None:
    """The exercise that a module is named after, or "answers.toml"."""
    if kind_of(name) == "python":
        return exercise_of(name, course)
    is_sheet = "answers" in plain_stems(name) and _split(name)[1] in ("toml", "txt")
    return ANSWERS_FILE if is_sheet else None


def is_backup(path: PurePosixPath) -> bool:
    return any(_BACKUP.search(part.lower()) for part in path.parts)


def as_first_uploaded(path: PurePosixPath) -> str:
    """Canvas renames a second he.py to he-1.py."""
    return re.sub(rf"(?:{_CANVAS_SUFFIX})(?=\.\w+(?:/|$))", "", str(path))


@_remembered
def home(path: PurePosixPath) -> PurePosixPath:
    """The top of the submission, if this file were part of it."""
    return path.parent.parent if path.parent.name.lower() == "exercises" else path.parent


def distinct_ids(paths: Sequence[Path]) -> list[str]:
    """A folder's name or a file's stem, with as much more of the path as it takes to differ."""
    # Not resolve(): a link is known by its own name.
    candidates = [_ever_longer(Path(os.path.abspath(path))) for path in paths]  # noqa: PTH100
    ids = [names.pop(0) for names in candidates]
    while True:
        taken = Counter(ids)
        clashing = [n for n, name in enumerate(ids) if taken[name] > 1 and candidates[n]]
        if not clashing:
            return ids
        for n in clashing:
            ids[n] = candidates[n].pop(0)


def _ever_longer(path: Path) -> list[str]:
    name = path.name if path.is_dir() else stem_of(path.name)
    folders = path.parent.parts[1:]
    names = ["/".join([*folders[start:], name]) for start in range(len(folders), -1, -1)]
    return [one_line(name) for name in (*names, f"{path.parent.name}/{path.name}", path.as_posix())]
