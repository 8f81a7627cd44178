"""Tells from a file's name and place what it is to a course."""

import re
from pathlib import PurePosixPath

from grader.course import Course
from grader.course.answers import ANSWERS_FILE
from grader.submissions.files import File
from grader.submissions.submission import Unreadable
from grader.text import listed

Roles = list[tuple[PurePosixPath, str | None]]
_CANVAS_SUFFIX = r"-\d{1,4}|-[0-9a-f]{8}-[0-9a-f-]{27}"
# What a browser, a file manager or an LMS adds to the name of a second copy.
_COPY_SUFFIX = re.compile(
    rf"( ?\(\d{{1,4}}\)| \d{{1,4}}|{_CANVAS_SUFFIX}|( -)? copy){{1,5}}$", re.IGNORECASE
)


def role_of(name: str, course: Course) -> str | None:
    """The exercise that a file is named after, or "answers.toml"."""
    stem, _, suffix = name.lower().removesuffix(".txt").rpartition(".")  # Notepad adds .txt
    for written in (stem, original_stem(stem).removesuffix(f".{suffix}")):
        plain = re.sub(r"[ -]", "_", written.strip())
        if suffix == "py" and plain in course.exercises:
            return plain
        if f"{plain}.{suffix}" == ANSWERS_FILE:
            return ANSWERS_FILE
    return None


def original_stem(stem: str) -> str:
    return _COPY_SUFFIX.sub("", stem.strip())


def last_upload(copies: list[File]) -> File | None:
    """Canvas renames a second he.py to he-1.py. None unless that is what all the copies are."""
    names = {re.sub(f"({_CANVAS_SUFFIX})$", "", file.path.stem) for file in copies}
    uploads = {file.upload for file in copies if file.upload}
    is_series = len(names) == 1 and len(uploads) == len(copies)
    return max(copies, key=lambda file: file.upload) if is_series else None


def is_python(path: PurePosixPath) -> bool:
    return path.suffix.lower() == ".py"


def home(path: PurePosixPath) -> PurePosixPath:
    """The top of the submission, if this file were part of it."""
    return path.parent.parent if path.parent.name.lower() == "exercises" else path.parent


def top_folder(roles: Roles) -> PurePosixPath:
    """The shallowest folder that holds work. Any above it are wrappers."""
    homes = (
        {home(path) for path, role in roles if role and role != ANSWERS_FILE}
        or {home(path) for path, _ in roles if is_python(path)}
        or {home(path) for path, role in roles if role}
        or {PurePosixPath()}
    )
    depth = min(len(folder.parts) for folder in homes)
    shallowest = sorted(folder for folder in homes if len(folder.parts) == depth)
    if len(shallowest) > 1:
        raise Unreadable(
            f"It holds work in several folders ({listed(map(str, shallowest))}). "
            "Keep the one that should be marked; for a folder of submissions, use --class."
        )
    return shallowest[0]
