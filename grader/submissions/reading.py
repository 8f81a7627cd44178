"""Finds a course's modules and quiz answers among a submission's files."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from grader.course import Course
from grader.course.answers import ANSWERS_FILE
from grader.sandbox.source import Chunk
from grader.submissions.archives import Opener, with_zips_opened
from grader.submissions.blanks import is_blank_sheet, is_foreign_sheet, is_stub
from grader.submissions.files import File, folder_files, single_file
from grader.submissions.roles import (
    Roles,
    home,
    is_python,
    original_stem,
    role_of,
    top_folder,
)
from grader.submissions.sources import SourceReader, unambiguous
from grader.submissions.submission import Submission, Unreadable
from grader.text import listed, one_line, shortened

if TYPE_CHECKING:
    from grader.submissions.notebook import Recovered

_DEFINITION = re.compile(r"^(?:(?:def|class)[ \t]+(\w+)|(\w+)[ \t]*=)", re.MULTILINE)
_Modules = dict[str, Sequence[Chunk]]


def read_submission(path: Path, course: Course, name: str) -> Submission:
    try:
        if path.is_dir():
            return from_files(folder_files(path), course, name)
        if path.suffix.lower() == ".zip" and path.is_file():
            with path.open("rb") as stream:
                return from_files(Opener().files(stream, path.name), course, name)
        return from_files([single_file(path)], course, name)
    except Unreadable as error:
        return unreadable(name, str(error))
    except OSError as error:
        return unreadable(name, f"{error.filename or path} can't be read: {error.strerror}.")


def from_files(files: list[File], course: Course, name: str) -> Submission:
    try:
        # A zip beside the modules is most likely an old `grader pack` of them.
        if not any(role_of(file.path.name, course) in course.exercises for file in files):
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
    roles = [(file.path, role_of(file.path.name, course)) for file in files]
    top = top_folder(roles)
    here: dict[str | None, list[File]] = defaultdict(list)
    sheets = []
    for file, (path, role) in zip(files, roles, strict=True):
        if home(path) == top:
            here[role].append(file)
        elif role == ANSWERS_FILE and path.parent in top.parents:  # beside a zip of the modules
            sheets.append(file)
    reader = SourceReader(top, course)
    answers = reader.answers(here.pop(ANSWERS_FILE, sheets))
    others = [file for file in here.pop(None, []) if is_python(file.path)]
    named = {str(role): reader.module(str(role), copies) for role, copies in here.items()}
    helpers = [reader.helper(file) for file in others]
    importable = _by_import_name([*helpers, *named.values()], course)
    exports = _exported_scripts(helpers, files)
    scripts = [chunk for chunk in helpers if chunk not in exports]
    modules: _Modules = {exercise: [chunk] for exercise, chunk in named.items()}
    _adopt_missing(modules, scripts, course)
    stubs = {exercise for exercise, chunk in named.items() if is_stub(chunk, exercise, course)}
    reader.notes += _replace_stubs(modules, stubs, scripts, course)
    if found := _from_notebooks(files, course, required=modules.keys() <= stubs and not exports):
        reader.notes += _add_notebook(modules, stubs, found)
        if found.answers and answers is not None and not is_blank_sheet(answers):
            reader.notes.append(f"{ANSWERS_FILE} was marked, not the notebook's quiz answers.")
        elif found.answers or answers is None:
            answers = found.answers
        if found.modules and exports:
            reader.notes.append(f"The notebook was marked, not {listed(c.file for c in exports)}.")
    if exports:
        _adopt_missing(modules, list(exports), course)
        reader.notes += _replace_stubs(modules, stubs, list(exports), course)
    if not modules and (answers is None or is_foreign_sheet(answers, course.quizzes)):
        raise _nothing_recognised(files, helpers, course)
    missing = course.exercises.keys() - modules.keys() | stubs
    apart = [(path, None if home(path) == top else role) for path, role in roles]
    notes = (*reader.notes, *_passed_over(apart, missing, has_answers=answers is not None))
    notes = tuple(one_line(shortened(note, 1000)) for note in notes)
    return Submission(name, importable | modules, answers, notes, top=str(top))


def _exported_scripts(helpers: list[Chunk], files: list[File]) -> dict[Chunk, None]:
    """Those named after a notebook beside them, which may have changed since."""
    notebooks = {file.path.stem for file in files if file.path.suffix.lower() == ".ipynb"}
    return dict.fromkeys(c for c in helpers if PurePosixPath(c.file).stem in notebooks)


def _from_notebooks(files: list[File], course: Course, *, required: bool) -> "Recovered | None":
    if not any(".ipynb" in file.path.name.lower() for file in files):
        return None
    from grader.submissions.notebook import from_notebooks, is_notebook  # slow, and seldom needed

    notebooks = [file for file in files if is_notebook(file.path)]
    return from_notebooks(notebooks, course, required=required)


def _add_notebook(modules: _Modules, stubs: set[str], found: "Recovered") -> list[str]:
    """It supplies what has no file, or only a stub. Returns the notes."""
    both = [modules[name][0].file for name in found.worked if name in modules and name not in stubs]
    stubs_replaced = stubs.intersection(found.worked)
    modules |= {
        name: chunks
        for name, chunks in found.modules.items()
        if name not in modules or name in stubs_replaced
    }
    stubs -= stubs_replaced
    note = f"Marked in place of the notebook's answer: {listed(dict.fromkeys(both))}."
    return [note] * bool(both) + list(found.notes)


def _replace_stubs(
    modules: _Modules, stubs: set[str], scripts: list[Chunk], course: Course
) -> list[str]:
    """By the one other file that defines all that the stub asks for. Returns the notes."""
    notes = []
    defined = {chunk: defined_names(chunk.text) for chunk in scripts} if stubs else {}
    for exercise in sorted(stubs):
        names = course.names[exercise]
        full = [chunk for chunk, own in defined.items() if names and own.issuperset(names)]
        worked = [chunk for chunk in full if not is_stub(chunk, exercise, course)]
        stub = modules[exercise][0].file
        if len(worked) == 1:
            notes.append(f"{worked[0].file} was marked, not {stub}.")
            modules[exercise] = worked
            stubs.remove(exercise)
        elif worked:
            notes.append(f"{stub} is still the stub. Not marked: {listed(c.file for c in worked)}.")
    return notes


def _by_import_name(chunks: list[Chunk], course: Course) -> _Modules:
    """`import helpers` still works once an LMS has made the file helpers-1.py."""
    stems = [(PurePosixPath(chunk.file).stem, chunk) for chunk in chunks]
    names = {original_stem(stem): chunk for stem, chunk in stems} | dict(stems)
    return {
        name: [chunk]
        for name, chunk in names.items()
        if name.isidentifier() and name not in course.exercises
    }


def _adopt_missing(modules: _Modules, others: list[Chunk], course: Course) -> None:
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
            modules[exercise] = [unambiguous([chunk for count, chunk in counts if count == most])]


def _passed_over(roles: Roles, missing: set[str], *, has_answers: bool) -> Iterator[str]:
    """Names the files that may hold the work which seems to be missing."""
    wanted = missing if has_answers else {*missing, ANSWERS_FILE}
    if astray := [str(path) for path, role in roles if role in wanted]:
        yield f"Not marked, since it lies apart from the other work: {listed(astray)}."
    if missing and (zips := [str(path) for path, _ in roles if path.suffix.lower() == ".zip"]):
        yield f"Not opened, since there are modules beside it: {listed(zips)}."


def _nothing_recognised(files: list[File], helpers: list[Chunk], course: Course) -> Unreadable:
    expected = f"{next(iter(course.exercises))}.py" if course.exercises else ANSWERS_FILE
    found = listed(str(file.path) for file in files) or "no files"
    problems = [chunk.problem for chunk in helpers if chunk.problem]
    return Unreadable(
        f"Nothing of the course {course.id} was recognised. Expected files such as {expected}; "
        + " ".join([f"found {found}.", *problems[:3]])
        + " If it is work for another course, name that with --course DIR."
    )
