"""Runs a submission's notebooks in confined processes. Nothing that comes back is trusted."""

import json
import math
import os
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from grader.errors import UsageError
from grader.marking.launching import TRIES, sandbox_errors
from grader.notebooks.assignment import read_or_skip
from grader.sandbox.framing import HEADER
from grader.sandbox.limits import Interference, Limits, Stopped, TimedOut
from grader.sandbox.parent.folder import Folder
from grader.sandbox.parent.launch import Launcher, start_launcher
from grader.sandbox.parent.meter import Meter
from grader.sandbox.parent.process import GARBLED, Process
from grader.sandbox.settings import Settings
from grader.submissions import Unreadable
from grader.submissions.files import folder_files

MOST_RESTARTS = 25
_SECONDS_TO_STOP = 3
_STAGE = ".provided"


class _Stream(BaseModel):
    output_type: Literal["stream"]
    name: Literal["stdout", "stderr"]
    text: str


class _Display(BaseModel):
    output_type: Literal["display_data", "execute_result"]
    data: dict[str, Any]
    metadata: dict[str, Any] | None = None
    display_id: str | None = None


class _Error(BaseModel):
    output_type: Literal["error"]
    ename: str
    evalue: str
    traceback: list[str]


_Names = Annotated[list[Annotated[str, Field(max_length=5000)]], Field(max_length=1000)]


class _Reply(BaseModel):
    outputs: list[Annotated[_Stream | _Display | _Error, Field(discriminator="output_type")]]
    updates: list[_Display]
    error: _Error | None
    exited: bool
    refused: _Names
    replaced: _Names
    wildcards: _Names
    slowed: bool


_REPLY, _MODULES, _NOTHING = TypeAdapter(_Reply), TypeAdapter(list[str]), TypeAdapter(None)


class Step(NamedTuple):
    """A cell to run. The first four are the arguments of the kernel's `run`."""

    source: str
    is_test: bool
    watch: bool
    keep: list[str] | None
    timeout: float | None


@dataclass
class CellRun:
    outputs: list[dict[str, Any]] = field(default_factory=list)
    updates: list[dict[str, Any]] = field(default_factory=list)
    error: dict[str, Any] | None = None
    exited: bool = False
    refused: list[str] = field(default_factory=list)
    replaced: list[str] = field(default_factory=list)
    wildcards: list[str] = field(default_factory=list)
    slowed: bool = False
    timed_out: bool = False
    stopped: str | None = None
    """Why it lost its process, or was never run. It completes "The cell …"."""


@dataclass
class Task:
    folder: str
    """Where the cells run, within the private folder."""
    files: dict[str, bytes]
    notebooks: list[list[Step]]
    lists_modules: bool = False


@dataclass
class Execution:
    notebooks: list[list[CellRun]] = field(default_factory=list)
    written: dict[str, bytes | None] = field(default_factory=dict)
    """The files that the cells changed. None stands for one that is gone."""
    modules: list[str] = field(default_factory=list)
    confined: bool = True
    failure: str | None = None
    """The grader's own."""


@dataclass(frozen=True)
class Setup:
    """What all of an assignment's tasks share."""

    sandbox: Settings
    files: dict[str, Path]
    links: dict[str, str]
    """They stand for the course's other folders, so that a relative path leads where it did."""
    environment: dict[str, str]


class _Restart(Exception):
    pass


class Runner:
    """Takes over the launcher, and closes it at the end of a `with`."""

    def __init__(self, setup: Setup, launcher: Launcher | None = None) -> None:
        self.setup = setup
        with sandbox_errors():
            self._launcher = launcher or start_launcher(setup.sandbox)

    def __enter__(self) -> "Runner":
        return self

    def __exit__(self, *error: object) -> None:
        self._launcher.close()

    def branch(self) -> "Runner":
        """One of its own, for a worker that was forked after the sandbox was ready."""
        return Runner(self.setup, self._launcher.branch())

    def run(self, task: Task) -> Execution:
        """After a cell has cost its process, all starts again without it."""
        skipped: dict[tuple[int, int], CellRun] = {}
        tries = 0
        with sandbox_errors():
            self._launcher.wait_until_ready()
        while True:
            try:
                execution = self._attempt(task, skipped)
                if (steps := _unwatched(task, execution)) == task.notebooks:
                    return execution
                task = replace(task, notebooks=steps)
            except _Restart:
                continue
            except (Interference, OSError) as error:
                if (tries := tries + 1) == TRIES:
                    return Execution(failure=f"The grader failed, and gave no mark: {error}.")

    def _attempt(self, task: Task, skipped: dict[tuple[int, int], CellRun]) -> Execution:
        execution = Execution(confined=bool(self._launcher.wait_until_ready()))
        files = task.files | self.setup.files
        provided = {f"{_STAGE}/{name}": content for name, content in files.items()}
        with self._launcher.folder(provided, protected=False) as folder:
            with self._in_place(folder.path, task.folder):
                for number, steps in enumerate(task.notebooks):
                    with self._launcher.launch(folder) as process:
                        kernel = _Kernel(process, self.setup)
                        execution.notebooks.append(kernel.run_all(task, number, steps, skipped))
                        execution.modules += kernel.finish(task.lists_modules)
            execution.written = _written(folder, files)
        return execution

    @contextmanager
    def _in_place(self, root: Path, place: str) -> Iterator[None]:
        """Files are provided under one name for all students, so that they are copied only once."""
        stage, own = root / _STAGE, root / place
        stage.mkdir(exist_ok=True)
        own.parent.mkdir(parents=True, exist_ok=True)
        stage.rename(own)
        for name, target in self.setup.links.items():
            with suppress(OSError):  # where the submission's own folders lie
                os.symlink(target, f"{root}/{name}")  # noqa: PTH211
        yield
        with suppress(OSError):
            if own.resolve() == own:  # the code could have moved one of the links there
                own.rename(stage)


