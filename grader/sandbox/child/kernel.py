"""The service that runs a notebook's cells, one request at a time, as a Jupyter kernel would."""

import asyncio
import contextvars
import gc
import importlib
import io
import json
import multiprocessing.heap
import multiprocessing.spawn
import os
import signal
import sys
from collections.abc import Callable, Iterable
from contextlib import nullcontext, suppress
from functools import cache, cached_property
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any, NoReturn

from grader.sandbox.child import kernel_plots, refusals
from grader.sandbox.child.kernel_guards import Machinery, Watched, watching_equality
from grader.sandbox.child.kernel_outputs import Outputs, to_json
from grader.sandbox.child.kernel_shell import format_traceback, make_shell, refuse_input
from grader.sandbox.framing import HEADER

_IN_EVERY_KERNEL = ("http.client", "packaging.version", "xmlrpc.client")
"""So in Jupyter, code gets away with importing only their packages."""
_MOST_CORES = 8
_OUTPUTS = Outputs()
_SHELL = make_shell(_OUTPUTS)
"""Made before any other library is imported, since many look for it as they load."""

# Python and these libraries set much up on first use. Do that once, and not in every process.
_FIRST_USES = {
    "sys": "import os\ndef f(x):\n    print(x)\n    return [{x: 1.5}]\nf('a')",
    "builtins": "assert not True",
    "numpy": "import numpy\nprint(numpy.eye(2))\nnumpy.linalg.inv(numpy.eye(2)), numpy.arange(2)",
    "pandas": "import pandas\npandas.DataFrame({'a': [1.5, 2], 'b': ['x', 'y']}).describe()",
    "matplotlib.pyplot": "import matplotlib.pyplot as p\np.plot([1, 2], label='a')\n"
    "p.scatter([1], [2])\np.legend()\np.title('$x^2$')\np.figure()\np.imshow([[1, 2]])",
}


def warm_up(modules: Iterable[str] = ()) -> None:
    kernel_plots.install(_SHELL)
    _fit_multiprocessing()
    for name in (*_IN_EVERY_KERNEL, *modules):
        with suppress(Exception, SystemExit):
            importlib.import_module(name)
    rehearser = Handler(print, bytes)
    names = {name: _SHELL.user_ns[name] for name in vars(ModuleType("any"))}
    for module, code in _FIRST_USES.items():
        for _ in range(1 if module == "matplotlib.pyplot" else 8) if module in sys.modules else ():
            rehearser.run(code, True, False, [])
    rehearser.close()
    _SHELL.reset()
    _SHELL.user_ns.update(names)  # `reset` also drops `__spec__` and the like
    kernel_plots.unload_backend(_SHELL)
    for name in ("last_type", "last_value", "last_traceback", "last_exc"):  # `%debug` reads them
        vars(sys).pop(name, None)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=cache(_forget_own_files))
    gc.set_threshold(20_000)  # a short process gains little by looking for cycles often


def _fit_multiprocessing() -> None:
    """`Value` would use /dev/shm, and on a large machine `Pool()` would pass the process limit."""
    multiprocessing.heap.Arena._dir_candidates = []  # type: ignore[attr-defined]
    multiprocessing.spawn.get_preparation_data = _refuse_spawning
    cores = min(os.cpu_count() or 1, _MOST_CORES)
    for name in vars(os).keys() & {"cpu_count", "process_cpu_count"}:
        setattr(os, name, lambda: cores)


def _refuse_spawning(name: str) -> NoReturn:
    """A spawned worker can't share our locks, so a pool would start new ones for ever."""
    raise PermissionError("Operation not permitted: workers can be forked, but not spawned")


def _forget_own_files() -> None:
    """Confinement hides them, and `%autoreload` would complain of each on stderr."""
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] == "grader":
            vars(module).pop("__file__", None)


