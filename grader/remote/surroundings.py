"""Lets the learner's code meet what a test has arranged here: arguments, input, folder, seeds."""

import builtins
import os
import sys
from collections.abc import Iterable
from typing import Any

from grader.sandbox.generators import generator_states
from grader.sandbox.protocol import Printed

_PRINT = print


class Surroundings:
    """Made before the tests run, since only what they change is passed on."""

    def __init__(self, *, shares_generators: bool) -> None:
        self.shares_generators = shares_generators
        self._environ = self._seen_environ = dict(_raw_environ())
        self._changed_variables: tuple[tuple[str, str], ...] = ()
        self._told: dict[str, Any] = {}

    def start_anew(self) -> None:
        """For another process, or another load."""
        self._told = {}

    def begin_check(self) -> None:
        """The code may have used up its `sys.argv` and `sys.stdin`: this renews both."""
        self._told.pop("argv", None)

    def variables(self) -> tuple[tuple[str, str], ...]:
        """Those of the environment that the tests have set."""
        self._seen_environ = dict(_raw_environ())
        self._changed_variables = tuple(
            (os.fsdecode(name), os.fsdecode(value))
            for name, value in self._seen_environ.items()
            if value != self._environ.get(name)
        )
        return self._changed_variables

    def news(self) -> tuple[tuple[str, Any], ...]:
        if _raw_environ() != self._seen_environ:
            self.variables()
        now = {
            "argv": tuple(map(str, sys.argv)),
            "cwd": os.getcwd(),  # noqa: PTH109
            "environ": self._changed_variables,
            "print_is_patched": builtins.print is not _PRINT,
        }
        told, self._told = self._told, now
        news = () if now == told else [pair for pair in now.items() if pair[1] != told.get(pair[0])]
        return (*news, ("generators", generator_states())) if self.shares_generators else (*news,)


def replay(printed: Iterable[Printed]) -> None:
    """So that `capsys` and `redirect_stdout` see it."""
    for text, to_stderr in printed:
        (sys.stderr if to_stderr else sys.stdout).write(text)


def _raw_environ() -> dict[Any, Any]:
    return os.environ._data  # type: ignore[attr-defined, no-any-return]  # decoding each is slow
