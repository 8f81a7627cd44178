"""Zips a learner's work for handing in."""

import zipfile
from collections.abc import Iterator
from pathlib import Path

from grader.errors import UsageError
from grader.files import replacing
from grader.submissions import is_untouched
from grader.text import counted, listed
from grader.workspace.answers import AnswerSheet, DamagedAnswers
from grader.workspace.workspace import Workspace


def pack(workspace: Workspace, target: Path) -> list[str]:
    """Write the modules and quiz answers to `target`, and give their names."""
    if target.suffix.lower() != ".zip":
        raise UsageError(f"{target} does not end in .zip: choose a name that does.")
    paths = [file.path for file in workspace.own_files()]
    with (
        replacing(target) as stream,
        zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive,
    ):
        for path in paths:
            archive.write(workspace.root / path, path)
    return list(map(str, paths))


def whats_missing(workspace: Workspace) -> Iterator[str]:
    """What a learner should know before handing in. Raises if the work could not be marked."""
    course, submission, sheet = workspace.course, workspace.submission(), AnswerSheet(workspace)
    modules = submission.modules
    if stubs := [n for n in course.exercises if is_untouched(modules.get(n, ()), n, course)]:
        yield f"No work yet, or still the stub: {listed(stubs, 15)}."
    yield from submission.notes
    try:
        for quiz in course.quizzes.values():
            if not (answered := len(sheet.read(quiz))):
                yield f"It holds no answers to the quiz {quiz.id} yet: take it with `grader quiz`."
            elif left := len(quiz.questions) - answered:
                yield f"The quiz {quiz.id} has {counted(left, 'question')} with no answer."
    except DamagedAnswers as error:
        raise UsageError(f"Your quiz can't be marked. Mend this, and pack again: {error}") from None
    if submission.unreadable:
        raise UsageError(f"This can't be marked. Mend it, and pack again: {submission.unreadable}")
