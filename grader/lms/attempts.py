"""Reads the files that a learner has a claim on, in one attempt or in several."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath

from grader.course import Course
from grader.lms.handins import AttemptPolicy
from grader.lms.listing import Node
from grader.lms.service import Claim
from grader.quiz.sheet import Sheet
from grader.submissions import Submission, Unreadable, from_files, is_untouched, role_of, unreadable
from grader.submissions.files import File, check_count
from grader.submissions.names import kind_of, original_stem

_DOWNLOADS = ("submissions.zip",)


def read_attempts(
    attempts: Sequence[Sequence[Claim]], policy: AttemptPolicy | None, course: Course, name: str
) -> Submission:
    """The newest attempt comes first."""
    newest, *earlier = attempts
    try:
        files = _combined(attempts, course) if policy == "combined" else _files(newest)
    except Unreadable as error:
        return unreadable(name, str(error))
    submission = from_files(files, course, name)
    if policy or not earlier:
        return submission
    if submission.unreadable:
        return unreadable(
            name, f"{submission.unreadable} That is the newest attempt: see --attempts."
        )
    # Some learners hand in one file at a time, and each file is then an attempt.
    missing = {*course.exercises, *course.quizzes} - _worked_items(submission, course)
    doubts = {}
    for attempt in earlier:
        for item in sorted(missing & _items_in(attempt, course)) if missing else ():
            doubts[item] = (
                "The newest attempt lacks work that an earlier one may hold. Say "
                "--attempts combined to mark that too, or --attempts newest to leave it out."
            )
    return replace(submission, doubts={**doubts, **submission.doubts})


def holds_work(node: Node, course: Course) -> bool:
    is_kind = node.may_be_work and node.name not in _DOWNLOADS
    return is_kind and bool(_items_in([Claim(node, node.name, ())], course))


def _files(claims: Sequence[Claim]) -> list[File]:
    files: list[File] = []
    for claim in claims:
        found = claim.node.files()
        if claim.file and not claim.node.children:
            found = [File(PurePosixPath(claim.file), file.read, claim.upload) for file in found]
        files += found
        check_count(len(files))
    return files


def _combined(attempts: Sequence[Sequence[Claim]], course: Course) -> list[File]:
    """Of each file, the newest version."""

    def identity(file: File) -> object:
        path = file.path
        return role_of(path.name, course) or (path.parent, original_stem(path.stem), path.suffix)

    files: list[File] = []
    for attempt in attempts:
        newer = set(map(identity, files))
        files += [file for file in _files(attempt) if identity(file) not in newer]
        check_count(len(files))
    return files


def _items_in(claims: Sequence[Claim], course: Course) -> set[str]:
    """The items that these files hold work for. If they can't be read, that could be any."""
    with suppress(Unreadable):
        files = _files(claims)
        submission = from_files(files, course, "")
        if not submission.unreadable:
            return _worked_items(submission, course) | submission.doubts.keys()
        if all(kind_of(file.path.name) not in ("archive", "notebook") for file in files):
            return {role for file in files if (role := role_of(file.path.name, course))}
    return {*course.exercises, *course.quizzes}


def _worked_items(submission: Submission, course: Course) -> set[str]:
    modules = submission.modules
    sheet = Sheet(submission.answers or b"", course.quizzes.values())
    return {
        *(id for id in course.exercises if not is_untouched(modules.get(id, ()), id, course)),
        *(quiz.id for quiz in course.quizzes.values() if sheet.answers(quiz)),
    }
