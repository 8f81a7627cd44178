"""A class that no service has named: a folder, archive or file for each learner."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from grader.course import Course
from grader.course.answers import ANSWERS_FILE
from grader.lms.handins import known_by
from grader.lms.listing import Node
from grader.lms.service import EACH_APART, Claim, Clues
from grader.submissions import role_of
from grader.submissions.names import kind_of

_SECOND_VERSION = re.compile(
    r" ?\(\d+\)$|[ _-]+(copy|late|final|new|fixed|resubmission|resubmit(ted)?|v\d+)$", re.IGNORECASE
)


def is_part_of_one_submission(node: Node, course: Course) -> bool:
    return node.name == "exercises" if node.children else role_of(node.name, course) is not None


def claims(nodes: Sequence[Node], clues: Clues) -> list[Claim]:
    work = [node for node in nodes if node.may_be_work]
    others = [node for node in work if not is_part_of_one_submission(node, clues.course)]
    # Among ada.py and bo.py, xavier.py is a learner. Anywhere else it is a stray exercise.
    strays = [n for n in work if is_part_of_one_submission(n, clues.course) and not n.is_sheet]
    is_among_modules = sum(node.name.lower().endswith(".py") for node in others) > len(strays)
    work = [*others, *strays] if is_among_modules else others
    # Beside ada.py, ada.docx is her report.
    reports = {n for n in work if not n.children and kind_of(n.name) in ("document", "opaque")}
    coders = {node.stem for node in work if node not in reports}
    work = [node for node in work if node not in reports or node.stem not in coders]
    if clues.layout == "plain":
        return _each_apart(work)
    stems = {node.stem for node in work}
    by_author: dict[str, list[Claim]] = defaultdict(list)
    for node in work:
        author, file = _author_and_file(node, stems, clues.course)
        by_author[author].append(Claim(node, author, known_by(author), file))
    if shared := next((own for own in by_author.values() if len(own) > 1), None):
        clues.doubt(
            [claim.node for claim in shared],
            "are these by one learner, or by several?",
            {"by-name": "if files that bear one name are one learner's work", **EACH_APART},
        )
    if clues.layout == "by-name":
        return [claim for own in by_author.values() for claim in own]
    return _each_apart(work)


def _each_apart(work: Sequence[Node]) -> list[Claim]:
    taken = Counter(node.stem for node in work)
    return [
        Claim(
            node,
            node.stem if taken[node.stem] == 1 else node.name,
            known_by(node.stem),
            ANSWERS_FILE if node.is_sheet else None,
        )
        for node in work
    ]


def _author_and_file(node: Node, stems: set[str], course: Course) -> tuple[str, str | None]:
    """Of ada.ipynb, `ada (1).zip`, ada_forward.py, forward-ada.py or ada_answers.toml."""
    stem, ending = node.stem, node.name.removeprefix(node.stem)
    if (original := _SECOND_VERSION.sub("", stem)) in stems:
        stem = original
    cuts = [] if node.children else [found.span() for found in re.finditer(r"[ _.-]+", stem)]
    splits = [(stem[:start], stem[end:]) for start, end in cuts]
    splits += [(after, before) for before, after in reversed(splits)]
    for author, name in splits:
        if author and role_of(name + ending, course):
            return author, name + ending
    return stem, ANSWERS_FILE if node.is_sheet else None
