"""What the learner's code may ask of the trusted side: to call a test's function, or for input."""

import builtins
import sys
from collections.abc import Callable
from typing import Any

from grader.remote.objects import Objects
from grader.remote.standins import Rules
from grader.sandbox.limits import Stopped
from grader.sandbox.parent.process import GARBLED
from grader.sandbox.protocol import Request


def service(request: Request, objects: Objects, rules: Rules) -> Callable[[], Any]:
    is_plain = rules is not Rules.STRICT
    match request.operation, request.args:
        case "call", (function, tuple(args), tuple(pairs)) if objects.is_ours(function):
            return lambda: function(*args, **dict(pairs))
        case "input", (() | (str(),)) as prompt if is_plain:
            return lambda: builtins.input(*prompt)
        case "readline", () if is_plain:
            return lambda: sys.stdin.readline()
        case "print", (tuple(args), tuple(pairs)) if is_plain:  # where a test has patched it
            return lambda: _print(args, pairs)
    raise Stopped(GARBLED)


def _print(args: tuple[Any, ...], pairs: tuple[Any, ...]) -> None:
    builtins.print(*args, **dict(pairs))
