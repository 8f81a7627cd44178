"""Each learner's code as plain files, in the layout that JPlag, Dolos and MOSS take."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from grader.course import Course
from grader.files import write_atomically
from grader.reports.naming import file_name
from grader.sandbox.source import Chunk
from grader.submissions import Submission, is_untouched

_SUBMISSIONS, _STUBS, _README = "submissions", "stubs", "README.txt"
_FIRST_LINE = "Written by `grader run --code`, which replaces submissions/ and stubs/ each time.\n"
_COMMANDS = """
JPlag  java -jar jplag.jar -l python3 -bc stubs submissions
Dolos  dolos run -l python -i stubs/{first}.py submissions/*/{first}.py
MOSS   moss -l python -d {bases} submissions/*/*.py

Dolos compares single files, so run it for each exercise. MOSS uploads the code, and the names of
these folders, to its server.
"""


def may_replace(folder: Path) -> bool:
    """Whether it is new, empty or an earlier export."""
    if not folder.is_dir() or not any(folder.iterdir()):
        return True
    parts = [folder / _SUBMISSIONS, folder / _STUBS]
    return (
        (folder / _README).is_file()
        and (folder / _README).read_bytes().startswith(_FIRST_LINE.encode())
        and not any(part.is_symlink() for part in parts)
    )


def write_code(
    submissions: Iterable[Submission], course: Course, exercises: Sequence[str], folder: Path
) -> None:
    bases = " ".join(f"-b {_STUBS}/{name}.py" for name in exercises)
    commands = _COMMANDS.format(first=exercises[0], bases=bases) if exercises else ""
    write_atomically(folder / _README, _FIRST_LINE + commands)
    for part in (_SUBMISSIONS, _STUBS):  # someone who has since left must not be compared
        if (folder / part).exists():
            shutil.rmtree(folder / part)
    _write(folder / _STUBS, ((name, course.stub(name)) for name in exercises))
    (folder / _SUBMISSIONS).mkdir()
    taken: set[str] = set()
    for submission in submissions:
        name = file_name(submission.id.replace(" ", "_"), taken)  # MOSS's protocol has no spaces
        _write(folder / _SUBMISSIONS / name, _modules(submission, course, exercises))


def _write(folder: Path, modules: Iterable[tuple[str, str]]) -> None:
    """In one flat folder, which to MOSS is one program."""
    taken: set[str] = set()
    for name, text in modules:
        folder.mkdir(exist_ok=True)
        path = folder / f"{file_name(name.replace(' ', '_'), taken)}.py"
        path.write_bytes(text.encode(errors="backslashreplace"))


def _modules(
    submission: Submission, course: Course, exercises: Sequence[str]
) -> Iterator[tuple[str, str]]:
    """The answers, the helper modules, and a notebook's other cells. Stubs are no one's work."""
    modules = submission.modules
    worked = [name for name in exercises if not is_untouched(modules.get(name, ()), name, course)]
    answers = {
        name: [chunk for chunk in modules.get(name, ()) if not chunk.fills_gaps]
        for name in course.exercises
    }
    seen = {chunk.file for chunks in answers.values() for chunk in chunks}

    def unseen(chunks: Iterable[Chunk]) -> Iterator[Chunk]:
        for chunk in chunks:
            if chunk.file not in seen:
                seen.add(chunk.file)
                yield chunk

    groups = [(name, answers[name]) for name in worked]
    provided = course.provided_modules
    groups += [(n, list(unseen(modules[n]))) for n in modules if n not in {*answers, *provided}]
    groups.append(("other_cells", list(unseen(c for n in worked for c in modules.get(n, ())))))
    for name, chunks in groups:
        if texts := [chunk.text.rstrip() for chunk in chunks if chunk.text.strip()]:
            yield name, "\n\n\n".join(texts) + "\n"
