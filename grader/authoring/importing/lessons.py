"""Turns a README, a docstring or an exercise's instructions into a lesson."""

import ast
import builtins
import re
import textwrap
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

from grader.course.lessons import EXAMPLE_BLOCK, read_lesson
from grader.errors import CourseError

_HINTS = re.compile(r"(hints?|tips?)\b", re.IGNORECASE)
_SECRET = re.compile(
    r"((the|a|my|our|sample|model|reference|example|possible|worked|suggested) )*"
    r"(solutions?|answers?|answer key)( ?[:(\d].*| (to|for) .*)?"
    r"|.*\b(instructors?|teachers?|staff|graders?|TAs?)('s?)? (notes?|only)\b.*"
    r"|(notes? )?(for|to) (the )?(instructors?|teachers?|staff|graders?|TAs?)\b.*",
    re.IGNORECASE,
)
_LINK = re.compile(r"^\[([^\]\n]+)\]: +\S.*\n?", re.MULTILINE)
_BLOCK = re.compile(r"^```(?:pycon|python3?|py)?[ \t]*\n(>>> .*?)^```[ \t]*$", re.M | re.S | re.I)


class Section(NamedTuple):
    level: int
    heading: str
    text: str
    """With its heading, and without its subsections."""


def sections(markdown: str) -> list[Section]:
    tokens, lines = MarkdownIt().parse(markdown), markdown.split("\n")
    heads = [(0, "", 0)] + [
        (int(token.tag[1]), tokens[n + 1].content, token.map[0])
        for n, token in enumerate(tokens)
        if token.type == "heading_open" and token.map and not token.level
    ]
    ends = [*(start for _, _, start in heads[1:]), len(lines)]
    return [
        Section(level, heading, "\n".join(lines[start:end]))
        for (level, heading, start), end in zip(heads, ends, strict=True)
    ]


def under(parts: list[Section], heading: re.Pattern[str], *, whole: bool = False) -> list[Section]:
    """The sections that have such a heading, with their subsections."""
    found, depth = [], 0
    for part in parts:
        if part.level <= depth:
            depth = 0
        words = part.heading.strip("*_:` ")
        if not depth and (heading.fullmatch(words) if whole else heading.match(words)):
            depth = part.level
        if depth:
            found.append(part)
    return found


def without_answers(markdown: str, answers: Collection[str]) -> tuple[str, bool]:
    """Drops sections for staff, and code that has lines of the answer. Also says if it did."""
    parts = sections(markdown)
    secret = under(parts[2:] if len(parts) > 2 else parts[1:], _SECRET, whole=True)
    text = "\n".join(part.text for part in parts if part not in secret)
    lines = text.split("\n")
    for token in reversed(MarkdownIt().parse(text)):
        is_code = token.type in ("fence", "code_block", "html_block")
        if is_code and token.map and any(x.strip() in answers for x in token.content.split("\n")):
            del lines[slice(*token.map)]
    kept = "\n".join(lines)
    return kept, kept.split() != markdown.split()


def lesson_from(title: str, markdown: str, hints: str = "") -> str:
    """No block is a visible example yet, since few are written to be run."""
    parts = sections(markdown)
    hinting = under(parts, _HINTS)
    text = "\n".join(part.text for part in parts if part not in hinting).strip()
    if not (text or hinting or hints):
        return ""
    if not (parts[1:] and parts[1].level == 1 and not parts[0].text.strip()):
        text = f"# {title}\n\n{text}"
    text = re.sub(r"(?m)^```pycon\b", "```python", text)
    links = {found[1].lower(): found[0].strip() for found in _LINK.finditer(f"{markdown}\n{hints}")}
    told = list(_hints([*hinting, *sections(hints)], links))
    numbered = (f"### Hint {number}\n\n{hint}" for number, hint in enumerate(told, start=1))
    return "\n\n".join([text, *["## Hints"] * bool(told), *numbered]) + "\n"


def _hints(parts: list[Section], links: dict[str, str]) -> Iterator[str]:
    """Each is shown by itself, so it takes along the links that it refers to."""
    for part in parts:
        body = re.sub(r"\A(#.*|.*\n[=-]+)\n?", "", part.text) if part.level else part.text
        if body := _LINK.sub("", body).strip():
            is_named = part.heading and not re.fullmatch(r"(?i)(hint|tip)s?[ \d:]*", part.heading)
            used = [link for name, link in links.items() if f"[{name}]" in body.lower()]
            body = re.sub(r"(?m)^### ", "#### ", body)
            heading = f"**{part.heading}**" if is_named else ""
            yield "\n\n".join(filter(None, [heading, body, "\n".join(used)]))


def from_docstring(docstring: str) -> str:
    """With each run of doctests as a block of code."""
    fenced = lambda found: f"```python\n{textwrap.dedent(found[0]).rstrip()}\n```\n"  # noqa: E731
    return (
        docstring if "```" in docstring else re.sub(r"(?m)^ *>>> .*(\n.*\S.*)*", fenced, docstring)
    )


def with_examples(lesson: str, asked: Collection[str]) -> str:
    """Makes visible examples of the blocks that show a result of something that is asked for."""

    def promoted(block: re.Match[str]) -> str:
        example = f"```pycon\n{block[1]}```"
        return example if _is_example(example, asked) else block[0]

    text, heading, hints = lesson.partition("\n## Hints\n")
    return _BLOCK.sub(promoted, text) + heading + hints


def _is_example(block: str, asked: Collection[str]) -> bool:
    try:
        (steps,) = read_lesson(block, Path()).examples()
        nodes = [node for step in steps for node in ast.walk(ast.parse(step.source))]
    except (CourseError, SyntaxError, ValueError, TypeError):
        return False
    names = [node for node in nodes if isinstance(node, ast.Name)]
    own = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    own |= {node.asname or node.name for node in nodes if isinstance(node, ast.alias)}
    used = {name.id for name in names}
    return (
        any(step.has_value or step.raises for step in steps)
        and not any(isinstance(node, ast.FunctionDef | ast.ClassDef) for node in nodes)
        and not used.isdisjoint(asked)
        and used <= {*asked, *own, *vars(builtins), "np"}
    )


def without_examples(lesson: str, numbers: Collection[int]) -> str:
    """These examples, counted from 0, become plain code again."""
    count = iter(range(len(lesson)))
    return EXAMPLE_BLOCK.sub(
        lambda block: f"```python\n{block[1]}```" if next(count) in numbers else block[0], lesson
    )
