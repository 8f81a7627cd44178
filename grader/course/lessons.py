"""A lesson is Markdown. `pycon` blocks are its visible examples, and `## Hints` comes last."""

import ast
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from grader.errors import CourseError

_HINTS = re.compile(r"^## Hints[ \t]*$", re.MULTILINE)
_HINT = re.compile(r"^### .*$", re.MULTILINE)
EXAMPLE_BLOCK = re.compile(r"^```pycon[ \t]*\n(.*?)^```[ \t]*$", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Step:
    """One `>>>` statement of an example."""

    source: str
    has_value: bool = False
    value: Any = None
    raises: str | None = None
    """The name of the exception that it should raise."""


@dataclass(frozen=True)
class Lesson:
    text: str
    """All but the hints."""
    hints: tuple[str, ...]
    path: Path

    def examples(self) -> list[list[Step]]:
        return [_read_example(block, self.path) for block in EXAMPLE_BLOCK.findall(self.text)]


def read_lesson(markdown: str, path: Path) -> Lesson:
    text, *rest = _HINTS.split(markdown, maxsplit=1)
    hints = (hint.strip() for hint in _HINT.split("".join(rest)))
    return Lesson(text.strip() + "\n", tuple(hint for hint in hints if hint), path)


def _read_example(block: str, path: Path) -> list[Step]:
    import doctest  # slow to import

    try:
        examples = doctest.DocTestParser().get_examples(block, "an example")
    except ValueError as error:
        raise CourseError(f"{path}: {error}") from None
    steps = []
    for example in examples:
        source = example.source.rstrip()
        if example.exc_msg:
            steps.append(Step(source, raises=example.exc_msg.partition(":")[0].strip()))
        elif not example.want:
            steps.append(Step(source))
        else:
            try:
                steps.append(Step(source, True, _read_result(example.want.strip())))
            except (ValueError, SyntaxError):
                raise CourseError(
                    f"{path}: the result of `{source}` is no Python literal: write numbers, "
                    "strings, lists, dicts or arrays"
                ) from None
    return steps


def _read_result(text: str) -> Any:
    return ast.literal_eval(_WithoutNumPy().visit(ast.parse(text, mode="eval")))


class _WithoutNumPy(ast.NodeTransformer):
    """Reads `array([1, 2], dtype=int8)` and `np.float64(0.5)` as the literal inside."""

    def visit_Call(self, node: ast.Call) -> ast.AST:
        is_numpy = re.fullmatch(r"array|np\.\w+", ast.unparse(node.func))
        return node.args[0] if is_numpy and len(node.args) == 1 else node
