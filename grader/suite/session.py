"""One exercise's conversation with the process that holds the code being marked."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NoReturn

from grader.sandbox import wire
from grader.sandbox.limits import MAX_PRINTED_BYTES, Interference, Limits, Overrun, Stopped
from grader.sandbox.loader import Place
from grader.sandbox.parent.local import LocalProcess
from grader.sandbox.parent.meter import Meter
from grader.sandbox.parent.process import GARBLED, Process
from grader.sandbox.source import Modules, within_reach
from grader.suite import remote_errors as remote
from grader.suite.calls import Call
from grader.suite.failure import Failure, Rerun
from grader.suite.standins import StandIn, refer
from grader.text import one_line

MAX_OVERRUNS = 2
MAX_AVOIDED = 8
MAX_NOTES = 20
MAX_REQUESTS = 100_000
MAX_RECEIVED_BYTES = 96 * 2**20
"""For one check, which may keep all that it gets."""


@dataclass(frozen=True)
class Program:
    """The code to mark."""

    name: str
    modules: Modules
    packages: Sequence[str] = ()
    seed: int = 0
    """For the code's own random draws."""
    avoided: dict[Place, str] = field(default_factory=dict)
    """Top-level statements that killed a process, and how. Shared by a submission's exercises."""
    borrowed: Mapping[str, Mapping[str, Callable[..., Any]]] = field(default_factory=dict)
    """Functions that take the place of those in the learner's other modules."""


