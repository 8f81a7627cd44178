"""Reads a folder, archive or file. One that can't be marked gives a submission that says why."""

from collections import Counter
from os.path import commonprefix
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from grader.course import Course
from grader.course.answers import ANSWERS_FILE
from grader.sandbox.source import Chunk, Modules
from grader.submissions.archives import Opener
from grader.submissions.choosing import Choice
from grader.submissions.contents import Contents
from grader.submissions.files import File, folder_files, single_file
from grader.submissions.names import home, is_archive, kind_of
from grader.submissions.submission import Submission, Unreadable
from grader.text import listed, one_line, shortened

if TYPE_CHECKING:
    from grader.submissions.notebook.reading import Notebook

MAX_NOTES = 30


def read_submission(path: Path, course: Course, name: str) -> Submission:
    try:
        if path.is_dir():
            return from_files(folder_files(path), course, name)
        if is_archive(path.name) and path.is_file():
            with path.open("rb") as stream, Opener() as opener:
                return from_files(opener.files(stream, path.name), course, name)
        return from_files([single_file(path)], course, name)
    except Unreadable as error:
        return unreadable(name, str(error))
    except OSError as error:
        return unreadable(name, f"{error.filename or path} can't be read: {error.strerror}.")


def from_files(files: list[File], course: Course, name: str) -> Submission:
    return read_files(files, course, name)[0]


def read_files(
    files: list[File], course: Course, name: str
) -> tuple[Submission, "Notebook | None"]:
    """Also the notebook that most of the marked work comes from."""
    try:
        with Opener() as opener:
            contents = Contents(files, course, opener)
    except Unreadable as error:
        return unreadable(name, str(error)), None
    choice = Choice(contents, course)
    if not choice.modules and choice.answers is None:
        return unreadable(name, _why_nothing(contents, choice, course)), None
    notebook = _main_notebook(contents, choice)
    homes = [home(copy.file.path).parts for copy in choice.chosen.values()]
    homes = homes or [home(each.file.path).parts for each in contents.answered]
    top = PurePosixPath(*commonprefix(homes))  # noqa: RUF071
    notes = list(dict.fromkeys(choice.notes))
    if len(notes) > MAX_NOTES:
        notes[MAX_NOTES - 1 :] = ["More was passed over or left unread, which may be better."]
    submission = Submission(
        name,
        _with_short_labels(choice.modules, top, notebook),
        choice.answers,
        tuple(map(_tidy, notes)),
        doubts={item: _tidy(cause) for item, cause in sorted(choice.doubts.items())},
        top=str(top),
    )
    return submission, notebook


def unreadable(name: str, reason: str) -> Submission:
    return Submission(name, unreadable=one_line(shortened(reason, 2000)))


def _tidy(message: str) -> str:
    return one_line(shortened(message, 1000))


def _main_notebook(contents: Contents, choice: Choice) -> "Notebook | None":
    worked = Counter["Notebook"]()
    for exercise, copy in choice.chosen.items():
        if copy.notebook:
            copy.notebook.marked.add(exercise)
            worked[copy.notebook] += exercise in copy.notebook.answers.worked

    def share(notebook: "Notebook") -> tuple[int, int, int]:
        answered = sum(map(any, map(dict.values, notebook.quiz_answers.values())))
        return worked[notebook], answered, len(notebook.marked)

    ours = [n for n in contents.notebooks if not n.is_export and (n.modules or n.quiz_answers)]
    return max(ours, key=share, default=None)


def _with_short_labels(
    modules: Modules, top: PurePosixPath, notebook: "Notebook | None"
) -> Modules:
    """Feedback names a file from the top folder, and a cell of the main notebook by its number."""

    def relabelled(chunk: Chunk) -> Chunk:
        label = chunk.file.removesuffix(f" of {notebook.path}") if notebook else chunk.file
        label = label.replace(f" of {top}/", " of ").removeprefix(f"{top}/")
        return chunk._replace(file=one_line(label), problem=_tidy(chunk.problem))

    return {name: list(map(relabelled, chunks)) for name, chunks in modules.items()}


def _why_nothing(contents: Contents, choice: Choice, course: Course) -> str:
    causes = list(dict.fromkeys(choice.doubts.values()))[:3]
    if contents.unread:
        return " ".join(causes)
    expected = f"{next(iter(course.exercises))}.py" if course.exercises else ANSWERS_FILE
    found = listed(map(str, contents.paths)) or "no files"
    sentences = [
        f"Nothing of the course {course.id} was recognised.",
        f"Expected files such as {expected}; found {found}.",
        *causes,
    ]
    if contents.clones:
        sentences.append("The course's own solutions are never marked.")
    elif any(
        kind_of(p.name) in ("python", "notebook") or p.suffix == ".toml" for p in contents.paths
    ):
        sentences.append("If it is work for another course, name that with --course DIR.")
    return " ".join(sentences)
