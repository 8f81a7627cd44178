"""One exercise's requests to the process that holds the code, which is started anew when lost."""

import warnings
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NoReturn

import numpy as np

from grader.remote import errors
from grader.remote.callbacks import service
from grader.remote.calls import MAX_NOTES, Transcript
from grader.remote.connection import Connection, Sandbox
from grader.remote.copies import AttributeCopies
from grader.remote.failure import Failure, Rerun
from grader.remote.objects import Objects
from grader.remote.ordinary import Ordinary
from grader.remote.precedent import Precedent
from grader.remote.standins import NO_DATA, Remote, RemoteValue, Rules, remote_of
from grader.remote.surroundings import replay
from grader.sandbox.framing import WireError
from grader.sandbox.limits import Interference, Limits, Overrun, Stopped
from grader.sandbox.loader import Place
from grader.sandbox.parent.meter import Meter
from grader.sandbox.parent.process import GARBLED, carry_on
from grader.sandbox.protocol import Frame, Printed, Raised, Reply, Request, Statement, Stuck
from grader.sandbox.source import Modules, within_reach

MAX_OVERRUNS = 2
MAX_AVOIDED = 8
MAX_NESTING = 32
"""Of calls back and forth between the suite and the code."""
LOADING_FACTOR = 4
"""Top-level statements may take this many times the exercise's own time, and use none of it."""


@dataclass(frozen=True)
class Program:
    """The code to mark."""

    name: str
    modules: Modules
    packages: tuple[str, ...] = ()
    seed: int = 0
    """For the code's own random draws."""
    provided: Collection[str] = ()
    """The names of the course's own modules among them."""
    also: Collection[str] = ()
    """Other modules that its tests may need."""
    avoided: dict[Place, str] = field(default_factory=dict)
    """Top-level statements that killed a process, and how. Shared by a submission's exercises."""
    borrowed: Mapping[str, Mapping[str, Callable[..., Any]]] = field(default_factory=dict)
    """Functions that take the place of those in the learner's other modules."""
    is_ours: bool = False
    """Whether it is the course's own: the reference, or a known mistake."""
    how: str = "alone"
    """Or "beside" other programs in its process, or with tests "inside" it."""


