"""Exceptions and stacks as plain data, with the learner's own frames alone."""

import ast
import traceback
from collections.abc import Iterable
from types import FrameType
from typing import Any

from grader.sandbox.loader import UnreadableFile
from grader.sandbox.source import Modules

MAX_FRAMES = 5
Frame = tuple[str, int, str, str]
"""File, line, function and the line's text."""


def lineage(kind: type) -> list[str]:
    return [base.__name__ for base in kind.__mro__]


def describe_error(error: BaseException, sources: Modules) -> list[Any]:
    """The names of the exception's classes, its message, and the learner's frames."""
    texts = _texts(sources)
    frames = _own_frames(traceback.walk_tb(error.__traceback__), texts)
    if isinstance(error, SyntaxError) and error.filename in texts:
        frames.append(_frame(error.filename, error.lineno or 1, "", texts))
        message = error.msg
    else:
        try:
            message = str(error)
        except Exception:
            message = ""
    names = [""] if isinstance(error, UnreadableFile) else lineage(type(error))
    return [names, message[:1000], frames]


def stuck_at(frame: FrameType | None, sources: Modules) -> list[Frame]:
    """The loop that is running. The very line would differ from one run to the next."""
    texts = _texts(sources)
    frames = _own_frames(reversed(list(traceback.walk_stack(frame))), texts)
    for kind in (ast.While, ast.For):
        for file, line, function, _ in frames:
            for node in ast.walk(ast.parse(texts[file])):
                if isinstance(node, kind) and node.lineno <= line <= (node.end_lineno or line):
                    return [_frame(file, node.lineno, function, texts)]
    return frames[:1]


def _texts(sources: Modules) -> dict[str, str]:
    return {chunk.file: chunk.text for chunks in sources.values() for chunk in chunks}


def _own_frames(stack: Iterable[tuple[FrameType, int]], texts: dict[str, str]) -> list[Frame]:
    places = dict.fromkeys(  # recursion repeats the same few
        (frame.f_code.co_filename, line or 1, frame.f_code.co_name)
        for frame, line in stack
        if frame.f_code.co_filename in texts
    )
    return [_frame(*place, texts) for place in list(places)[-MAX_FRAMES:]]


def _frame(file: str, line: int, function: str, texts: dict[str, str]) -> Frame:
    code = "".join(texts[file].split("\n")[line - 1 : line])
    return file, line, function, code.strip()[:200]
