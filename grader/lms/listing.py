"""Lists the top of a class's folder or zip. What lies deeper is read one submission at a time."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from zipfile import ZipFile, ZipInfo

from grader.errors import UsageError
from grader.submissions import Unreadable, may_be_work, stem_of
from grader.submissions.archives import Opener, member_files, member_name, read_member
from grader.submissions.files import File, folder_files, is_clutter, single_file

MAX_CLASS_INDEX_BYTES = 48 * 2**20
"""For the zip's list of contents: room for about 300,000 files."""
MAX_CLASS_TAR_BYTES = 4 * 2**30
"""For what a tar unpacks to. It is copied to a temporary file, since it has no index."""
_SETTINGS = ("pyproject.toml", "grader.toml", "course.toml")


class Node(NamedTuple):
    name: str
    files: Callable[[], list[File]]
    """The file itself, or all in the folder. Raises `Unreadable`."""
    children: Callable[[], list["Node"]] | None
    """None for a file."""

    @property
    def stem(self) -> str:
        return self.name if self.children else stem_of(self.name)

    @property
    def is_sheet(self) -> bool:
        return not self.children and self.name.lower().endswith((".toml", ".toml.txt"))

    @property
    def may_be_work(self) -> bool:
        """Whether it is of a kind that can hold a learner's code or answers."""
        is_kind = self.children is not None or may_be_work(self.name) or self.is_sheet
        is_setting = self.name in _SETTINGS or is_clutter(self.name)
        return is_kind and not is_setting and "/" not in self.name


@contextmanager
def listing(path: Path, ignored: Collection[Path]) -> Iterator[list[Node]]:
    if path.is_dir():
        yield _folder_nodes(path.resolve(), {each.resolve() for each in ignored})
        return
    if not path.is_file():
        cause = "is neither a folder nor an archive" if path.exists() else "does not exist"
        raise UsageError(f"{path} {cause}.")
    with path.open("rb") as stream, Opener(MAX_CLASS_INDEX_BYTES, MAX_CLASS_TAR_BYTES) as opener:
        try:
            archive = opener.open(stream, str(path))
        except Unreadable as error:
            raise UsageError(f"{error} --class takes a folder of submissions, or a zip.") from None
        yield _zip_nodes(archive, archive.infolist(), 0)


def _folder_nodes(folder: Path, ignored: set[Path]) -> list[Node]:
    nodes = []
    for path in folder.iterdir():
        if path in ignored:
            continue
        if path.is_symlink():
            children = list if os.path.isdir(path) else None  # noqa: PTH112
            nodes.append(Node(path.name, partial(_refuse_link, path.name), children))
        elif path.is_dir():
            inside = partial(_folder_nodes, path, ignored)
            nodes.append(Node(path.name, partial(folder_files, path), inside))
        else:
            nodes.append(Node(path.name, partial(_alone, path), None))
    return sorted(nodes, key=lambda node: node.name)


def _alone(path: Path) -> list[File]:
    return [single_file(path)]


def _refuse_link(name: str) -> list[File]:
    raise Unreadable(f"{name} is a link, which is not followed. Put a copy in its place.")


def _zip_nodes(archive: ZipFile, members: list[ZipInfo], depth: int) -> list[Node]:
    groups: dict[tuple[str, bool], list[ZipInfo]] = defaultdict(list)
    for member in members:
        path = member_name(member)
        name, *below = path.split("/")[depth:]
        if name in ("", "..") and below:  # it lies outside, so it is no one's folder
            groups[path, False].append(member)
        elif name:
            groups[name, bool(below)].append(member)
    return [
        Node(
            name,
            partial(member_files, archive, group, depth + 1),
            partial(_zip_nodes, archive, group, depth + 1),
        )
        if is_folder
        else Node(name, partial(_members_named, name, archive, group), None)
        for (name, is_folder), group in sorted(groups.items())
    ]


def _members_named(name: str, archive: ZipFile, members: list[ZipInfo]) -> list[File]:
    return [File(PurePosixPath(name), partial(read_member, archive, each)) for each in members]