class Handler:
    def __init__(self, send: Callable[[bytes], None], receive: Callable[[], bytes]) -> None:
        self._send = send
        self._machinery = Machinery(_SHELL)
        self._context = contextvars.copy_context()
        """One for all cells: `decimal` and NumPy keep their settings in it."""
        self._is_running = False
        self._refused: list[str] = []
        self._known_modules = frozenset(sys.modules)

    @cached_property
    def _loop(self) -> asyncio.AbstractEventLoop:
        """As in ipykernel, cells run within a loop."""
        asyncio.set_event_loop(loop := asyncio.new_event_loop())
        return loop

    def close(self) -> None:
        self._loop.close()

    def handle(self, request: bytes) -> None:
        name, arguments = json.loads(request[HEADER.size :])
        own_process = os.getpid()
        reply = to_json(getattr(self, name)(**arguments))
        if os.getpid() != own_process:  # the cell forked, and this is the copy
            os._exit(0)
        self._send(HEADER.pack(0, len(reply)) + reply)

    def report_stuck(self, frame: FrameType | None) -> None:
        """The trusted side knows which cell it sent."""

    def start(self) -> None:
        """Nothing watches for endless loops: a cell's time-out is nbgrader's."""

    def enter(self, folder: str, environment: dict[str, str]) -> None:
        # grader's own plugin is hidden from the cells, and pytest would stop at it.
        os.environ.update(environment, PYTEST_ADDOPTS="-p no:grader")
        for stream in _OUTPUTS.streams:
            stream.capture_descriptor()
        _SHELL.db = type(_SHELL.db)(Path.home() / ".ipython")  # for `%store` and `%cd`
        os.chdir(folder)
        _SHELL.starting_dir, _SHELL.user_ns["_dh"][:] = str(Path.cwd()), [Path.cwd()]
        _put_folder_on_path()
        sys.argv[:] = ["ipykernel_launcher.py", "-f", "kernel.json"]
        if random := sys.modules.get("numpy.random"):
            random.seed()
        signal.signal(signal.SIGINT, self._interrupt)
        self._refused = refusals.watch()

    def run(self, source: str, is_test: bool, watch: bool, keep: list[str] | None) -> object:
        """`watch` looks out for objects that equal everything. For `keep`, see `Machinery`."""
        replaced = self._machinery.restore(keep) if is_test else []
        watched = Watched()
        refuse_input()  # as ipykernel does for every cell
        _SHELL.has_exited = False
        with watching_equality(watched) if watch else nullcontext():
            error = self._execute(source)
        outputs, updates = _OUTPUTS.take()
        refused, self._refused[:] = self._refused[:20], []
        return {
            "outputs": outputs,
            "updates": updates,
            "error": None if error is None else _describe(error, outputs),
            "exited": _SHELL.has_exited,
            "refused": refused,
            "replaced": replaced,
            **vars(watched),
        }

    def finish(self, lists_modules: bool) -> list[str]:
        """May give the installed modules that the cells loaded."""
        for value in list(_SHELL.user_ns.values()):
            if issubclass(type(value), io.IOBase):  # as the end of a kernel would
                with suppress(Exception):
                    value.flush()
        home = os.environ.get("HOME", ".")
        return [
            name
            for name, module in (list(sys.modules.items()) if lists_modules else ())
            if name not in self._known_modules and _is_installed(module, home)
        ]

    def _execute(self, source: str) -> BaseException | None:
        task = self._loop.create_task(self._run_cell(source), context=self._context)
        while not task.done():
            try:
                self._loop.run_until_complete(task)
            except BaseException:  # an interrupt, while the cell awaits something
                task.cancel()
        return asyncio.CancelledError() if task.cancelled() else task.exception() or task.result()

    async def _run_cell(self, source: str) -> BaseException | None:
        self._is_running = True
        try:
            if python := _if_awaiting(source):
                result = await _SHELL.run_cell_async(source, True, transformed_cell=python)
                _SHELL.events.trigger("post_execute")
                _SHELL.events.trigger("post_run_cell", result)
            else:
                result = _SHELL.run_cell(source, store_history=True)
            failure: BaseException | None = result.error_before_exec
            return result.error_in_exec if failure is None else failure
        except BaseException as error:
            return error
        finally:
            self._is_running = False

    def _interrupt(self, number: int, frame: FrameType | None) -> None:
        if self._is_running:
            raise KeyboardInterrupt


def _if_awaiting(source: str) -> str | None:
    """The cell as plain Python, if it has an `await` at the top level."""
    if "await" in source or "async" in source:
        with suppress(Exception):
            python: str = _SHELL.transform_cell(source)
            if _SHELL.should_run_async(source, transformed_cell=python):
                return python
    return None


def _describe(error: BaseException, outputs: list[dict[str, Any]]) -> object:
    name = type(error).__name__
    for output in outputs:
        if output.get("ename") == name:
            return output
    lines = format_traceback(type(error), error, error.__traceback__)
    value = lines[-1].partition(": ")[2]
    return {"output_type": "error", "ename": name, "evalue": value, "traceback": lines}


def _put_folder_on_path() -> None:
    """As in a kernel, a module in the folder hides an installed one, but no standard one."""
    installed = (n for n, entry in enumerate(sys.path) if entry.endswith("-packages"))
    sys.path.insert(next(installed, 0), "")
    names = {name.removesuffix(".py") for name in os.listdir()} - {"__main__", "IPython"}  # noqa: PTH208
    loaded = (name for name in names if name in sys.modules and name not in sys.stdlib_module_names)
    if hidden := {n for n in loaded if Path(f"{n}.py").exists() or Path(n, "__init__.py").exists()}:
        for name in [name for name in sys.modules if name.partition(".")[0] in hidden]:
            del sys.modules[name]


def _is_installed(module: object, home: str) -> bool:
    file = getattr(module, "__dict__", {}).get("__file__")
    return isinstance(file, str) and Path(file).is_absolute() and not file.startswith(home)
