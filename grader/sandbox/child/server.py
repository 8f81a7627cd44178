"""The fork server: a clean, warm process from which each learner process is forked.

It never holds a suite, a solution or a submission: those go straight to the child's socket.
Its standard input is a socket, which brings these commands as JSON lists:
  learner FOLDER    with a socket: fork a learner's process to answer on that; reply with its pid
  branch ROOT PID   with a socket: fork another server, to take commands there on PID's cores
  signal PID NUMBER
  end PID           kill a child and its programs; reply with an `Ending`
  quit
If the socket is closed without a `quit`, the grader was killed, and its folders are removed.
"""

import gc
import json
import os
import pickle
import resource
import select
import signal
import socket
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NoReturn

from grader.sandbox import linux, scratch, usage
from grader.sandbox.child import libraries, refusals, shims
from grader.sandbox.child.serving import Service
from grader.sandbox.confine import choice
from grader.sandbox.confine.access import Access, find_access
from grader.sandbox.confine.method import Method
from grader.sandbox.limits import (
    MAX_OPEN_FILES,
    TICK_SECONDS,
    CannotConfine,
    Interference,
    Limits,
    MissingPackage,
    Overrun,
)
from grader.sandbox.settings import Confinement, Settings

_STACK_BYTES = 8 * 2**20
_MAX_DESCRIPTOR = 1024
_TRIAL_SECONDS = 60
_ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGKILL)


def main() -> None:
    _reset_inherited_state()
    control = socket.socket(fileno=os.dup(0))
    os.dup2(1, 0)  # /dev/null
    root = os.environ["HOME"]
    try:
        server = _Server(pickle.loads(Path(root, "settings").read_bytes()), root)
    except (CannotConfine, MissingPackage, Interference) as error:
        _reply(control, {"error": type(error).__name__, "reason": str(error)})
        return
    _reply(control, [server.method.name, server.memory_at_start])
    server.run(control)


def _reset_inherited_state() -> None:
    """No mark may depend on the umask, limits or signal settings of whoever ran the grader."""
    os.umask(0o022)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    for number in signal.valid_signals() - {signal.SIGPIPE, signal.SIGXFSZ}:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for name in ("AS", "CPU", "DATA", "FSIZE", "NPROC"):
        kind = getattr(resource, f"RLIMIT_{name}")
        with suppress(ValueError, OSError):
            resource.setrlimit(kind, (resource.getrlimit(kind)[1],) * 2)
            resource.setrlimit(kind, (resource.RLIM_INFINITY,) * 2)
    with suppress(ValueError, OSError):
        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, _MAX_DESCRIPTOR), most))
        resource.setrlimit(resource.RLIMIT_NOFILE, (_MAX_DESCRIPTOR, _MAX_DESCRIPTOR))
    stack, most = resource.getrlimit(resource.RLIMIT_STACK)
    if stack != _STACK_BYTES:
        with suppress(ValueError, OSError):
            most = most if most == resource.RLIM_INFINITY else max(most, _STACK_BYTES)
            resource.setrlimit(resource.RLIMIT_STACK, (_STACK_BYTES, most))
            os.execv(sys.executable, sys.orig_argv)  # libc reads it at the start, for threads


def _reply(control: socket.socket, value: object) -> None:
    with suppress(ConnectionError):
        control.send(json.dumps(value).encode())


@dataclass
class _Learner:
    folder: str
    exit_code: int | None = None
    cpu_seconds: float = 0.0
    overrun: str | None = None
    last_checked: tuple[float, int] | None = None
    """Its CPU time then, and the second on the clock."""
    requests: int | None = None
    """A pipe on which it asks for signals to be sent to its programs."""


