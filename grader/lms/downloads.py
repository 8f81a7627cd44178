"""Turns what `--class` names, a folder or an LMS's zip, into a hand-in for each learner."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol, get_args

from grader.course import Course
from grader.errors import UsageError
from grader.lms import blackboard, brightspace, canvas, moodle, plain
from grader.lms.attempts import holds_work, read_attempts
from grader.lms.handins import AttemptPolicy, Cohort, HandIn, Layout
from grader.lms.listing import Node, listing
from grader.lms.service import EACH_APART, Claim, Clues
from grader.submissions import Submission, is_archive, unreadable
from grader.submissions.files import MAX_DEPTH, is_clutter
from grader.text import counted, listed, one_line, shortened


class _Service(Protocol):
    def fits(self, node: Node) -> bool: ...
    def claims(self, nodes: Sequence[Node], clues: Clues) -> list[Claim]: ...


_SERVICES: dict[Layout, _Service] = {
    "moodle": moodle,
    "blackboard": blackboard,
    "brightspace": brightspace,
    "canvas": canvas,  # last, since other services' names can fit its pattern by chance
}
_GRADESCOPE_METADATA = "submission_metadata.yml"
_SYSTEM_FILES = ("__MACOSX", "Thumbs.db", "desktop.ini")
_LONGEST_NAME = 512  # so that a made-up name can't keep the patterns busy


@contextmanager
def open_download(
    path: Path, clues: Clues, ignored: Collection[Path] = (), attempts: AttemptPolicy | None = None
) -> Iterator[Cohort]:
    """`ignored` are paths that may lie in the class's folder without being anyone's work."""
    for value, choices in ((clues.layout, get_args(Layout)), (attempts, get_args(AttemptPolicy))):
        if value not in (None, *choices):
            raise UsageError(f"{value!r} is not one of {', '.join(choices)}.")
    course = clues.course
    with listing(path, ignored) as top:
        nodes, beside = _inside_wrappers(_visible(top), course)
        claims, own_files = _claims(nodes, clues)
        known = {*own_files, *(claim.node.name for claim in claims)}
        strays = [
            node
            for node in (*beside, *nodes)
            if node.name not in known and ("/" in node.name or not is_clutter(node.name))
        ]
        unmatched = tuple(one_line(node.name) for node in strays)
        if not claims:
            raise _no_class(path, nodes, unmatched, clues)
        by_learner: dict[str, list[Claim]] = defaultdict(list)
        for claim in claims:
            by_learner[claim.id].append(claim)
        ids = _readable_ids(sorted(by_learner))
        handins = [_handin(name, by_learner[raw], course, attempts) for raw, name in ids.items()]
        unpacked = {claim.node.stem for claim in claims}
        unclaimed = [n for n in strays if n.name not in unpacked and holds_work(n, course)]
        yield Cohort(handins, unmatched, [one_line(node.name) for node in unclaimed])


def unless_a_download(submission: Submission, course: Course) -> Submission:
    """A whole download that is taken for one submission must not get the class's best answers."""
    files = {chunk.file for chunks in submission.modules.values() for chunk in chunks}
    layout, nodes = _best_fit([Node(name, list, None) for name in sorted(files)])
    claims = _SERVICES[layout].claims(nodes, Clues(course, layout)) if nodes else []
    if len(authors := sorted({claim.id for claim in claims})) < 2:
        return submission
    return unreadable(
        submission.id,
        f"It holds the files of several learners ({listed(authors, 3)}), named as by "
        f"{layout.title()}. Give it to --class.",
    )


def _no_class(path: Path, nodes: list[Node], names: Sequence[str], clues: Clues) -> UsageError:
    if any(plain.is_part_of_one_submission(node, clues.course) for node in nodes):
        return UsageError(f"{path} looks like one submission, not a class: leave out --class.")
    wanted = f" that fit --layout {clues.layout}" if clues.layout else ""
    return UsageError(
        f"{path} holds no submissions{wanted}. It holds {listed(names) or 'nothing'}."
    )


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
        work = [node for node in level if node.may_be_work]
        if len(work) > 1 or _is_from_a_service(level):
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
    parts = [node for node in nodes if plain.is_part_of_one_submission(node, course)]
    if not parts or _is_from_a_service(nodes):
        return False
    others = [
        node for node in nodes if node.may_be_work and (node.children or is_archive(node.name))
    ]
    return len(others) < 2 or any(node.children for node in parts)


def _is_from_a_service(nodes: Sequence[Node]) -> bool:
    fitting = len(_best_fit(nodes)[1])
    return bool(_metadata(nodes)) or 2 * fitting >= max(1, sum(n.may_be_work for n in nodes))


def _metadata(nodes: Sequence[Node]) -> Node | None:
    return next((n for n in nodes if n.name == _GRADESCOPE_METADATA and not n.children), None)


def _fitting(service: _Service, nodes: Sequence[Node]) -> list[Node]:
    short = (node for node in nodes if len(node.name) <= _LONGEST_NAME and "/" not in node.name)
    return list(filter(service.fits, short))


def _best_fit(nodes: Sequence[Node]) -> tuple[Layout, list[Node]]:
    fits = ((layout, _fitting(service, nodes)) for layout, service in _SERVICES.items())
    return max(fits, key=lambda fit: len(fit[1]))


def _claims(nodes: Sequence[Node], clues: Clues) -> tuple[list[Claim], list[str]]:
    """Also the names of the service's own files."""
    metadata = _metadata(nodes)
    layout = clues.layout or ("gradescope" if metadata else _guess_layout(nodes, clues))
    if layout in ("plain", "by-name"):
        return plain.claims(nodes, clues), []
    if layout == "gradescope":
        from grader.lms import gradescope  # YAML is slow to import

        return gradescope.claims(nodes, metadata) if metadata else [], [_GRADESCOPE_METADATA]
    service = _SERVICES.get(layout, canvas)
    fitting = _fitting(service, nodes)
    own_files = [brightspace.INDEX] if layout == "brightspace" else []
    return service.claims(fitting, clues) if fitting else [], own_files


def _guess_layout(nodes: Sequence[Node], clues: Clues) -> Layout:
    """A service's, if more of the names fit it than not."""
    layout, fitting = _best_fit(nodes)
    named = {name for node in fitting for name in (node.name, node.stem)}
    others = [
        node
        for node in nodes
        if node.may_be_work
        and node.name not in named
        and not plain.is_part_of_one_submission(node, clues.course)
    ]
    if len(fitting) > len(others):
        return layout
    if fitting:
        claims = _SERVICES[layout].claims(fitting, clues._replace(layout=layout))
        would_split = max(Counter(claim.id for claim in claims).values()) > 1
        if would_split or len(fitting) == len(others):
            clues.doubt(
                fitting,
                f"{layout.title()} names files so, but not {one_line(others[0].name)}.",
                EACH_APART | {layout: "to mark those with its names, and list the rest"},
            )
    return "plain"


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


def _handin(name: str, claims: list[Claim], course: Course, policy: AttemptPolicy | None) -> HandIn:
    times = sorted({claim.attempt for claim in claims}, reverse=True)
    attempts = [[claim for claim in claims if claim.attempt == time] for time in times]
    count = counted(len(times), "attempt")
    note = (
        f"{count} were combined, up to {times[0]}."
        if policy == "combined"
        else f"The newest of {count} was marked: {times[0]}."
    )
    return HandIn(
        name,
        lambda: unless_a_download(read_attempts(attempts, policy, course, name), course),
        attempts[0][0].people,
        late=any(claim.late for claim in attempts[0]),
        notes=(note,) if len(times) > 1 else (),
    )
