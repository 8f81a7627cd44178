"""Finds a course's modules and quiz answers among a submission's files."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from grader.course import Course
from grader.course.answers import ANSWERS_FILE
from grader.course.course import MANIFEST
from grader.sandbox.source import Chunk
from grader.submissions.blanks import is_blank_sheet
from grader.submissions.files import File
from grader.submissions.roles import (
    Roles,
    home,
    is_python,
    original_stem,
    role_of,
    top_folder,
)
from grader.submissions.sources import SourceReader
from grader.submissions.submission import Submission, Unreadable
from grader.submissions.work import Work
from grader.text import listed, one_line, shortened

if TYPE_CHECKING:
    from grader.submissions.notebook.reading import Recovered


def recognise(files: list[File], course: Course, name: str) -> Submission:
    """The top folder is marked, unless it is only a course's stubs around a workspace."""
    outer, has_work = _from_top_folder(files, course, name)
    top = PurePosixPath(outer.top)
    if (not has_work or _is_course(files, top)) and (inside := _workspaces(files, top, course)):
        inner, has_work = _from_top_folder(inside, course, name)
        if has_work:
            note = one_line(f"The work in {inner.top}/ was marked, not the folder around it.")
            return replace(inner, notes=(note, *inner.notes))
    return outer


def _is_course(files: list[File], top: PurePosixPath) -> bool:
    """As a clone is. Learners may have begun in its stubs, but go on in a workspace."""
    paths = {file.path for file in files}
    return top / MANIFEST in paths and any(top / "solutions" in path.parents for path in paths)


def _workspaces(files: list[File], top: PurePosixPath, course: Course) -> list[File]:
    """The files of each folder below the top that has exercises of its own."""
    folders = {
        home(path)
        for path in (file.path for file in files)
        if top != home(path) != path.parent and role_of(path.name, course) in course.exercises
    }
    return [file for file in files if home(file.path) in folders] if folders else []


def _from_top_folder(files: list[File], course: Course, name: str) -> tuple[Submission, bool]:
    """The submission, and whether anything has been written in it.

    An exercise's own file comes first, then another script, a notebook, and its export.
    """
    roles = [(file.path, role_of(file.path.name, course)) for file in files]
    top = top_folder(roles)
    by_role = _by_role(files, roles, top)
    reader = SourceReader(top, course)
    answers = reader.answers(by_role.pop(ANSWERS_FILE, []))
    others = [file for file in by_role.pop(None, []) if is_python(file.path)]
    named = {str(role): reader.module(str(role), copies) for role, copies in by_role.items()}
    helpers = [reader.helper(file) for file in others]
    scripts, exports = _scripts_and_exports(helpers, files)

    work = Work(course, named, answers, reader.notes)
    work.add_scripts(scripts)
    if found := _from_notebooks(files, course, required=work.is_untouched and not exports):
        work.add_notebook(found)
        if found.modules and exports:
            work.notes.append(f"The notebook was marked, not {listed(c.file for c in exports)}.")
    if exports:
        work.add_scripts(exports)
    if work.is_foreign:
        raise _nothing_recognised(files, helpers, course)

    modules = _by_import_name([*helpers, *named.values()], course) | work.modules
    notes = (*work.notes, *_passed_over(roles, top, work))
    notes = tuple(one_line(shortened(note, 1000)) for note in notes)
    has_work = not (work.is_untouched and is_blank_sheet(work.answers or b""))
    return Submission(name, modules, work.answers, notes, top=str(top)), has_work


def _by_role(files: list[File], roles: Roles, top: PurePosixPath) -> dict[str | None, list[File]]:
    """The files at the top. Answers may also lie above it, beside a zip of the modules."""
    here: dict[str | None, list[File]] = defaultdict(list)
    answers_above = []
    for file, (path, role) in zip(files, roles, strict=True):
        if home(path) == top:
            here[role].append(file)
        elif role == ANSWERS_FILE and path.parent in top.parents:
            answers_above.append(file)
    here.setdefault(ANSWERS_FILE, answers_above)
    return here


def _scripts_and_exports(
    helpers: list[Chunk], files: list[File]
) -> tuple[list[Chunk], list[Chunk]]:
    """An export is named after a notebook beside it, which may have changed since."""
    notebooks = {file.path.stem for file in files if file.path.suffix.lower() == ".ipynb"}
    scripts = [chunk for chunk in helpers if PurePosixPath(chunk.file).stem not in notebooks]
    return scripts, [chunk for chunk in helpers if PurePosixPath(chunk.file).stem in notebooks]


def _from_notebooks(files: list[File], course: Course, *, required: bool) -> "Recovered | None":
    if not any(".ipynb" in file.path.name.lower() for file in files):
        return None
    from grader.submissions.notebook.reading import (  # slow, and seldom needed
        from_notebooks,
        is_notebook,
    )

    notebooks = [file for file in files if is_notebook(file.path)]
    return from_notebooks(notebooks, course, required=required)


def _by_import_name(chunks: list[Chunk], course: Course) -> dict[str, Sequence[Chunk]]:
    """`import helpers` still works once an LMS has made the file helpers-1.py."""
    stems = [(PurePosixPath(chunk.file).stem, chunk) for chunk in chunks]
    names = {original_stem(stem): chunk for stem, chunk in stems} | dict(stems)
    return {
        name: [chunk]
        for name, chunk in names.items()
        if name.isidentifier() and name not in course.exercises
    }


def _passed_over(roles: Roles, top: PurePosixPath, work: Work) -> Iterator[str]:
    """Names the files that may hold the work which seems to be missing."""
    missing = work.missing
    wanted = {*missing, ANSWERS_FILE} if work.answers is None else missing
    if astray := [str(path) for path, role in roles if role in wanted and home(path) != top]:
        yield f"Not marked, since it lies apart from the other work: {listed(astray)}."
    if missing and (zips := [str(path) for path, _ in roles if path.suffix.lower() == ".zip"]):
        yield f"Not opened, since there are modules beside it: {listed(zips)}."


def _nothing_recognised(files: list[File], helpers: list[Chunk], course: Course) -> Unreadable:
    expected = f"{next(iter(course.exercises))}.py" if course.exercises else ANSWERS_FILE
    found = listed(str(file.path) for file in files) or "no files"
    sentences = [
        f"Nothing of the course {course.id} was recognised.",
        f"Expected files such as {expected}; found {found}.",
        *[chunk.problem for chunk in helpers if chunk.problem][:3],
    ]
    if any(file.path.suffix.lower() in (".py", ".ipynb", ".toml") for file in files):
        sentences.append("If it is work for another course, name that with --course DIR.")
    return Unreadable(" ".join(sentences))
