"""Holds a learner's modules and objects, and answers requests about them.

A request is `[operation, *arguments]`. The messages that come back are
  ["at", place]                      a top-level statement starts, or (None) has ended
  ["ask", module, name, args, kwargs]  a call to a borrowed function; wants [succeeded, value]
  ["stuck", frames, printed]         the last words of a process that is being stopped
  ["done", value, error, printed, warnings, skipped, modules]   the reply
"""

import itertools
import random
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from types import FrameType
from typing import Any

import numpy as np

from grader.sandbox import wire
from grader.sandbox.child.output import Output
from grader.sandbox.child.tracebacks import describe_error, lineage, stuck_at
from grader.sandbox.loader import PACKAGE, Loader
from grader.sandbox.source import Chunk


def seed_global_generators(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed % 2**32)


class _Instance:
    """What a class gave, which stays here even if it is a kind of list or dict."""

    def __init__(self, value: object) -> None:
        self.value = value


class Host:
    def __init__(
        self, send: Callable[[bytes], None], receive: Callable[[], bytes], prefix: str = PACKAGE
    ) -> None:
        self._send = send
        self._receive = receive
        self.loader = Loader({}, (), prefix)
        self.loader.announce = partial(self._tell, "at")
        self._objects: dict[int, object] = {}
        self._numbers = itertools.count()
        self._output = Output()
        self._operations: dict[str, Callable[..., object]] = {
            "load": self._load,
            "call": self._call,
            "repeat": self._repeat,
            "get": getattr,
            "set": setattr,
            "evaluate": self._evaluate,
            "forget": self._forget,
        }

    def handle(self, request: bytes) -> None:
        operation, *arguments = wire.decode(request, self._objects.__getitem__)
        value = error = None
        with self._output.captured():
            try:
                value = self._operations[operation](*arguments)
            except KeyboardInterrupt:
                raise
            except BaseException as raised:
                error = describe_error(raised, self.loader.sources)
        skipped = [describe_error(e, self.loader.sources) for e in self.loader.skipped[:20]]
        self.loader.skipped.clear()
        rest = [*self._output.take(), skipped, list(self.loader.loaded)]
        try:
            reply = wire.encode(["done", value, error, *rest], self._refer)
        except Exception as raised:
            problem = (
                raised
                if isinstance(raised, wire.WireError)
                else f"raises {raised!r:.99} when it is read"
            )
            error = [[""], f"The result {problem}.", []]
            reply = wire.encode(["done", None, error, *rest], self._refer)
        self._send(reply)

    def report_stuck(self, frame: FrameType | None) -> None:
        self._tell("stuck", stuck_at(frame, self.loader.sources), self._output.take()[0])

    def _tell(self, *message: object) -> None:
        self._send(wire.encode(list(message), self._refer))

    def _refer(self, value: object) -> list[Any]:
        if isinstance(value, _Instance):
            value = value.value
        number = next(self._numbers)
        self._objects[number] = value
        is_error_class = isinstance(value, type) and issubclass(value, BaseException)
        return [number, type(value).__name__, lineage(value) if is_error_class else []]  # type: ignore[arg-type]

    def _load(
        self,
        name: str,
        sources: dict[str, list[Any]],
        packages: list[str],
        seed: int,
        avoid: list[Any],
        borrowed: dict[str, list[str]],
    ) -> list[object]:
        chunks = {module: [Chunk(*chunk) for chunk in parts] for module, parts in sources.items()}
        announce = self.loader.announce
        self.loader = Loader(chunks, packages, self.loader._prefix)
        self.loader.announce, self.loader.avoid = announce, avoid
        self.loader.replacements = {
            module: {function: partial(self._ask, module, function) for function in functions}
            for module, functions in borrowed.items()
        }
        seed_global_generators(seed)
        module = self.loader.load(name)
        # Sending the functions now saves a round trip for each.
        return [module, {key: value for key, value in vars(module).items() if callable(value)}]

    def _ask(self, module: str, function: str, /, *args: object, **kwargs: object) -> object:
        self._tell("ask", module, function, args, kwargs)
        succeeded, value = wire.decode(self._receive(), self._objects.__getitem__)
        if not succeeded:
            raise ValueError(f"{function} does not take these arguments")
        return value

    def _call(
        self, function: Callable[..., object], args: list[Any], kwargs: dict[str, Any], watch: bool
    ) -> list[object]:
        result = function(*args, **kwargs)
        return [
            _Instance(result) if isinstance(function, type) else result,
            [args, kwargs] if watch else None,
        ]

    def _repeat(self, function: Callable[..., object], args: list[Any], times: int) -> object:
        results: list[Any] = [function(*args) for _ in range(times)]
        if {type(result) for result in results} == {np.ndarray}:
            with suppress(ValueError):  # one array is far quicker to send than many
                return np.array(results)
        return results

    def _forget(self) -> None:
        """Let go of what calls have made. The modules and their contents stay."""
        modules = self.loader.loaded.values()
        lasting = {id(value) for module in modules for value in (module, *vars(module).values())}
        self._objects = {n: value for n, value in self._objects.items() if id(value) in lasting}

    def _evaluate(self, module: object, source: str) -> object:
        """One statement of a visible example, run among the module's names."""
        namespace = vars(module).setdefault("__example__", {"np": np} | vars(module))
        try:
            code = compile(source, "<example>", "eval")
        except SyntaxError:
            code = compile(source, "<example>", "exec")
        return eval(code, namespace)
