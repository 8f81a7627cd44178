"""Finds a course's modules and quiz answers among a submission's files."""

import re
from collections import defaultdict
from collections.abc import Sequence
from importlib.util import decode_source
from pathlib import Path, PurePosixPath

from grader.course import Course
from grader.sandbox.source import Chunk
from grader.submissions.files import (
    File,
    Refused,
    folder_files,
    single_file,
    with_zips_opened,
    zip_files,
)
from grader.submissions.notebook import from_notebooks
from grader.submissions.submission import Submission, Unreadable
from grader.text import listed, one_line, shortened

MAX_SOURCE_BYTES = 2**20
"""For all of a submission's modules together."""
_ANSWERS = "answers.toml"
# What a browser, a file manager or an LMS adds to the name of a second copy.
_COPY_SUFFIX = re.compile(r"( ?\(\d+\)|-\d+|-[0-9a-f]{8}-[0-9a-f-]{27}|( -)? copy( \d+)?)+$")
_DEFINITION = re.compile(r"^(?:(?:def|class)[ \t]+(\w+)|(\w+)[ \t]*=)", re.MULTILINE)


def read_submission(path: Path, course: Course, name: str) -> Submission:
    try:
        if path.is_dir():
            files = folder_files(path)
        elif path.suffix.lower() == ".zip":
            files = zip_files(path, path.name)
        else:
            files = [single_file(path)]
    except Unreadable as error:
        return unreadable(name, str(error))
    return from_files(files, course, name)


def from_files(files: list[File], course: Course, name: str) -> Submission:
    try:
        # A zip beside the modules is most likely an old `grader pack` of them.
        if not any(_role(file.path, course) in course.exercises for file in files):
            files = with_zips_opened(files)
        return _recognise(files, course, name)
    except Unreadable as error:
        return unreadable(name, str(error))


def unreadable(name: str, reason: str) -> Submission:
    return Submission(name, unreadable=one_line(shortened(reason, 2000)))


def defined_names(source: str) -> set[str]:
    """By pattern, not by parsing, so that a syntax error elsewhere hides nothing."""
    return {defined or assigned for defined, assigned in _DEFINITION.findall(source)}


def _recognise(files: list[File], course: Course, name: str) -> Submission:
    top = _top_folder(files, course)
    here = [file for file in files if _home(file.path) == top]
    reader = _SourceReader(top)
    by_role: dict[str | None, list[File]] = defaultdict(list)
    for file in here:
        by_role[_role(file.path, course)].append(file)
    above = [f for f in files if f.path.parent in top.parents and _role(f.path, course) == _ANSWERS]
    answers = _read_answers(by_role.pop(_ANSWERS, above))
    others = [file for file in by_role.pop(None, []) if file.path.suffix.lower() == ".py"]
    modules: dict[str, Sequence[Chunk]] = {
        str(role): [reader.choose(copies)] for role, copies in by_role.items()
    }
    helpers = {file.path.stem: reader.read(file) for file in others}
    _adopt_missing(modules, list(helpers.values()), course)
    if notebooks := [file for file in files if file.path.suffix.lower() == ".ipynb"]:
        whole = course.exercises.keys() <= modules.keys()
        if not whole and (found := from_notebooks(notebooks, course, name, required=not modules)):
            modules = dict(found.modules) | modules
            answers = found.answers if answers is None else answers
            reader.notes += found.notes
    if not modules and answers is None:
        seen = listed(str(file.path) for file in files) or "no files"
        problems = "".join(
            f" {chunk.problem}" for chunk in list(helpers.values())[:3] if chunk.problem
        )
        raise Unreadable(
            f"Nothing of the course {course.id} was recognised. Expected files such as "
            f"{next(iter(course.exercises), 'answers')}.{'py' if course.exercises else 'toml'}; "
            f"found {seen}.{problems}"
        )
    importable = {stem: [chunk] for stem, chunk in helpers.items() if stem.isidentifier()}
    return Submission(name, importable | modules, answers, tuple(reader.notes))