class _Kernel:
    def __init__(self, process: Process, setup: Setup) -> None:
        self._process, self._setup = process, setup
        self._meter = Meter(setup.sandbox.limits)
        process.watch(self._meter)

    def run_all(
        self, task: Task, number: int, steps: list[Step], skipped: dict[tuple[int, int], CellRun]
    ) -> list[CellRun]:
        try:
            self._ask(
                "enter", _NOTHING, None, folder=task.folder, environment=self._setup.environment
            )
        except Stopped as error:
            raise Interference(f"the kernel {error}") from None
        runs = []
        for place, step in enumerate(steps):
            if (run := skipped.get((number, place))) is None:
                if sum(bool(each.stopped) for each in skipped.values()) >= MOST_RESTARTS:
                    run = CellRun(stopped="was not run, after so many others had ended the kernel")
                else:
                    run = self._run(step)
                    if run.stopped or (run.timed_out and step.is_test):
                        skipped[number, place] = run
                    if run.stopped:
                        raise _Restart
            runs.append(run)
        return runs

    def finish(self, lists_modules: bool) -> list[str]:
        with suppress(Stopped):
            return list(
                self._ask("finish", _MODULES, _SECONDS_TO_STOP, lists_modules=lists_modules)
            )
        return []

    def _run(self, step: Step) -> CellRun:
        """A cell's text is sent only now, so no earlier cell can read a hidden test."""
        arguments = step._asdict()
        try:
            try:
                reply = self._ask("run", _REPLY, arguments.pop("timeout"), **arguments)
                return CellRun(**reply.model_dump())
            except TimedOut:
                self._process.interrupt()
                self._allow(_SECONDS_TO_STOP)
                return CellRun(**self._receive(_REPLY).model_dump(), timed_out=True)
        except TimedOut:
            return CellRun(timed_out=True, stopped="could not be interrupted")
        except Stopped as error:
            return CellRun(stopped=str(error).removesuffix(" instead of returning"))

    def _ask(self, request: str, form: TypeAdapter[Any], seconds: float | None, **more: Any) -> Any:
        text = json.dumps([request, more]).encode()
        self._allow(seconds or math.inf)
        self._process.send(HEADER.pack(0, len(text)) + text)
        return self._receive(form)

    def _receive(self, form: TypeAdapter[Any]) -> Any:
        try:
            return form.validate_json(self._process.receive()[HEADER.size :])
        except ValidationError:
            raise Stopped(GARBLED) from None

    def _allow(self, seconds: float) -> None:
        """Of the cell's own work and sleep: waiting for a busy machine doesn't count."""
        self._meter.limits = Limits(seconds, seconds, math.inf)
        self._meter.start_call()


def _unwatched(task: Task, execution: Execution) -> list[list[Step]]:
    """Watching a test slows it. Where that found nothing and may have cost marks, it is dropped."""

    def suffered(run: CellRun) -> bool:
        has_value = any(output["output_type"] == "execute_result" for output in run.outputs)
        return run.slowed and bool(run.error or has_value) and not (run.wildcards or run.timed_out)

    return [
        [s._replace(watch=False) if suffered(r) else s for s, r in zip(steps, runs, strict=True)]
        for steps, runs in zip(task.notebooks, execution.notebooks, strict=True)
    ]


def errors_of(execution: Execution) -> list[str | None]:
    """For each cell, what would cost a test its marks."""
    return [
        (run.error and run.error["ename"])
        or run.stopped
        or next(("stderr" for output in run.outputs if output.get("name") == "stderr"), None)
        for runs in execution.notebooks
        for run in runs
    ]


@contextmanager
def open_on_worker(
    setup: Setup, trial: Task, errors: list[str | None], folder: Path
) -> Iterator[Callable[[Task], Execution]]:
    """For a cluster. `folder` has the instructor's files. `trial` should give `errors`."""
    sandbox = replace(setup.sandbox, secrets=(*setup.sandbox.secrets, str(folder)))
    here = replace(setup, sandbox=sandbox, files={name: folder / name for name in setup.files})
    turn = threading.Lock()

    def perform(task: Task) -> Execution:
        with turn:
            return runner.run(task)

    with Runner(here) as runner:
        found = errors_of(runner.run(trial))
        if news := [new for new, old in zip(found, errors, strict=False) if new and not old]:
            raise UsageError(
                f"your own solution fails there ({news[0]}), though not here. "
                "Give it the same packages, programs and data."
            )
        yield perform


def _written(folder: Folder, provided: Mapping[str, object]) -> dict[str, bytes | None]:
    changed = {name.removeprefix(f"{_STAGE}/") for name in folder.changed()}
    written: dict[str, bytes | None] = dict.fromkeys(changed)
    if not (stage := folder.path / _STAGE).is_symlink():
        with suppress(Unreadable):
            for file in folder_files(stage, keep_hidden=True):
                if (name := str(file.path)) in changed or name not in provided:
                    written[name] = read_or_skip(file)
    return written
