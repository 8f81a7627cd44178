"""An exercise on its way into a course, and how a course is written from such drafts."""

import keyword
import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path, PurePosixPath

import tomlkit

from grader.course.course import MANIFEST
from grader.course.stubs import cut_stub
from grader.sandbox.limits import Limits

POINTS = 10
Files = dict[str, bytes]
"""By relative path."""


@dataclass
class Draft:
    origin: PurePosixPath
    """Its solution's place among the instructor's files."""
    module: str
    """The name by which its tests import it."""
    title: str
    solution: str
    stub: str | None
    """None where the solution's marks give it."""
    tests: Files
    hidden: Files = field(default_factory=dict)
    """Its conftests, and its tests' helpers and data."""
    provided: Files = field(default_factory=dict)
    on_demand: Files = field(default_factory=dict)
    """Data that is provided only if the solution can't pass without."""
    has_data: bool = False
    """Whether that has been tried."""
    private: Files = field(default_factory=dict)
    """Modules that are part of the answer."""
    needs: list[PurePosixPath] = field(default_factory=list)
    """The origins of the other exercises that it imports."""
    packages: list[str] = field(default_factory=list)
    test_packages: list[str] = field(default_factory=list)
    lesson: str = ""
    notes: list[str] = field(default_factory=list)
    id: str = ""
    points: float = POINTS
    checks: int = 0
    """How many it had when it was last tried."""
    inside: str = ""
    """Why its tests must run inside, if they must."""
    skip: dict[str, str] = field(default_factory=dict)
    """Why each of these tests doesn't count."""
    limits: Limits = field(default_factory=Limits)


@dataclass
class Found:
    """What a source holds."""

    drafts: list[Draft] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    """Why each of these could not become an exercise."""
    notes: list[str] = field(default_factory=list)


def give_ids(drafts: Sequence[Draft]) -> None:
    """The module's name where that is free, and otherwise with its folders' names before it."""
    taken = {"numpy", "exercises", "conftest", "pytest", "grader", *sys.stdlib_module_names}
    for draft in drafts:
        given = (*draft.provided, *draft.private, *draft.packages, *draft.test_packages)
        taken.update(re.split(r"[./]", name)[0] for name in given)
        taken.update(draft.module.split(".")[:-1][:1])
    names = [_identifier(draft.module.rpartition(".")[2]) for draft in drafts]
    # The modules of one assignment are named alike.
    crowded = {d.origin.parent for d, n in zip(drafts, names, strict=True) if names.count(n) > 1}
    for draft, name in zip(drafts, names, strict=True):
        choices = _names(draft, name, draft.origin.parent in crowded)
        draft.id = next(n for n in choices if n not in taken and not keyword.iskeyword(n))
        taken.add(draft.id)
    titles = Counter(draft.title for draft in drafts)
    for draft in drafts:
        if titles[draft.title] > 1:
            draft.title = title_from(draft.id)


def _names(draft: Draft, name: str, is_crowded: bool) -> Iterator[str]:
    general = ("src", "lib", "solution", "solutions", ".meta", name)
    folders = [part for part in draft.origin.parent.parts if part.lower() not in general]
    if not (is_crowded and (folders or name not in draft.origin.parent.parts)):
        yield name
    if is_crowded:
        yield from (_identifier("_".join([*folders[-n:], name])) for n in range(1, 4) if folders)
    yield f"{name}_exercise"
    yield from (f"{name}_{number}" for number in range(2, sys.maxsize))


def _identifier(text: str) -> str:
    name = re.sub(r"\W+", "_", text.lower()).strip("_")
    return name if name.isidentifier() else f"ex_{name}"


def title_from(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", name).strip().capitalize() or "Course"


def stub_of(draft: Draft) -> str:
    return cut_stub(draft.solution, Path(draft.origin)) if draft.stub is None else draft.stub


def files_of(draft: Draft) -> Files:
    """By their paths in the course."""
    name = draft.id
    texts = {
        f"solutions/{name}.py": draft.solution,
        f"solutions/stubs/{name}.py": draft.stub,
        f"exercises/{name}.py": stub_of(draft),
        f"exercises/lessons/{name}.md": draft.lesson or None,
    }
    files = {path: text.encode() for path, text in texts.items() if text is not None}
    suite = draft.tests | draft.hidden
    # Tests that find their way by where they lie keep the tree that they had around them.
    first, *others = draft.tests
    if not others and not re.search(rb"__file__|from +\.", suite[first]):
        files[f"solutions/suites/test_{name}.py"] = suite.pop(first)
    for folder, some in (
        (f"solutions/suites/{name}", suite),
        ("solutions", draft.private),
        ("exercises", draft.provided),
    ):
        files |= {f"{folder}/{path}": content for path, content in some.items()}
    return files


def write_course(folder: Path, id: str, title: str, drafts: Sequence[Draft]) -> None:
    files = {MANIFEST.as_posix(): _manifest(id, title, drafts).encode()}
    for draft in drafts:
        files |= files_of(draft)
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def packages_of(drafts: Sequence[Draft]) -> list[str]:
    needed = (draft.packages + draft.test_packages * bool(draft.inside) for draft in drafts)
    return sorted({name for names in needed for name in names})


def raised_limits(drafts: Sequence[Draft]) -> dict[str, float]:
    most = {key: max(getattr(draft.limits, key) for draft in drafts) for key in asdict(Limits())}
    return {key: value for key, value in most.items() if value != getattr(Limits, key)}


def _manifest(id: str, title: str, drafts: Sequence[Draft]) -> str:
    head: dict[str, object] = {"format": 1, "id": id, "title": title}
    if packages := packages_of(drafts):
        head["packages"] = packages
    if limits := raised_limits(drafts):
        head["limits"] = limits
    return "\n".join([tomlkit.dumps(head), *map(_entry, drafts)])


def _entry(draft: Draft) -> str:
    fields = {"id": draft.id, "title": draft.title, "points": draft.points}
    if draft.module != draft.id and re.fullmatch(r"\w+(\.\w+)*", draft.module):
        fields["module"] = draft.module
    text = f"[[exercise]]\n{tomlkit.dumps(fields)}"
    if draft.inside:
        text += f"inside = true  {_comment(draft.inside)}\n"
    if draft.skip:
        rows = (
            f"    {tomlkit.item(k).as_string()},  {_comment(v)}\n" for k, v in draft.skip.items()
        )
        text += f"skip = [\n{''.join(rows)}]\n"
    return text


def _comment(reason: str) -> str:
    """Learners can read course.toml, so it has only a reason's first words, and no test's text."""
    return "# " + re.sub(r"[^ -~]", "?", reason.partition(":")[0])