def _role(path: PurePosixPath, course: Course) -> str | None:
    """The exercise that a file is named after, or "answers.toml"."""
    name = path.name.lower().removesuffix(".txt")  # Notepad's addition
    stem, _, suffix = name.rpartition(".")
    stem = _COPY_SUFFIX.sub("", stem.strip().removesuffix(f".{suffix}"))
    stem = re.sub(r"[ -]", "_", stem.strip())
    if suffix == "py" and stem in course.exercises:
        return stem
    return _ANSWERS if f"{stem}.{suffix}" == _ANSWERS else None


def _home(path: PurePosixPath) -> PurePosixPath:
    """The top of the submission, if this file were part of it."""
    return path.parent.parent if path.parent.name.lower() == "exercises" else path.parent


def _top_folder(files: list[File], course: Course) -> PurePosixPath:
    """The shallowest folder that holds work. Any above it are wrappers."""
    roles = [(file.path, _role(file.path, course)) for file in files]
    named = {_home(path) for path, role in roles if role in course.exercises}
    answers = {_home(path) for path, role in roles if role}
    code = {_home(path) for path, _ in roles if path.suffix.lower() == ".py"}
    homes = named or code or answers or {PurePosixPath()}
    depth = min(len(home.parts) for home in homes)
    shallowest = sorted(home for home in homes if len(home.parts) == depth)
    if len(shallowest) > 1:
        raise Unreadable(
            f"It holds work in several folders ({listed(map(str, shallowest))}). "
            "Give one of them, or use --class for a folder of submissions."
        )
    return shallowest[0]


def _adopt_missing(
    modules: dict[str, Sequence[Chunk]], others: list[Chunk], course: Course
) -> None:
    """Look in the other files for each exercise that has no file of its own.

    A `relu` in forward.py is only a helper. But if that file is all there is, and lies outside
    `exercises/`, it answers each exercise that it defines in full.
    """
    lone = not others and len(modules) == 1
    if lone:
        others = [chunk for chunk in next(iter(modules.values())) if "/" not in chunk.file]
    defined = [(chunk, defined_names(chunk.text)) for chunk in others]
    for exercise, names in course.names.items() if defined else ():
        counts = [(len(own.intersection(names)), chunk) for chunk, own in defined]
        most = max(count for count, _ in counts)
        if exercise not in modules and most and (most == len(names) or not lone):
            modules[exercise] = [_unambiguous([chunk for count, chunk in counts if count == most])]


def _unambiguous(chunks: list[Chunk]) -> Chunk:
    if len({chunk.text for chunk in chunks}) > 1:
        raise Unreadable(
            f"{listed(chunk.file for chunk in chunks)} answer the same exercise and differ. "
            "Keep the one that should be marked."
        )
    return chunks[0]


def _read_answers(copies: list[File]) -> bytes | None:
    contents = set()
    for file in copies:
        try:
            contents.add(file.read(MAX_SOURCE_BYTES))
        except Refused as error:
            raise Unreadable(f"{file.path} {error}.") from None
    if len(contents) > 1:
        names = listed(str(file.path) for file in copies)
        raise Unreadable(f"{names} hold different answers. Keep the one that should be marked.")
    return contents.pop() if contents else None


class _SourceReader:
    def __init__(self, top: PurePosixPath) -> None:
        self.notes: list[str] = []
        self._top = top
        self._room = MAX_SOURCE_BYTES

    def choose(self, copies: list[File]) -> Chunk:
        """`exercises/<id>.py` is the workspace's own file, so it wins over a stray copy."""
        own = [f for f in copies if f.path.parent != self._top and f.path.stem.isidentifier()]
        if len(own) == 1 and len(copies) > 1:
            ignored = listed(self._name(file) for file in copies if file is not own[0])
            self.notes.append(f"{self._name(own[0])} was marked, not {ignored}.")
            copies = own
        return _unambiguous([self.read(file) for file in copies])

    def read(self, file: File) -> Chunk:
        name = self._name(file)
        try:
            content = file.read(MAX_SOURCE_BYTES)
            if len(content) > self._room:
                raise Refused("does not fit: the limit is 1 MiB for all modules together")
            self._room -= len(content)
            return Chunk(name, decode_source(content))
        except Refused as error:
            return Chunk(name, "", problem=f"{name} {error}.")
        except (SyntaxError, ValueError, LookupError):
            return Chunk(name, "", problem=f"{name} is not UTF-8 text: save it as UTF-8.")

    def _name(self, file: File) -> str:
        return one_line(str(file.path.relative_to(self._top)))