class Session:
    def __init__(
        self,
        program: Program,
        sandbox: Sandbox,
        limits: Limits = Limits(),  # noqa: B008 (frozen)
        interrupt: Callable[[], None] = carry_on,
        retries: bool = True,
    ) -> None:
        """With `retries`, a top-level statement that kills the process is skipped in the next."""
        self._retries = retries
        self.program, self.sandbox = program, sandbox
        self.transcript = Transcript()
        self.ordinary: Ordinary | None = None
        self.lost_by: Failure | None = None
        """What has ended this check, even if the suite goes on to catch it."""
        self.record = Precedent()
        self.loads = 0
        self.reads_files = False
        """Whether the suite may look at what the code has written."""
        self._meter, self._interrupt = Meter(limits), interrupt
        self._connection: Connection | None = None
        self._objects: Objects
        self._module: tuple[Any, dict[str, Any]] | None = None
        self._is_as_loaded = False
        self._dead_end: Failure | None = None
        self._running: Place | None = None
        self._overruns = self._nesting = 0
        self._copies = AttributeCopies()

    @property
    def is_connected(self) -> bool:
        return self._connection is not None and self._connection is self.sandbox.connection

    def begin_check(self) -> None:
        self.lost_by = None
        self.allow(0.0)
        self.transcript.begin_check()
        self._copies.clear()
        if self.sandbox.connection:
            self.sandbox.connection.begin_check()

    def allow(self, seconds: float) -> None:
        """For the rest of this check, or 0 for the usual limits alone."""
        self._meter.allow(seconds)

    def disconnect(self) -> None:
        """Its stand-ins stop working, though the process may go on to serve another session."""
        self._connection = None

    def reset_limits(self) -> None:
        """For a session that a person keeps open: the exercise's total time starts again."""
        self._meter, self._overruns = Meter(self._meter.limits), 0
        if self._connection and self.is_connected:
            self._connection.process.watch(self._meter, self._interrupt)

    def module(self, rules: Rules = Rules.STRICT) -> tuple[Any, dict[str, Any]]:
        """The loaded module, and its own functions by name."""
        if self._dead_end:
            raise replace(self._dead_end)
        if self._module is None or not self.is_connected:
            try:
                self._module = self._load(self.program.name, rules)
            except BaseException as error:
                if not (failure := errors.failure_of(error)):
                    raise
                self._dead_end = failure
                raise replace(failure) from None
        return self._module

    def loaded_function(self, name: str) -> Any:
        """One of those, if nothing has run since that could have replaced it. Else None."""
        return self._module[1].get(name) if self._module and self._is_as_loaded else None

    def connect(self) -> None:
        """Have the sources there, with nothing run yet."""
        if self._dead_end:
            raise replace(self._dead_end)
        if not self.is_connected:
            self._load("", Rules.STRICT)

    def start_afresh(self, seed: int) -> None:
        """Let go of what calls have made, and seed the code's generators."""
        module, _ = self.module()
        self._objects.forget()
        self.request("start check", module, seed)

    def request(self, operation: str, *args: Any, rules: Rules = Rules.STRICT) -> Any:
        """Send one request and give the value that comes back, or raise what the code raised."""
        connection = self._connection
        if connection is None or connection is not self.sandbox.connection:
            raise replace(
                self.lost_by or Failure("Your code lost its process in an earlier check.")
            )
        if connection.is_reading:
            raise ConnectionError("a message is being read")
        for owner, name, value in self._copies.changed(connection.channel.codec):
            self.request("__setattr__", owner, name, value)
        if connection.objects is not self._objects:  # another had its turn
            connection.objects = self._objects
            connection.process.watch(self._meter, self._interrupt)
        if not self._nesting:
            self.transcript.last_output = []
        self._is_as_loaded = operation == "load"
        if operation in ("__setattr__", "__delattr__"):
            connection.is_patched = True
        try:
            if self.ordinary and rules is not Rules.STRICT:
                reply = self.ordinary.exchange(connection, self._exchange, operation, args, rules)
            else:
                reply = self._exchange(Request(operation, args), Rules.STRICT)
        except Stopped as stop:
            self._lose_process(stop)
        except OSError as error:
            raise Interference(f"{type(error).__name__}: {error}") from error
        except Exception:  # a test's alarm, after which the reply would pass for the next one's
            self.sandbox.end_process()
            raise
        return self._finish(reply, rules)

    def stand_in(self, remote: Remote) -> Any:
        return self._objects.stand_in(remote)

    def data_in(self, value: RemoteValue) -> Any:
        remote = value._remote_
        provided = remote.kind and self._objects.provided_class(remote.kind)
        rules = Rules.STRICT if remote.rules is Rules.STRICT else Rules.DATA
        found = self.request("data", value, bool(provided), rules=rules)
        if type(found) is not tuple or not found or remote_of(found[0]):
            return NO_DATA
        if not provided:
            return found[0]
        copy: Any = object.__new__(provided)
        vars(copy).update(found[0])
        return copy

    def write_through(self, owner: object, name: str, value: object) -> None:
        """If the suite changes this copy of an attribute, the attribute is set to it."""
        if self._connection:
            self._copies.add(owner, name, value, self._connection.channel.codec)

    def garbled(self) -> NoReturn:
        """The reply is not what our own code on the other side would have sent."""
        self._lose_process(Stopped(GARBLED))

    def _load(self, name: str, rules: Rules) -> Any:
        program = self.program
        chunks = program.modules.get(program.name)
        if not chunks:
            raise Failure(f"There is no {program.name}.py.", not_started=True)
        if not any(chunk.text.strip() or chunk.problem for chunk in chunks):
            raise Failure(f"{chunks[0].file} is empty.", not_started=True)
        connection = self._connection = self.sandbox.connect()
        self._objects = Objects(self, connection.classes, program.packages, program.provided)
        self._module, self._running, self.loads = None, None, self.loads + 1
        if self.ordinary:
            self.ordinary.surroundings.start_anew()
        reached = within_reach(program.modules, program.name, *program.also)
        connection.sources.append(reached)
        sources = tuple((module, tuple(map(tuple, parts))) for module, parts in reached.items())
        borrowed = tuple((module, (*each.items(),)) for module, each in program.borrowed.items())
        load = (name, sources, program.packages, program.seed, (*program.avoided,), borrowed)
        loaded = self.request("load", *load, program.how, rules=rules)
        self._note_avoided()
        with suppress(TypeError, ValueError):
            if not name or (type(loaded) is tuple and remote_of(loaded[0])):
                return loaded and (loaded[0], dict(*loaded[1:]))
        self.garbled()

    def _exchange(self, request: Request, rules: Rules) -> Reply:
        connection = self._connection
        assert connection is not None
        try:
            message = connection.channel.pack(request, shared=request.shared)
        except (Failure, WireError) as error:  # the suite's fault, which it must not catch
            self.lost_by = errors.failure_of(error) or Failure(f"A value of the suite's {error}.")
            raise self.lost_by from None
        if request.operation == "call":
            self.transcript.count_case(message)
        self._meter.check_total()
        self._meter.start_call()
        connection.process.send(message)
        while True:
            self._objects.rules = rules
            answer = connection.receive()
            if type(answer) is Reply:
                if self._running and not self._nesting:  # nothing else cuts a statement short
                    raise Stopped("ran out of memory (MemoryError)")
                return answer
            if type(answer) is Statement:
                self._now_running(answer)
            elif type(answer) is Request:
                self._serve(connection, answer, rules)
            else:
                raise Stopped(GARBLED)

    def _now_running(self, statement: Statement) -> None:
        """Each top-level statement has a call's time, so scratch work can't use up the answer's."""
        if self._running:
            self._meter.forgive_call()
        self._meter.start_call()
        self._running = (*statement,) if statement.file else None
        most = LOADING_FACTOR * self._meter.limits.exercise_cpu_seconds
        if self._meter.forgiven_seconds > most:
            self._give_up(f"Its top-level statements take more than {most:g} s: remove some.")

    def _serve(self, connection: Connection, request: Request, rules: Rules) -> None:
        """Run a function of the suite's for the code, or give it input."""
        if self._nesting >= MAX_NESTING:
            raise Overrun(f"went back and forth with the test more than {MAX_NESTING} calls deep")
        match request.surroundings:
            case [("printed", tuple(printed))] if {*map(type, printed)} <= {Printed}:
                self._keep_printed(printed, rules)
        action = service(request, self._objects, rules)
        if self.program.is_ours and request.operation == "call":
            sizes = (
                len(each) for each in request.args[1] if type(each) is np.ndarray and each.ndim == 1
            )
            self.record.evaluations += max(sizes, default=1)
        self._nesting += 1
        try:
            reply = Reply(action())
        except Exception as error:
            connection.messages += 10  # a loop that asks until it gets an answer ends sooner
            reply = Reply(error, Raised((type(error).__name__,), ""))
        except BaseException:
            self.sandbox.end_process()  # it is still waiting for the answer
            raise
        finally:
            self._nesting -= 1
        try:
            message = connection.channel.pack(reply, shared=rules is not Rules.STRICT)
        except (Failure, WireError) as error:
            raise Stopped(
                f"got a result from the test's function that can't cross ({error})"
            ) from None
        if self.is_connected:
            connection.process.send(message)
        else:
            raise Stopped("lost its process in a call from the test's function")

    def _finish(self, reply: Reply, rules: Rules) -> Any:
        transcript = self.transcript
        if not any(reply[1:-1]):  # most replies are just a value
            transcript.last_warnings = []
            return reply.value
        self._keep_printed(reply.printed, rules)
        transcript.modules_used.update(self.program.modules.keys() & reply.loaded)
        for skipped in () if transcript.is_sealed else reply.skipped[:MAX_NOTES]:
            transcript.note(errors.skipped_note(errors.cleaned(skipped)))
        transcript.last_warnings = [*map(errors.rebuilt_warning, reply.warnings[:10])]
        for warning in transcript.last_warnings:
            warnings.warn(warning, stacklevel=1)
        if reply.raised:
            self._raise(reply.value, errors.cleaned(reply.raised), rules)
        return reply.value

    def _raise(self, error: Any, raised: Raised, rules: Rules) -> NoReturn:
        failure, kind = errors.failure_from(raised), type(error)
        if rules is Rules.STRICT:
            # An unwritten stub must not pass for the exception that a suite expects.
            can_be_caught = issubclass(kind, Exception) and not issubclass(
                kind, NotImplementedError
            )
        else:
            can_be_caught = issubclass(kind, Exception | SystemExit)
        if not can_be_caught:
            raise failure
        errors.attach(error, failure)
        self.transcript.last_error = error
        raise error

    def _keep_printed(self, printed: tuple[Printed, ...], rules: Rules) -> None:
        if printed and not self.transcript.is_sealed:
            self.transcript.keep_printed(printed)
            if rules is not Rules.STRICT:
                replay(printed)

    def _lose_process(self, stop: Stopped) -> NoReturn:
        running, frames = self._running, self._last_words() if isinstance(stop, Overrun) else ()
        self.sandbox.end_process()
        self._running, avoided = None, self.program.avoided
        if running and running not in avoided and self._retries:
            if len(avoided) >= MAX_AVOIDED:
                self._give_up(f"More than {MAX_AVOIDED} of its top-level statements hang or crash.")
            avoided[running] = str(stop)
            self._meter.forgive_call()
            raise Rerun from None
        self.lost_by = Failure(f"Your code {stop}.", frames=frames, stopped=True)
        self._overruns += isinstance(stop, Overrun) and not self._meter.is_past_allowance
        if self._overruns >= MAX_OVERRUNS:
            self._dead_end = Failure("Not run: your code had overrun a limit twice.", stopped=True)
        raise self.lost_by from None

    def _give_up(self, reason: str) -> NoReturn:
        self.sandbox.end_process()
        detail = f"The answer to {self.program.name} could not be reached. {reason}"
        self._dead_end = self.lost_by = Failure(detail, stopped=True, unmarkable=True)
        raise replace(self._dead_end) from None

    def _last_words(self) -> tuple[Frame, ...]:
        with suppress(Stopped):
            connection = self.sandbox.connection
            words = connection and connection.read(connection.process.last_words() or b"")
            if type(words) is Stuck:
                self._keep_printed(words.printed, Rules.STRICT)
                return errors.cleaned_frames(words.frames)
        return ()

    def _note_avoided(self) -> None:
        modules = self.program.modules
        files = {chunk.file for name in self.transcript.modules_used for chunk in modules[name]}
        for (file, line, _), reason in self.program.avoided.items():
            if file in files:
                self.transcript.note(f"{file}, line {line} was skipped: it {reason}.")
