"""The fork server: a clean, warm process from which each learner process is forked.

It never holds a suite, a solution or a submission: those go straight to the child's socket.
Its standard input is a socket, and it ends when that is closed. After the settings, it takes
  learner      with a socket: fork a learner's process, to answer on that
  branch PID   with a socket: fork another server, to take commands there on this process's cores
  end PID      kill a child, and reply with its exit code and CPU seconds
"""

import gc
import json
import math
import os
import resource
import signal
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from grader.sandbox import linux
from grader.sandbox.child.serving import Service, warm_up
from grader.sandbox.limits import CannotConfine, Limits, MissingPackage

_MAX_OPEN_FILES = 64


def main() -> None:
    control = socket.socket(fileno=os.dup(0))
    os.dup2(1, 0)  # /dev/null
    try:
        server = _Server(json.loads(control.recv(2**17)))
    except (CannotConfine, MissingPackage) as error:
        control.send(json.dumps([type(error).__name__, str(error)]).encode())
        return
    control.send(b"[]")
    server.run(control)


@contextmanager
def _or_cannot_confine() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise CannotConfine(getattr(error, "reason", None) or str(error)) from error


class _Server:
    def __init__(self, settings: dict[str, Any]) -> None:
        self._children: set[int] = set()
        self._filter = b""
        if settings["confine"]:
            with _or_cannot_confine():
                from grader.sandbox.confine.landlock import restrict_files
                from grader.sandbox.confine.seccomp import compiled_filter

                self._filter = compiled_filter()
        warm_up(settings["packages"])
        self._limits = _resource_limits(Limits(**settings["limits"]))
        if settings["confine"]:
            # Files and capabilities are given up once. Children inherit that, and add seccomp.
            with _or_cannot_confine():
                restrict_files(settings["secrets"], settings["landlock_rights"])
                linux.drop_capabilities()
                self._try_confinement()
        self._service = Service()
        gc.freeze()  # else each child's first collection would copy every page

    def _try_confinement(self) -> None:
        for module in (os, np):  # root without capabilities can be shut out of a home folder
            Path(str(module.__file__)).open("rb").close()
        if (pid := os.fork()) == 0:
            try:
                linux.load_filter(self._filter)
                os._exit(0)
            finally:
                os._exit(1)
        if os.waitpid(pid, 0)[1]:
            raise CannotConfine("the kernel refuses seccomp filters")

    def run(self, control: socket.socket) -> NoReturn:
        try:
            while True:
                command, descriptors, _, _ = socket.recv_fds(control, 64, 1)
                match command.split():
                    case [b"learner"]:
                        self._fork(self._become_learner, *descriptors)
                    case [b"branch", pid]:
                        self._fork(partial(self._become_branch, control, int(pid)), *descriptors)
                    case [b"end", pid]:
                        control.send(b"[%d,%f]" % self._end(int(pid)))
                    case _:
                        break
        finally:
            for child in list(self._children):
                self._end(child)
            os._exit(0)

    def _end(self, pid: int) -> tuple[int, float]:
        os.kill(pid, signal.SIGKILL)
        _, status, usage = os.wait4(pid, 0)
        self._children.remove(pid)
        return os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime

    def _fork(self, become: Callable[[int], NoReturn], descriptor: int) -> None:
        parent = os.getpid()
        if (pid := os.fork()) == 0:
            try:
                linux.die_with_parent(parent)
                become(descriptor)
            finally:
                os._exit(1)
        self._children.add(pid)
        os.close(descriptor)

    def _become_branch(self, trunk: socket.socket, worker: int, descriptor: int) -> NoReturn:
        trunk.close()
        self._children.clear()
        with suppress(OSError):  # some containers forbid it
            os.sched_setaffinity(0, os.sched_getaffinity(worker))
        self.run(socket.socket(fileno=descriptor))

    def _become_learner(self, descriptor: int) -> NoReturn:
        os.dup2(1, 2)
        os.closerange(3, descriptor)
        os.closerange(descriptor + 1, 2**16)
        connection = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM, 0, descriptor)
        for kind, limit in self._limits.items():
            resource.setrlimit(kind, limit)
        if self._filter:
            linux.load_filter(self._filter)
        self._service.run(connection)


def _resource_limits(limits: Limits) -> dict[int, tuple[int, int]]:
    in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    wanted = {
        resource.RLIMIT_AS: in_use + limits.memory_mib * 2**20,
        # The trusted side stops a process long before this.
        resource.RLIMIT_CPU: math.ceil(limits.exercise_cpu_seconds + limits.call_cpu_seconds),
        resource.RLIMIT_NOFILE: _MAX_OPEN_FILES,
        resource.RLIMIT_CORE: 1,  # unlike 0, this also stops a dump to a crash reporter
    }
    for kind, limit in wanted.items():
        if (hard := resource.getrlimit(kind)[1]) != resource.RLIM_INFINITY:
            wanted[kind] = min(limit, hard)
    return {kind: (limit, limit) for kind, limit in wanted.items()}
