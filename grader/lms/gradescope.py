"""Gradescope: numbered folders, whose authors are in submission_metadata.yml."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

import yaml

from grader.errors import UsageError
from grader.lms.handins import Person
from grader.lms.listing import Node
from grader.lms.service import Claim
from grader.submissions import Unreadable
from grader.submissions.files import File, Refused

_MAX_METADATA_BYTES = 192 * 2**20
_Submitters = dict[int, dict[str, str]]


def claims(nodes: Sequence[Node], metadata: Node) -> list[Claim]:
    """A group is named after all its members. Someone whose files are missing has a claim too."""
    submitters = _read_submitters(metadata)
    work: dict[str, Node] = {}
    for node in sorted(nodes, key=lambda node: not node.children):  # a folder before its zip
        if key := next((name for name in (node.name, node.stem) if name in submitters), None):
            work.setdefault(key, node)
        elif node.may_be_work and node.stem.removeprefix("submission_").isdigit():
            work.setdefault(node.stem, node)
    for key in submitters:
        work.setdefault(key, Node(key, partial(_missing, key, metadata), None))
    names = {
        key: " & ".join(filter(None, (each.get("name") for each in submitters[key].values())))
        for key in work
    }
    taken = Counter(names.values())
    return [
        Claim(
            work[key],
            name if name and taken[name] == 1 else f"{name} {key}".strip(),
            tuple(map(_person, submitters[key].values())) or (Person(()),),
        )
        for key, name in names.items()
    ]


def _missing(key: str, metadata: Node) -> list[File]:
    raise Unreadable(f"{metadata.name} lists it as {key}, but the export has no such files.")


def _person(submitter: dict[str, str]) -> Person:
    values = (submitter.get(field) for field in ("email", "sid"))
    return Person(tuple(("login", value) for value in values if value))


def _read_submitters(metadata: Node) -> dict[str, _Submitters]:
    submitters: dict[str, _Submitters] = defaultdict(lambda: defaultdict(dict))
    try:
        for path, value in _scalars(metadata.files()[0].read(_MAX_METADATA_BYTES)):
            match path:
                case [str(folder), ":submitters" | "submitters", int(number), str(field)]:
                    submitters[folder][number][field.removeprefix(":")] = value
    except (yaml.YAMLError, Refused, Unreadable) as error:
        raise UsageError(
            f"{metadata.name} can't be read: {error}\n"
            "Export it again; or remove it, to know each submission by its folder."
        ) from None
    return submitters


def _scalars(document: bytes) -> Iterator[tuple[list[str | int | None], str]]:
    """Each value with the keys that lead to it.

    The file also holds every earlier result, so loading it whole would take gigabytes.
    """
    path: list[str | int | None] = []  # None: the next scalar is a key
    for event in yaml.parse(document, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
        if isinstance(event, yaml.CollectionStartEvent):
            path.append(0 if isinstance(event, yaml.SequenceStartEvent) else None)
            continue
        if isinstance(event, yaml.CollectionEndEvent):
            path.pop()
        elif path and path[-1] is None:
            path[-1] = getattr(event, "value", "")
            continue
        elif isinstance(event, yaml.ScalarEvent):
            yield path, event.value
        if path:
            path[-1] = path[-1] + 1 if isinstance(path[-1], int) else None
