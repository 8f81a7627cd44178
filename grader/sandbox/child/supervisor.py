"""The fork server's care of its children: it confines, checks, signals and ends them."""

import os
import resource
import select
import signal
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import NoReturn

from grader.sandbox import linux, usage
from grader.sandbox.child import resources, shims
from grader.sandbox.confine.method import Method
from grader.sandbox.limits import TICK_SECONDS, Overrun
from grader.sandbox.settings import Settings

_ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGKILL)


@dataclass
class Learner:
    folder: str
    exit_code: int | None = None
    cpu_seconds: float = 0.0
    overrun: str | None = None
    last_checked: tuple[float, int] | None = None
    """Its CPU time then, and the second on the clock."""
    requests: int | None = None
    """A pipe on which it asks for signals to be sent to its programs."""


class Supervisor:
    def __init__(self, settings: Settings) -> None:
        self.method = Method(b"")
        self.alive: dict[int, Learner] = {}
        """By pid, until `end` is called."""
        self.memory_at_start = resources.address_space()
        self._settings = settings
        self._due = 0.0
        self._asking: tuple[int, ...] = ()
        """The next child's end of its pipe for requests, if it has one."""
        self._limits = resources.resource_limits(settings.limits)
        self.start_afresh()

    def start_afresh(self) -> None:
        """In a new server. Any children that it knows of are another's."""
        for pid in self.alive:
            self.method.release(pid)
        self.alive.clear()
        with suppress(OSError):  # gVisor lacks it
            linux.adopt_orphans()

    def send_signal(self, pid: int, number: int) -> None:
        if self.alive[pid].exit_code is None:
            os.kill(pid, number)

    def end_all(self) -> None:
        for pid in list(self.alive):
            self.end(pid)

    def wait_for(self, connection: socket.socket) -> bool:
        """Whether it became readable within a tick. Meanwhile, see to the children."""
        if (now := time.monotonic()) >= self._due:
            self._check()
            self._due = now + max(TICK_SECONDS, 10 * (time.monotonic() - now))
        wakers = self.method.wakers()
        asking = {each.requests: pid for pid, each in self.alive.items() if each.requests}
        ready = select.select([connection.fileno(), *wakers, *asking], [], [], TICK_SECONDS)[0]
        for descriptor in ready:
            if descriptor in asking:
                self._pass_on_signal(asking[descriptor], descriptor)
            elif descriptor in wakers:
                os.read(descriptor, 2**12)
        if ready != [connection.fileno()]:
            self._reap(-1, os.WNOHANG)
        return connection.fileno() in ready

    def _pass_on_signal(self, leader: int, pipe: int) -> None:
        request = os.read(pipe, shims.SIGNAL_REQUEST.size)
        if len(request) < shims.SIGNAL_REQUEST.size:
            os.close(pipe)
            self.alive[leader].requests = None
            return
        pid, number = shims.SIGNAL_REQUEST.unpack(request)
        # Never the process itself, by any thread's id: its death would seem to come from outside.
        if pid != leader and pid in usage.process_group(leader) and number in _ENDING_SIGNALS:
            with suppress(OSError):
                os.kill(pid, number)

    def _reap(self, which: int, options: int) -> None:
        """Take news of children until there is none, or for a tick if it is not to block."""
        deadline = time.monotonic() + TICK_SECONDS
        with suppress(ChildProcessError):
            while not options or time.monotonic() < deadline:
                pid, status, used = os.wait4(which, options | linux.WAIT_ALL)
                if not pid:
                    return
                self.method.attend(pid, status)
                if os.WIFSTOPPED(status):
                    continue
                if learner := self.alive.get(pid):
                    learner.exit_code = os.waitstatus_to_exitcode(status)
                    learner.cpu_seconds = used.ru_utime + used.ru_stime
                    _kill_group(pid)

    def _check(self) -> None:
        """The trusted side checks only while it waits for an answer. A thread can run on."""
        limits, programs = self._settings.limits, bool(self._settings.programs)
        second = int(time.monotonic())
        for pid, learner in self.alive.items():
            if learner.exit_code is None and (now := usage.usage_of(pid, programs)):
                before, learner.last_checked = learner.last_checked, (now.cpu_seconds, second)
                if learner.last_checked == before:  # an idle process costs one check a second
                    continue
                try:
                    usage.check_process(now, limits, self.memory_at_start)
                    group = usage.process_group(pid) if programs else [pid]
                    held = sum(usage.deleted_bytes(each, learner.folder, limits) for each in group)
                    usage.check_folder(learner.folder, limits, held)
                except Overrun as overrun:
                    learner.overrun = str(overrun)
                    _kill_group(pid)

    def start(self, become: Callable[[int], NoReturn], folder: str, descriptor: int) -> int:
        """`become` runs in the child, and must call `confine`."""
        if not self.alive:
            self._due = time.monotonic() + TICK_SECONDS
        self.method.before_fork()
        pipe = os.pipe() if self._settings.programs else ()
        self._asking = pipe[1:]
        pid = fork(become, descriptor)
        self.alive[pid] = Learner(folder, requests=pipe[0] if pipe else None)
        for end in self._asking:
            os.close(end)
        with suppress(OSError):  # the child does the same, and may be dead by now
            os.setpgid(pid, pid)
        with suppress(ProcessLookupError):
            self.method.adopt(pid, folder)
        return pid

    def end(self, pid: int) -> Learner:
        if self.alive[pid].exit_code is None:
            _kill_group(pid)
        self._reap(-pid, 0)
        self.method.release(pid)
        if requests := self.alive[pid].requests:
            os.close(requests)
        return self.alive.pop(pid)

    def confine(self, folder: str, descriptor: int) -> None:
        """In the child. Of the server's descriptors, it keeps only `descriptor`."""
        os.setpgid(0, 0)
        self.method.restrict_files(folder)
        os.dup2(1, 2)
        first = 3
        for kept in sorted([descriptor, *self._asking, *self.method.kept_descriptors]):
            os.closerange(first, kept)
            first = kept + 1
        os.closerange(first, resources.MAX_DESCRIPTOR)
        os.set_inheritable(descriptor, False)
        for pipe in self._asking:
            shims.signal_through_server(pipe)
        for kind, limit in self._limits.items():
            resource.setrlimit(kind, (limit, limit))
        self.method.restrict_calls()


def fork(become: Callable[[int], NoReturn], descriptor: int) -> int:
    """`become` runs in the child, with `descriptor`, which is closed here."""
    parent = os.getpid()
    if (pid := os.fork()) == 0:
        try:
            linux.die_with_parent(parent)
            become(descriptor)
        finally:
            os._exit(1)
    os.close(descriptor)
    return pid


def _kill_group(leader: int) -> None:
    with suppress(ProcessLookupError):
        os.killpg(leader, signal.SIGKILL)
