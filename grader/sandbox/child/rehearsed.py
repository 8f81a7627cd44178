"""The dispatcher, as a service."""

import importlib
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType

import numpy as np

from grader.sandbox import wire
from grader.sandbox.child.dispatcher import Host
from grader.sandbox.loader import PACKAGE
from grader.sandbox.source import Chunk

# Imported once, ahead of time, and not by each submission.
_COMMON = ["numpy.random", "dataclasses", "fractions", "functools", "itertools", "math", "typing"]
_REHEARSAL = """
import numpy as np

def rehearse(arrays):
    z = np.dot(arrays[0], np.random.randn(2, 2)) @ np.random.default_rng().normal(0, 1, (2, 2)) + 1
    z = np.tanh(np.maximum(z, 0)) * np.sqrt(2 / 3) - np.random.uniform(-1, 1, z.shape)
    return [np.exp(z - z.max(axis=0)) / np.where(z > 0, 1, z).sum(axis=0), np.zeros((2, 1))]
"""


def warm_up() -> None:
    """Python and NumPy set much up on first use. Do that here, and not in every child."""
    for name in _COMMON:
        importlib.import_module(name)
    replies: list[bytes] = []
    for _ in range(8):
        host = Host(replies.append, bytes)
        source = {"rehearsal": [Chunk("rehearsal.py", _REHEARSAL)]}
        host.handle(wire.encode(["load", "rehearsal", source, [], 0, [], {}], id))
        function = wire.decode(replies[-1], lambda found: found)[1][1]["rehearse"][0]
        call = ["call", ..., ([np.ones((2, 2))],), {}, True]
        host.handle(wire.encode(call, lambda _, number=function: number))  # type: ignore[misc]
        host.loader.close()


class Handler(Host):
    def __init__(self, send: Callable[[bytes], None], receive: Callable[[], bytes]) -> None:
        super().__init__(send, receive)
        sys.meta_path.append(_OwnModules(self))


class _OwnModules:
    """Lets `importlib.import_module` find the learner's modules, as `import` does."""

    def __init__(self, host: Host) -> None:
        self._host = host

    def find_spec(self, name: str, *search: object, **more: object) -> ModuleSpec | None:
        own = name.removeprefix(f"{PACKAGE}.")
        return ModuleSpec(name, self) if self._host.loader.is_own(own) else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return self._host.loader.load(spec.name.removeprefix(f"{PACKAGE}."))

    def exec_module(self, module: ModuleType) -> None:
        """`create_module` has run it."""
