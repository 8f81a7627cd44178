"""Exceptions and stacks as plain data, with the learner's own frames alone."""

import ast
import traceback
from collections.abc import Iterable
from types import FrameType

from grader.sandbox.facts import gather
from grader.sandbox.loader import UnreadableFile
from grader.sandbox.protocol import Frame, Raised
from grader.sandbox.source import Modules

MAX_FRAMES = 5


def class_names(kind: type) -> tuple[str, ...]:
    return tuple(base.__name__ for base in kind.__mro__)


def message_of(error: BaseException) -> str:
    try:
        return str(error)[:1000]
    except Exception:
        return ""


def describe_error(error: BaseException, sources: Modules) -> Raised:
    texts, message = _texts(sources), message_of(error)
    frames = _own_frames(traceback.walk_tb(error.__traceback__), texts)
    if isinstance(error, SyntaxError) and error.filename in texts:
        frames.append(_frame(error.filename, error.lineno or 1, "", texts))
        message = str(error.msg)
    names = ("",) if isinstance(error, UnreadableFile) else class_names(type(error))
    return Raised(names, message, tuple(frames), gather(error, message, texts))


def stuck_at(frame: FrameType | None, sources: Modules) -> tuple[Frame, ...]:
    """The loop that is running. The very line would differ from one run to the next."""
    texts = _texts(sources)
    frames = _own_frames(reversed(list(traceback.walk_stack(frame))), texts)
    for kind in (ast.While, ast.For):
        for file, line, function, _ in frames:
            for node in ast.walk(ast.parse(texts[file])):
                if isinstance(node, kind) and node.lineno <= line <= (node.end_lineno or line):
                    return (_frame(file, node.lineno, function, texts),)
    return tuple(frames[:1])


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
    return Frame(file, line, function, code.strip()[:200])
