"""Turns what `--class` names, a folder or an LMS's zip, into an entry for each learner."""

import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath

from grader.course import Course
from grader.errors import UsageError
from grader.lms.cohort import Cohort, Entry
from grader.lms.layouts import (
    Claim,
    is_part_of_one_submission,
    lms_claims,
    may_be_work,
    plain_claims,
)
from grader.lms.listing import Node, listing
from grader.submissions import Submission, Unreadable
from grader.submissions.files import MAX_DEPTH, File, check_count, is_clutter
from grader.submissions.reading import from_files, unreadable
from grader.text import counted, listed, one_line, shortened

_GRADESCOPE_METADATA = "submission_metadata.yml"
_SYSTEM_FILES = ("__MACOSX", "Thumbs.db", "desktop.ini")


@contextmanager
def open_download(path: Path, course: Course, ignored: Collection[Path]) -> Iterator[Cohort]:
    """`ignored` are paths that may lie in the class's folder without being anyone's work."""
    with listing(path, ignored) as top:
        nodes, beside = _inside_wrappers(_visible(top), course)
        claims, known = _claims(nodes, course)
        names = [node.name for node in (*beside, *nodes) if node.name not in known]
        unmatched = tuple(one_line(name) for name in names if "/" in name or not is_clutter(name))
        if not claims:
            alone = any(is_part_of_one_submission(node, course) for node in nodes)
            raise UsageError(
                f"{path} looks like one submission, not a class: leave out --class."
                if alone
                else f"{path} holds no submissions. It holds {listed(unmatched) or 'nothing'}."
            )
        by_learner: dict[str, list[Claim]] = defaultdict(list)
        for claim in claims:
            by_learner[claim.id].append(claim)
        ids = _readable_ids(sorted(by_learner))
        yield Cohort([_entry(name, by_learner[raw]) for raw, name in ids.items()], unmatched)


def _visible(nodes: Sequence[Node]) -> list[Node]:
    # Not every hidden name: in Moodle, "." stands in for a first name that someone lacks.
    return [n for n in nodes if n.name not in _SYSTEM_FILES and not n.name.startswith("._")]


def _inside_wrappers(nodes: list[Node], course: Course) -> tuple[list[Node], list[Node]]:
    """What is in the folder that holds the class, and what lies beside its wrappers.

    A lone folder is entered only if it leads to several submissions, or to an LMS's names.
    """
    level: list[Node] = nodes
    beside: list[Node] = []
    for _ in range(MAX_DEPTH):
        work = list(filter(may_be_work, level))
        if len(work) > 1 or lms_claims(level) or _metadata(level):
            return level, beside
        if not work or not work[0].children:
            break
        beside += [node for node in level if node is not work[0]]
        level = _visible(work[0].children())
        if _is_one_submission(level, course):
            break
    return nodes, []


def _is_one_submission(nodes: Sequence[Node], course: Course) -> bool:
    """Rather than a class with a stray module in it."""
    parts = [node for node in nodes if is_part_of_one_submission(node, course)]
    if not parts or lms_claims(nodes):
        return False
    others = [n for n in nodes if may_be_work(n) and (n.children or n.name.endswith(".zip"))]
    return len(others) < 2 or any(node.children for node in parts)


def _metadata(nodes: Sequence[Node]) -> Node | None:
    return next((n for n in nodes if n.name == _GRADESCOPE_METADATA and not n.children), None)


def _claims(nodes: Sequence[Node], course: Course) -> tuple[list[Claim], set[str]]:
    """Also the names that are accounted for."""
    if metadata := _metadata(nodes):
        from grader.lms.gradescope_export import gradescope_claims  # YAML is slow to import

        claims = gradescope_claims(nodes, metadata)
    else:
        claims = lms_claims(nodes) or plain_claims(nodes, course)
    return claims, {_GRADESCOPE_METADATA, *(claim.node.name for claim in claims)}


def _readable_ids(raw_ids: Sequence[str]) -> dict[str, str]:
    """Two names that would be shown alike are still two learners."""
    ids, taken = {}, set[str]()
    for raw in raw_ids:
        name = shown = one_line(shortened(unicodedata.normalize("NFC", raw), 200))
        number = 1
        while name in taken:
            number += 1
            name = f"{shown} #{number}"
        taken.add(name)
        ids[raw] = name
    return ids


def _entry(name: str, claims: list[Claim]) -> Entry:
    *earlier, newest = sorted({claim.attempt for claim in claims})
    marked = [claim for claim in claims if claim.attempt == newest]
    note = f"The newest of {counted(len(earlier) + 1, 'attempt')} was marked: {newest}."
    late = any(claim.late for claim in marked)
    return Entry(name, partial(_read, marked), marked[0].people, late, (note,) if earlier else ())


def _read(claims: list[Claim], course: Course, name: str) -> Submission:
    files: list[File] = []
    try:
        for claim in claims:
            found = claim.node.files()
            if claim.file and not claim.node.children:
                found = [File(PurePosixPath(claim.file), file.read, claim.upload) for file in found]
            files += found
            check_count(len(files))
    except Unreadable as error:
        return unreadable(name, str(error))
    return from_files(files, course, name)