class Session:
    """Starts the process when first needed, and again after it has been lost."""

    def __init__(
        self,
        program: Program,
        start: Callable[[Meter], Process] = lambda meter: LocalProcess(),
        limits: Limits = Limits(),  # noqa: B008 (frozen)
    ) -> None:
        self.program = program
        self.printed = ""
        self.notes: dict[str, None] = {}
        """Skipped statements, in order."""
        self.modules_used: set[str] = set()
        self.last_printed = ""
        self.last_warnings: list[Warning] = []
        self._start = start
        self._meter = Meter(limits)
        self._process: Process | None = None
        self._loaded: tuple[StandIn, dict[str, Any]] | None = None
        self._dead_end: Failure | None = None
        self._running: Place | None = None
        self._overruns = 0
        self.begin_check()

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def begin_check(self) -> None:
        self.last_call: Call | None = None
        self.lost_by: Failure | None = None
        self.cases = 0
        """Calls so far. One that repeats, as in drawing a sample of any size, counts once."""
        self.requests = self._received = 0
        self._last_case = b""

    def forget_objects(self) -> None:
        if self._loaded:
            self.request("forget")

    def close(self) -> None:
        process, self._process, self._loaded, self._running = self._process, None, None, None
        if process:
            process.close()

    def module(self) -> tuple[StandIn, dict[str, Any]]:
        """The loaded module, and its functions and classes by name."""
        if self._dead_end:
            raise replace(self._dead_end)
        if self._loaded is None:
            try:
                self._loaded = self._load()
            except (Failure, remote.LearnerError) as error:
                self._dead_end = error if isinstance(error, Failure) else error.failure
                raise replace(self._dead_end) from None
        return self._loaded

    def request(self, *request: Any) -> Any:
        """Send one request and give the value that comes back, or raise what the code raised."""
        message = wire.encode(list(request), refer)
        self.requests += request[0] != "load"
        if request[0] == "call" and message != self._last_case:
            self.cases, self._last_case = self.cases + 1, message
        try:
            return self._exchange(message)
        except Stopped as stop:
            self._lose_process(stop)
        except (remote.LearnerError, Warning):  # a suite may turn warnings into errors
            raise
        except Exception as error:
            raise Interference(f"{type(error).__name__}: {error}") from error

    def garbled(self) -> NoReturn:
        """The reply is not what our own code on the other side would have sent."""
        self._lose_process(Stopped(GARBLED))

    def _load(self) -> tuple[StandIn, dict[str, Any]]:
        program = self.program
        chunks = program.modules.get(program.name)
        if not chunks:
            raise Failure(f"There is no {program.name}.py.", not_started=True)
        if not any(chunk.text.strip() or chunk.problem for chunk in chunks):
            raise Failure(f"{chunks[0].file} is empty.", not_started=True)
        self.close()
        try:
            self._process = self._start(self._meter)
        except OSError as error:
            raise Interference(f"a process for the code could not be started: {error}") from error
        borrowed = {module: list(functions) for module, functions in program.borrowed.items()}
        sources = within_reach(program.modules, program.name)
        packages, avoid = list(program.packages), list(program.avoided)
        match self.request("load", program.name, sources, packages, program.seed, avoid, borrowed):
            case [StandIn() as module, dict(functions)]:
                self._note_avoided()
                return module, functions
        self.garbled()

    def _exchange(self, request: bytes) -> Any:
        if self._process is None:
            raise Stopped("lost its process earlier in this check")
        self._meter.check_total()
        self._meter.start_call()
        self._process.send(request)
        while True:
            match self._decode(self._process.receive()):
                case ["done", value, error, str(printed), list(warned), list(skipped), list(used)]:
                    if self._running:  # nothing else cuts a top-level statement short
                        raise Stopped("ran out of memory (MemoryError)")
                    return self._finish(value, error, printed, warned, skipped, used)
                case ["at", (str(file), int(line), int(column))]:
                    self._running = file, line, column
                case ["at", None]:
                    self._running = None
                case ["ask", str(module), str(name), tuple(args), dict(kwargs)]:
                    self._process.send(self._lend(module, name, args, kwargs))
                case _:
                    raise Stopped(GARBLED)

    def _decode(self, message: bytes | bytearray) -> Any:
        self._received += len(message)
        if self._received > MAX_RECEIVED_BYTES or self.requests > MAX_REQUESTS:
            raise Overrun("gave back far more than this check asks for")
        try:
            return wire.decode(message, self._resolve)
        except wire.WireError:
            raise Stopped(GARBLED) from None

    def _resolve(self, reference: Any) -> Any:
        match reference:
            case [int(number), str(type_name), []]:
                return StandIn(self, number, one_line(type_name[:100]))
            case [int(), str(), classes]:
                return remote.local_class(remote.read_classes(classes))
        raise ValueError(reference)

    def _finish(
        self, value: Any, error: Any, printed: str, warned: Any, skipped: Any, used: Any
    ) -> Any:
        self._keep_printed(printed)
        try:
            self.modules_used.update(self.program.modules.keys() & used)
            self.last_warnings = [_warning(*warning) for warning in warned[:10]]
            for raised in map(remote.read_raised, skipped[:MAX_NOTES]):
                self.note(raised.as_skipped())
            raised_now = None if error is None else remote.read_raised(error)
        except (ValueError, TypeError):
            raise Stopped(GARBLED) from None
        for warning in self.last_warnings:
            warnings.warn(warning, stacklevel=1)
        if raised_now:
            self._raise(raised_now)
        return value

    def _raise(self, raised: remote.Raised) -> NoReturn:
        failure = raised.failure({chunk.file for chunk in self.program.modules[self.program.name]})
        if "NameError" in raised.classes and self.notes and not failure.advice:
            failure.detail += f"\nA skipped statement may be why: {list(self.notes)[-1]}"
        # An unwritten stub or a call to exit must not pass for the exception that a suite expects.
        if "Exception" not in raised.classes or "NotImplementedError" in raised.classes:
            raise failure
        error = remote.local_class(raised.classes)(raised.message)
        error.failure = failure
        raise error

    def _lend(self, module: str, name: str, args: Any, kwargs: Any) -> bytes:
        self.requests += 10
        try:
            function = self.program.borrowed[module][name]
            return wire.encode([True, function(*args, **kwargs)], _refuse)
        except (KeyError, TypeError, wire.WireError, Failure, remote.LearnerError):
            return wire.encode([False, None], _refuse)

    def _lose_process(self, stop: Stopped) -> NoReturn:
        running, frames = self._running, self._last_words() if isinstance(stop, Overrun) else []
        self.close()
        avoided = self.program.avoided
        if running and running not in avoided and len(avoided) < MAX_AVOIDED:
            avoided[running] = str(stop)
            self._meter.forgive_call()
            raise Rerun from None
        failure = remote.failure_at(frames, f"Your code {stop}.")
        failure.stopped, self.lost_by = True, failure
        self._overruns += isinstance(stop, Overrun)
        if self._overruns >= MAX_OVERRUNS:
            self._dead_end = Failure("Not run: your code had overrun a limit twice.", stopped=True)
        raise failure from None

    def _last_words(self) -> list[remote.Frame]:
        try:
            match wire.decode((self._process and self._process.last_words()) or b"", _refuse):
                case ["stuck", list(frames), str(printed)]:
                    self._keep_printed(printed)
                    return remote.read_frames(frames)
        except (wire.WireError, ValueError):
            pass
        return []

    def _keep_printed(self, printed: str) -> None:
        self.last_printed = printed[:MAX_PRINTED_BYTES]
        if printed and len(self.printed) <= MAX_PRINTED_BYTES:
            self.printed += printed[: MAX_PRINTED_BYTES + 1]

    def _note_avoided(self) -> None:
        files = {c.file for name in self.modules_used for c in self.program.modules[name]}
        for (file, line, _), reason in self.program.avoided.items():
            if file in files:
                self.note(f"{file}, line {line} was skipped: it {reason}.")

    def note(self, note: str) -> None:
        if len(self.notes) < MAX_NOTES:
            self.notes[note] = None


def _warning(classes: Any, message: Any) -> Warning:
    category = remote.builtin_class(remote.read_classes(classes), Warning) or UserWarning
    return category(str.__str__(message)[:500])


def _refuse(value: object) -> NoReturn:
    raise TypeError("only plain data is lent")