class _Server:
    method: Method

    def __init__(self, settings: Settings, root: str) -> None:
        self._settings, self._root = settings, root
        self._learners: dict[int, _Learner] = {}
        self._branches: set[int] = set()
        self._service = Service(settings)
        importable = libraries.importable(settings)
        access = find_access(settings, importable, root)
        self.memory_at_start = _address_space()
        self._limits = _resource_limits(settings.limits)
        with suppress(OSError):  # gVisor lacks it
            linux.adopt_orphans()
        self._choose_method(access)
        libraries.restrict_imports(importable)
        if self.method.name:
            shims.install(bool(access.programs))
            refusals.ACCESS = access
        gc.freeze()  # else each child's first collection would copy every page

    def _choose_method(self, access: Access) -> None:
        """The first way to confine that is seen to work here."""
        reasons = []
        for label, make in choice.WHOLE.items():
            if not (reason := self._try_method(make, access)):
                return
            reasons.append(f"{label}, {reason}")
        if self._settings.confinement is Confinement.REQUIRED:
            raise CannotConfine("; ".join(reasons))
        if all(self._try_method(make, access) for make in choice.PARTIAL):
            self.method = Method(b"")

    def _try_method(self, make: choice.Maker, access: Access) -> str | None:
        """What is wrong with it, if anything."""
        folder = Path(self._root, "trial")
        folder.mkdir(exist_ok=True)
        ours, theirs = socket.socketpair()
        try:
            self.method = make(access, self._settings)
            linux.drop_capabilities()
            trial = partial(self._become_trial, access, str(folder))
            self._start_learner(trial, str(folder), theirs.detach())
            deadline = time.monotonic() + _TRIAL_SECONDS
            while not self._wait_for(ours):
                if time.monotonic() > deadline:
                    return "a trial process hung"
            problem = ours.recv(2**12).decode()
            return None if problem == "none" else problem or "a trial process died"
        except Exception as error:
            return getattr(error, "strerror", None) or str(error)
        finally:
            ours.close()
            theirs.close()
            for pid in list(self._learners):
                self._end(pid)
            scratch.remove(str(folder))

    def _become_trial(self, access: Access, folder: str, descriptor: int) -> NoReturn:
        try:
            self._confine(folder, descriptor)
            Path("written").write_bytes(b"")
            for sample in access.samples:  # without capabilities, root can be shut out of a home
                Path(sample).open("rb").close()
            with suppress(PermissionError):
                Path(self._root, "settings").open("rb").close()
                if self.method.name:
                    raise CannotConfine("files are not kept hidden")
            os.write(descriptor, b"none")
        except Exception as error:
            os.write(descriptor, str(error).encode())
        os._exit(0)

    def run(self, control: socket.socket) -> NoReturn:
        abandoned = False
        try:
            abandoned = self._obey(control)
        except ConnectionError:
            abandoned = True
        except BaseException:
            sys.excepthook(*sys.exc_info())
        finally:
            for pid in list(self._learners):
                self._end(pid)
            for pid in self._branches:
                with suppress(OSError):
                    os.kill(pid, signal.SIGKILL)
                    os.waitpid(pid, 0)
            if abandoned:
                with suppress(OSError):
                    scratch.remove(self._root)
            os._exit(0)

    def _obey(self, control: socket.socket) -> bool:
        """Until a `quit`, or the other side hangs up, which gives True."""
        due = 0.0
        while True:
            if not self._learners:
                due = time.monotonic() + TICK_SECONDS
            elif (now := time.monotonic()) >= due:
                self._check_learners()
                due = now + max(TICK_SECONDS, 10 * (time.monotonic() - now))
            if self._learners and not self._wait_for(control):
                continue
            command, descriptors, _, _ = socket.recv_fds(control, 2**14, 1)
            match json.loads(command or "null"):
                case ["learner", folder]:
                    become = partial(self._become_learner, folder)
                    _reply(control, [self._start_learner(become, folder, *descriptors)])
                    due = time.monotonic() + TICK_SECONDS if len(self._learners) == 1 else due
                case ["branch", root, worker]:
                    become = partial(self._become_branch, control, root, worker)
                    self._branches.add(self._fork(become, *descriptors))
                case ["signal", pid, number]:
                    if self._learners[pid].exit_code is None:
                        os.kill(pid, number)
                case ["end", pid]:
                    ended = self._end(pid)
                    _reply(control, [ended.exit_code, ended.cpu_seconds, ended.overrun])
                case other:
                    return other is None

    def _wait_for(self, connection: socket.socket) -> bool:
        """Whether it became readable within a tick. Meanwhile, see to the children."""
        wakers = self.method.wakers()
        asking = {each.requests: pid for pid, each in self._learners.items() if each.requests}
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
            self._learners[leader].requests = None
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
                if learner := self._learners.get(pid):
                    learner.exit_code = os.waitstatus_to_exitcode(status)
                    learner.cpu_seconds = used.ru_utime + used.ru_stime
                    _kill_group(pid)
                else:
                    self._branches.discard(pid)

    def _check_learners(self) -> None:
        """The trusted side checks only while it waits for an answer. A thread can run on."""
        limits, programs = self._settings.limits, bool(self._settings.programs)
        second = int(time.monotonic())
        for pid, learner in self._learners.items():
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

    def _start_learner(
        self, become: Callable[[int], NoReturn], folder: str, descriptor: int
    ) -> int:
        self.method.before_fork()
        pipe = os.pipe() if self._settings.programs else ()
        self._asking = pipe[1:]
        pid = self._fork(become, descriptor)
        self._learners[pid] = _Learner(folder, requests=pipe[0] if pipe else None)
        for end in self._asking:
            os.close(end)
        with suppress(OSError):  # the child does the same, and may be dead by now
            os.setpgid(pid, pid)
        with suppress(ProcessLookupError):
            self.method.adopt(pid, folder)
        return pid

    def _end(self, pid: int) -> _Learner:
        if self._learners[pid].exit_code is None:
            _kill_group(pid)
        self._reap(-pid, 0)
        self.method.release(pid)
        if requests := self._learners[pid].requests:
            os.close(requests)
        return self._learners.pop(pid)

    def _fork(self, become: Callable[[int], NoReturn], descriptor: int) -> int:
        parent = os.getpid()
        if (pid := os.fork()) == 0:
            try:
                linux.die_with_parent(parent)
                become(descriptor)
            finally:
                os._exit(1)
        os.close(descriptor)
        return pid

    def _become_branch(
        self, trunk: socket.socket, root: str, worker: int, descriptor: int
    ) -> NoReturn:
        trunk.close()
        for pid in self._learners:
            self.method.release(pid)
        self._root, self._learners, self._branches = root, {}, set()
        with suppress(OSError):  # some containers forbid it
            os.sched_setaffinity(0, os.sched_getaffinity(worker))
        with suppress(OSError):
            linux.adopt_orphans()
        self.run(socket.socket(fileno=descriptor))

    def _become_learner(self, folder: str, descriptor: int) -> NoReturn:
        self._confine(folder, descriptor)
        self._service.run(socket.socket(socket.AF_UNIX, socket.SOCK_STREAM, 0, descriptor))

    def _confine(self, folder: str, descriptor: int) -> None:
        os.setpgid(0, 0)
        self._service.enter(folder)
        self.method.restrict_files(folder)
        os.dup2(1, 2)
        first = 3
        for kept in sorted([descriptor, *self._asking, *self.method.kept_descriptors]):
            os.closerange(first, kept)
            first = kept + 1
        os.closerange(first, _MAX_DESCRIPTOR)
        os.set_inheritable(descriptor, False)
        for pipe in self._asking:
            shims.signal_through_server(pipe)
        for kind, limit in self._limits.items():
            resource.setrlimit(kind, (limit, limit))
        self.method.restrict_calls()


def _kill_group(leader: int) -> None:
    with suppress(ProcessLookupError):
        os.killpg(leader, signal.SIGKILL)


def _address_space() -> int:
    return int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()


def _resource_limits(limits: Limits) -> dict[int, int]:
    wanted = {
        "-v": (resource.RLIMIT_AS, _address_space() + limits.memory_mib * 2**20),
        "-f": (resource.RLIMIT_FSIZE, limits.folder_mib * 2**20),
        "-n": (resource.RLIMIT_NOFILE, MAX_OPEN_FILES),
    }
    inherited = {"-d": (resource.RLIMIT_DATA, wanted["-v"][1])}
    inherited["-s"] = resource.RLIMIT_STACK, _STACK_BYTES
    for option, (kind, limit) in (wanted | inherited).items():
        if 0 <= resource.getrlimit(kind)[1] < limit:
            raise Interference(f"`ulimit {option}` is too low to give code its limits: raise it")
    # Unlike 0, a limit of 1 also stops a dump to a crash reporter.
    core = 1 if resource.getrlimit(resource.RLIMIT_CORE)[1] else 0
    return dict(wanted.values()) | {resource.RLIMIT_CORE: core}
