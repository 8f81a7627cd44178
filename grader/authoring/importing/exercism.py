"""Reads an Exercism track, or some of its exercises."""

import json
import re
from pathlib import Path, PurePosixPath
from typing import Any

from grader.authoring.importing.drafts import Draft, Found, title_from
from grader.authoring.importing.lessons import lesson_from
from grader.authoring.importing.packages import libraries
from grader.authoring.importing.sources import imports_in, parse, words_in
from grader.course.reading import read_text
from grader.errors import CourseError

_CONFIG = ".meta/config.json"
_TEXTS = ("introduction", "introduction.append", "instructions", "instructions.append")


def exercise_folders(source: Path) -> list[Path]:
    patterns = (f"{above}{_CONFIG}" for above in ("", "exercises/*/*/", "*/", "*/*/"))
    return next(filter(None, (sorted(p.parents[1] for p in source.glob(x)) for x in patterns)), [])


def read_track(source: Path) -> Found:
    folders = exercise_folders(source)
    listed = _listed(folders[0])
    order = {slug: position for position, slug in enumerate(listed)}
    found = Found()
    for folder in sorted(folders, key=lambda folder: order.get(folder.name, len(order))):
        place = PurePosixPath(folder.relative_to(source.parent if folder == source else source))
        try:
            title = listed.get(folder.name) or title_from(folder.name)
            found.drafts.append(_draft(folder, place, title))
        except (CourseError, OSError) as error:
            found.left_out[str(place)] = str(error)
    return found


def _listed(exercise: Path) -> dict[str, str]:
    """The track's titles by slug, in its order."""
    track = exercise.parent.parent.parent / "config.json"
    kinds = _table(track, "exercises") if track.is_file() else {}
    entries = (entry for kind in kinds.values() if isinstance(kind, list) for entry in kind)
    return {str(e.get("slug")): str(e.get("name", "")) for e in entries if isinstance(e, dict)}


def _table(path: Path, key: str) -> dict[str, Any]:
    try:
        return dict(json.loads(read_text(path)).get(key, {}))
    except (ValueError, TypeError, AttributeError) as error:
        raise CourseError(f"{path} is not as Exercism writes it: {error}") from None


def _draft(folder: Path, place: PurePosixPath, title: str) -> Draft:
    files = _table(folder / _CONFIG, "files")

    def named(*kinds: str) -> list[str]:
        names = [str(name) for kind in kinds for name in files.get(kind) or ()]
        if outside := [n for n in names if not (folder / n).resolve().is_relative_to(folder)]:
            raise CourseError(f"{_CONFIG} names {outside[0]}, which lies outside the exercise")
        return names

    stubs, examples, tests = named("solution"), named("example", "exemplar"), named("test")
    if not (len(stubs) == len(examples) == 1 and stubs[0].endswith(".py") and tests):
        raise CourseError(f"{_CONFIG} must name one Python solution, its example, and tests")
    solution, stub = read_text(folder / examples[0]), read_text(folder / stubs[0])
    beside = [path.name for path in sorted(folder.iterdir()) if _is_material(path)]
    others = {n: (folder / n).read_bytes() for n in (*tests, *named("editor"), *beside)}
    others.pop(stubs[0], None)
    own = {name: others.pop(name) for name in tests if b"def test" in others[name]}
    if not own:
        raise CourseError(f"{tests[0]} has no tests")
    module = PurePosixPath(stubs[0]).stem
    draft = Draft(place / stubs[0], module, title, solution, stub, own)
    imported = imports_in(parse(solution, examples[0]))
    words = words_in(solution + stub)
    for name, content in others.items():
        if not name.endswith(".py"):
            draft.hidden[name] = draft.on_demand[name] = content
        else:
            is_given = PurePosixPath(name).stem in words
            (draft.provided if is_given else draft.hidden)[name] = content
    draft.packages = libraries(imported, {module, *(PurePosixPath(name).stem for name in others)})
    texts = (folder / ".docs" / f"{name}.md" for name in _TEXTS)
    text = "\n\n".join(_as_section(read_text(path)) for path in texts if path.is_file())
    hints = folder / ".docs" / "hints.md"
    draft.lesson = lesson_from(title, text, _markdown(read_text(hints)) if hints.is_file() else "")
    return draft


def _is_material(path: Path) -> bool:
    is_plain = path.is_file() and not path.is_symlink()
    return is_plain and not path.name.startswith(".") and path.suffix != ".md"


def _as_section(text: str) -> str:
    text = re.sub(r"\A\s*# [^\n]*\bappend\b[^\n]*", "", text, flags=re.IGNORECASE)
    return _markdown(re.sub(r"\A\s*# ", "## ", text))


def _markdown(text: str) -> str:
    """Without Exercism's own additions: boxes for notes, and links to its concepts."""

    def quoted(box: re.Match[str]) -> str:
        lines = [f"**{box[2].capitalize()}**", "", *box[3].splitlines()]
        return "\n".join(f"> {line}".rstrip() for line in lines)

    text = re.sub(r"(?ms)^(~{3,}|`{3,})exercism/(\w+)[ \t]*\n(.*?)^\1[ \t]*$", quoted, text)
    return re.sub(r"\[(?:concept|exercise):\w+/([\w-]+)\]\(\)", r"\1", text)
