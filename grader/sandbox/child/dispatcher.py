"""Holds a learner's modules, and answers the suite's requests about them."""

import builtins
import importlib
import inspect
import os
import sys
import threading
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from importlib.machinery import ModuleSpec
from itertools import islice
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

import numpy as np

from grader.sandbox import plots
from grader.sandbox.channel import Channel
from grader.sandbox.child import tracing
from grader.sandbox.child.endless import LoopWatch
from grader.sandbox.child.objects import Objects
from grader.sandbox.child.output import Output, standard_input
from grader.sandbox.child.scripts import as_script, standard_streams
from grader.sandbox.framing import WireError
from grader.sandbox.generators import generator_states, seed_generators, set_generator_states
from grader.sandbox.library_values import LIBRARIES
from grader.sandbox.limits import MAX_PRINTED_BYTES
from grader.sandbox.loader import PACKAGE, Loader, Place, no_input
from grader.sandbox.protocol import OPERATORS, RECORDS, Raised, Reply, Request, Statement, Stuck
from grader.sandbox.source import Chunk
from grader.sandbox.tracebacks import describe_error, stuck_at
from grader.sandbox.values import Inexact
from grader.sandbox.wire import SCALARS, Codec, as_data

MAX_CHECKED_OUTPUT = 2**19
"""Of one call's prints, where a test can read them."""
_CHECKED_ROOM, _ROOM = (MAX_CHECKED_OUTPUT, MAX_CHECKED_OUTPUT // 4), (MAX_PRINTED_BYTES + 1,) * 2
_MAX_SKIPPED = 20
_INPUT = input
# Imported once, ahead of time, and not by each submission.
_COMMON = ["numpy.random", "dataclasses", "enum", "functools", "heapq", "string", "typing"]
_REHEARSAL = """
import numpy as np

def rehearse(arrays):
    z = np.dot(arrays[0], np.random.randn(2, 2)) @ np.random.default_rng().normal(0, 1, (2, 2)) + 1
    z = np.tanh(np.maximum(z, 0)) * np.sqrt(2 / 3) - np.random.uniform(-1, 1, z.shape)
    return [np.exp(z - z.max(axis=0)) / np.where(z > 0, 1, z).sum(axis=0), np.zeros((2, 1))]
"""


def warm_up(packages: Sequence[str] = (), inside: bool = False) -> None:
    """Python and NumPy set much up on first use. Do that here, and not in every child."""
    for name in _COMMON:
        importlib.import_module(name)
    for name in LIBRARIES.keys() & {package.partition(".")[0] for package in packages}:
        LIBRARIES[name]()
    if inside:  # only then is pytest there
        importlib.import_module("grader.sandbox.child.inside").warm_up()
    source = (("rehearsal", (("rehearsal.py", _REHEARSAL),)),)
    for turn in range(16):
        handler = Handler(lambda reply: None, bytes)
        codec = Codec((), lambda _: ("object", 0, "rehearse"), records=RECORDS)
        ours, shared = Channel(codec, trusted=True), bool(turn % 2)
        load = Request("load", ("rehearsal", source, (), 0), shared, (("environ", ()),))
        call = Request("call", (object(), ([np.ones((2, 2)), {"a": [1]}],)), shared)
        with warnings.catch_warnings():
            for request in (load, call):
                handler.handle(ours.pack(request, shared=shared))
        handler.close()


class Handler:
    def __init__(
        self, send: Callable[[bytes], None], receive: Callable[[], bytes], prefix: str = PACKAGE
    ) -> None:
        self._send, self._receive, self._prefix = send, receive, prefix
        self._loader = Loader({}, (), prefix)
        self._loaders: dict[int, Loader] = {}
        """By the id of the module that each was asked for."""
        self._lasting: set[int] = set()
        """The ids of those modules, and of their functions."""
        self._objects = Objects(
            lambda tree: self._channel.introductions.append(tree),
            partial(self._ask, "call"),
            self._import_module,
            prefix,
        )
        codec = Codec((), self._objects.refer, self._objects.resolve, RECORDS)
        self._channel = Channel(codec, trusted=False)
        self._output = Output()
        self._loops = LoopWatch(lambda: self._loader.sources)
        self._turn = threading.RLock()
        self._request = Request("")
        self._told_loaded = 0
        self._home = ""
        self._suites_variables: tuple[str, ...] = ()
        self._print_is_patched = False
        self._stdin = standard_input(self._read_line)
        self._has_read = False
        self._inside: Any = None
        self._operations: dict[str, Callable[..., object]] = OPERATORS | {
            "load": self._load,
            "import": lambda name: self._loader.load(name),
            "start check": self._start_check,
            "call": self._call,
            "repeat": self._repeat,
            "script": self._script,
            "run": lambda name, run_name: self._run(
                name, ModuleType(run_name or f"{prefix}.{name}")
            ),
            "evaluate": self._evaluate,
            "trace": lambda *call: tracing.trace(self._loader.sources, *call),
            "trace script": lambda *run: tracing.trace(self._loader.sources, self._script, run),
            "data": _data,
            "take": lambda items, count: [*islice(items, count)],
            "isinstance": isinstance,
            "parameters": _parameters,
            "figures": plots.describe_figures,
            "pictures": plots.take_pictures,
            "collect": self._collect,
            "test": self._test,
        }
        sys.meta_path.append(self)

    def close(self) -> None:
        sys.meta_path.remove(self)
        for loader in (self._loader, *self._loaders.values()):
            loader.close()

    def start(self) -> None:
        self._loops.start()
        vars(builtins)["input"] = self._input  # for `from builtins import input`

    def handle(self, message: bytes) -> None:
        self._loops.begin_call()
        self._output.catch_warnings()
        self._answer(self._channel.unpack(message))

    def report_stuck(self, frame: FrameType | None) -> None:
        self._channel.clear()
        self._tell(Stuck(stuck_at(frame, self._loader.sources), self._output.take_printed()))

    def _answer(self, request: Request) -> None:
        outer, self._request = self._request, request
        is_read = request.shared or request.operation == "script"
        self._output.room[:] = _CHECKED_ROOM if is_read else _ROOM
        value = raised = None
        streams = sys.stdin, sys.stdout, sys.stderr
        sys.stdin, (sys.stdout, sys.stderr) = self._stdin, self._output.streams
        try:
            if request.surroundings:
                self._adopt(**dict(request.surroundings))
            value = self._operations[request.operation](*request.args)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            value, raised = error, describe_error(error, self._loader.sources)
        finally:
            sys.stdin, sys.stdout, sys.stderr = streams
        reply, shared = self._reply(value, raised), request.shared
        # Arguments that nothing holds any longer need not stay shared.
        self._request = request = outer
        try:
            self._tell(reply, shared)
        except Exception as error:
            how = error if isinstance(error, WireError) else f"raises {error!r:.99} when it is read"
            self._channel.clear()
            self._tell(reply._replace(value=None, raised=Raised(("",), f"The result {how}.")))

    def _reply(self, value: object, raised: Raised | None) -> Reply:
        loader, output = self._loader, self._output
        skipped: tuple[Raised, ...] = ()
        if errors := loader.skipped[:_MAX_SKIPPED]:
            skipped = tuple(describe_error(error, loader.sources) for error in errors)
            loader.skipped.clear()
        loaded = tuple(loader.loaded) if len(loader.loaded) != self._told_loaded else ()
        self._told_loaded = len(loader.loaded)
        shares_generators = "generators" in dict(self._request.surroundings)
        states = generator_states() if shares_generators else None
        printed = output.take_printed()
        return Reply(value, raised, printed, output.take_warnings(), skipped, loaded, states)

    def _tell(self, message: object, shared: bool = False) -> None:
        self._send(self._channel.pack(message, shared=shared))

    def _ask(self, operation: str, *args: object) -> Any:
        """Have the suite's side do something. Meanwhile it may ask us."""
        with self._turn:
            shared = self._request.shared
            printed = (("printed", self._output.take_printed()),)
            self._tell(Request(operation, args, shared, printed), shared)
            while type(message := self._channel.unpack(self._receive())) is Request:
                self._answer(message)
        if message.raised:
            raise message.value
        return message.value

    def _adopt(
        self,
        argv: tuple[str, ...] | None = None,
        cwd: str = "",
        environ: tuple[tuple[str, str], ...] | None = None,
        print_is_patched: bool | None = None,
        generators: Any = None,
    ) -> None:
        """Follow what the suite has changed in its own process."""
        if argv is not None:
            sys.argv[:] = argv
            if self._has_read or self._stdin.closed:  # it may hold the rest of a line
                sys.stdin = self._stdin = standard_input(self._read_line)
                self._has_read = False
        if cwd:
            os.chdir(cwd)
        if environ is not None:
            for name in self._suites_variables:
                os.environ.pop(name, None)
            os.environ.update(environ)
            self._suites_variables = tuple(dict(environ))
        if print_is_patched is not None:
            to_suite = lambda *args, **kwargs: self._ask("print", args, tuple(kwargs.items()))  # noqa: E731
            self._loader.builtins["print"] = to_suite if print_is_patched else print
        if generators:
            set_generator_states(generators)

    def _input(self, *prompt: object) -> Any:
        if sys.stdin is not self._stdin or prompt[1:]:
            return _INPUT(*prompt)
        return self._ask("input", *map(str, prompt)) if self._request.shared else no_input()

    def _read_line(self) -> Any:
        self._has_read = True
        return self._ask("readline") if self._request.shared else ""

    def _load(
        self,
        name: str,
        sources: tuple[tuple[str, tuple[Any, ...]], ...],
        packages: tuple[str, ...],
        seed: int,
        avoid: tuple[Place, ...] = (),
        replacements: tuple[tuple[str, tuple[Any, ...]], ...] = (),
        how: str = "alone",
    ) -> object:
        """`how` is "alone", "beside" the modules of earlier loads, or for tests "inside"."""
        self._home = self._home or os.getcwd()  # noqa: PTH109
        os.chdir(self._home)
        if how != "beside":
            self._loaders, self._lasting = {}, set()
            self._objects.keep_only(())
        self._channel.codec.packages = {package.partition(".")[0] for package in packages}
        modules = {module: [Chunk(*chunk) for chunk in chunks] for module, chunks in sources}
        loader = self._loader = self._new_loader(modules, packages)
        loader.avoid, self._told_loaded = avoid, 0
        loader.replacements = {module: dict(functions) for module, functions in replacements}
        if how == "inside":  # a test there may patch the real built-ins
            vars(builtins).update({name: loader.builtins[name] for name in ("exit", "quit")})
            importlib.import_module("grader.sandbox.child.inside").remember_tools()
            loader.builtins, loader.has_plain_names = vars(builtins), True
        seed_generators(seed)
        if not name:
            return None
        module = loader.load(name)
        # Sending the functions now saves a round trip for each.
        own = [
            (key, value)
            for key, value in vars(module).items()
            if isinstance(key, str) and inspect.isfunction(value) and key in value.__qualname__
        ]
        self._loaders[id(module)] = loader
        self._lasting.update([id(module), *(id(function) for _, function in own)])
        return module, tuple(own)

    def _new_loader(self, modules: Any, packages: Any) -> Loader:
        loader = Loader(modules, packages, self._prefix)
        loader.folder = Path(self._home)
        loader.announce = self._announce
        loader.builtins["input"] = self._input
        return loader

    def _announce(self, place: Place | None) -> None:
        self._loops.begin_call()
        self._tell(Statement(*place or ()))

    def _import_module(self, name: str) -> ModuleType:
        loader = self._loader
        return loader.load(name) if loader.is_own(name) else importlib.import_module(name)

    def _start_check(self, module: ModuleType, seed: int) -> None:
        """Where many modules share the process: it is this one's turn, and calls start anew."""
        self._loader = self._loaders[id(module)]
        self._objects.keep_only(self._lasting)
        seed_generators(seed)

    def _call(
        self, function: Any, args: tuple[Any, ...], pairs: Any = (), watch: bool = False
    ) -> object:
        """With `watch`, it also gives each argument that the call has changed, by position."""
        if not watch:
            return function(*args, **dict(pairs))
        given, encode = (*args, *dict(pairs).values()), self._channel.codec.encode
        before = {n: encode(value) for n, value in enumerate(given) if type(value) not in SCALARS}
        result = function(*args, **dict(pairs))
        return result, tuple((n, given[n]) for n in before if encode(given[n]) != before[n])

    def _repeat(self, function: Any, args: tuple[Any, ...], times: int) -> object:
        results: list[Any] = [function(*args) for _ in range(times)]
        if {type(result) for result in results} == {np.ndarray}:
            with suppress(ValueError):  # one array is far quicker to send than many
                return np.array(results)
        return results

    def _script(
        self, name: str, argv: tuple[str, ...], stdin: bytes, cwd: str, environ: Any = ()
    ) -> tuple[int, str]:
        """Its exit code, and what Python would print at its exit."""
        main = ModuleType("__main__")
        try:
            with (
                standard_streams(self._loader.sources, stdin) as typed,
                as_script(main, argv, typed, cwd, dict(environ)),
            ):
                self._run(name, main)
        except SystemExit as ending:
            if ending.code is None or isinstance(ending.code, int):
                return int(ending.code or 0) % 256, ""
            return 1, f"{ending.code}\n"
        return 0, ""

    def _run(self, name: str, module: ModuleType) -> ModuleType:
        """Run a module whole, with fresh helper modules."""
        loader = self._new_loader(self._loader.sources, self._channel.codec.packages)
        loader.builtins["print"] = self._loader.builtins["print"]
        kept, sys.modules[module.__name__] = sys.modules.get(module.__name__, module), module
        try:
            loader.run_whole(name, vars(module))
        finally:
            sys.modules[module.__name__] = kept
        return module

    def _evaluate(self, module: object, source: str, names: Any = ()) -> object:
        """Run one statement among a module's names. What it defines lasts until the next load."""
        namespace = vars(module).setdefault("__example__", {"np": np} | vars(module))
        namespace.update(names)
        try:
            code = compile(source, "<example>", "eval")
        except SyntaxError:
            code = compile(source, "<example>", "exec")
        return eval(code, namespace)

    def _collect(self, *suite: Any) -> None:
        inside = importlib.import_module("grader.sandbox.child.inside")
        self._inside = inside.Tests(self._loader, self._script, *suite)

    def _test(self, *test: Any) -> object:
        return self._inside.run(*test)

    # With these, `importlib.import_module` finds the learner's modules, as `import` does.

    def find_spec(self, name: str, *search: object, **more: object) -> ModuleSpec | None:
        own = name.removeprefix(f"{self._prefix}.")
        own = own if own == name else self._loader.beside(own)
        return ModuleSpec(name, self, origin=own) if self._loader.is_own(own) else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return self._loader.load(str(spec.origin))

    def exec_module(self, module: ModuleType) -> None:
        """`create_module` has run it."""


def _data(value: Any, is_provided: bool) -> tuple[Any, ...]:
    try:
        return (vars(value).copy() if is_provided else as_data(value),)
    except Inexact:
        return ()


def _parameters(function: Any) -> tuple[Any, ...]:
    return tuple(
        (each.name, int(each.kind), () if each.default is each.empty else (each.default,))
        for each in inspect.signature(function).parameters.values()
    )
