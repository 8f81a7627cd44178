"""Puts names to the folders of a Gradescope export, from its submission_metadata.yml."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import yaml

from grader.errors import UsageError
from grader.lms.cohort import Person
from grader.lms.layouts import Claim
from grader.lms.listing import Node
from grader.submissions import Unreadable
from grader.submissions.files import Refused

_MAX_METADATA_BYTES = 192 * 2**20
_Submitters = dict[int, dict[str, str]]


def gradescope_claims(nodes: Sequence[Node], metadata: Node) -> list[Claim]:
    """A group is named after all its members."""
    submitters = _read_submitters(metadata)
    work = [n for n in nodes if n.name in submitters or (n.children and _is_numbered(n.name))]
    names = [
        " & ".join(filter(None, (each.get("name") for each in submitters[node.name].values())))
        for node in work
    ]
    taken = Counter(names)
    return [
        Claim(
            node,
            name if name and taken[name] == 1 else f"{name} {node.name}".strip(),
            tuple(map(_person, submitters[node.name].values())) or (Person(()),),
        )
        for node, name in zip(work, names, strict=True)
    ]


def _is_numbered(name: str) -> bool:
    return name.removeprefix("submission_").isdigit()


def _person(submitter: dict[str, str]) -> Person:
    return Person(tuple(("login", submitter.get(field, "")) for field in ("email", "sid")))


def _read_submitters(metadata: Node) -> dict[str, _Submitters]:
    submitters: dict[str, _Submitters] = defaultdict(lambda: defaultdict(dict))
    try:
        for path, value in _scalars(metadata.files()[0].read(_MAX_METADATA_BYTES)):
            match path:
                case [str(folder), ":submitters", int(number), str(field)]:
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
