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
import signal
import socket
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NoReturn

from grader.sandbox import linux, scratch
from grader.sandbox.child import libraries, refusals, resources, shims
from grader.sandbox.child.serving import Service
from grader.sandbox.child.supervisor import Supervisor, fork
from grader.sandbox.confine import choice
from grader.sandbox.confine.access import Access, find_access
from grader.sandbox.confine.method import Method
from grader.sandbox.limits import (
    CannotConfine,
    Interference,
    MissingPackage,
)
from grader.sandbox.settings import Confinement, Settings

_TRIAL_SECONDS = 60


def main() -> None:
    resources.reset_inherited_state()
    control = socket.socket(fileno=os.dup(0))
    os.dup2(1, 0)  # /dev/null
    root = os.environ["HOME"]
    try:
        server = _Server(pickle.loads(Path(root, "settings").read_bytes()), root)
    except (CannotConfine, MissingPackage, Interference) as error:
        _reply(control, {"error": type(error).__name__, "reason": str(error)})
        return
    _reply(control, [server.learners.method.name, server.learners.memory_at_start])
    server.run(control)


def _reply(control: socket.socket, value: object) -> None:
    with suppress(ConnectionError):
        control.send(json.dumps(value).encode())


class _Server:
    def __init__(self, settings: Settings, root: str) -> None:
        self._settings, self._root = settings, root
        self._branches: set[int] = set()
        self._service = Service(settings)
        importable = libraries.importable(settings)
        access = find_access(settings, importable, root)
        self.learners = Supervisor(settings)
        self._choose_method(access)
        libraries.restrict_imports(importable)
        if self.learners.method.name:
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
            self.learners.method = Method(b"")

    def _try_method(self, make: choice.Maker, access: Access) -> str | None:
        """What is wrong with it, if anything."""
        folder = Path(self._root, "trial")
        folder.mkdir(exist_ok=True)
        ours, theirs = socket.socketpair()
        try:
            self.learners.method = make(access, self._settings)
            linux.drop_capabilities()
            trial = partial(self._become_trial, access, str(folder))
            self.learners.start(trial, str(folder), theirs.detach())
            deadline = time.monotonic() + _TRIAL_SECONDS
            while not self.learners.wait_for(ours):
                if time.monotonic() > deadline:
                    return "a trial process hung"
            problem = ours.recv(2**12).decode()
            return None if problem == "none" else problem or "a trial process died"
        except Exception as error:
            return getattr(error, "strerror", None) or str(error)
        finally:
            ours.close()
            theirs.close()
            self.learners.end_all()
            scratch.remove(str(folder))

    def _become_trial(self, access: Access, folder: str, descriptor: int) -> NoReturn:
        try:
            self._service.enter(folder)
            self.learners.confine(folder, descriptor)
            Path("written").write_bytes(b"")
            for sample in access.samples:  # without capabilities, root can be shut out of a home
                Path(sample).open("rb").close()
            with suppress(PermissionError):
                Path(self._root, "settings").open("rb").close()
                if self.learners.method.name:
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
            self.learners.end_all()
            for pid in self._branches:
                with suppress(ChildProcessError):  # it was reaped with the learners
                    if not os.waitpid(pid, os.WNOHANG)[0]:
                        os.kill(pid, signal.SIGKILL)
                        os.waitpid(pid, 0)
            if abandoned:
                with suppress(OSError):
                    scratch.remove(self._root)
            os._exit(0)

    def _obey(self, control: socket.socket) -> bool:
        """Until a `quit`, or the other side hangs up, which gives True."""
        while True:
            if self.learners.alive and not self.learners.wait_for(control):
                continue
            command, descriptors, _, _ = socket.recv_fds(control, 2**14, 1)
            match json.loads(command or "null"):
                case ["learner", folder]:
                    become = partial(self._become_learner, folder)
                    _reply(control, [self.learners.start(become, folder, *descriptors)])
                case ["branch", root, worker]:
                    become = partial(self._become_branch, control, root, worker)
                    self._branches.add(fork(become, *descriptors))
                case ["signal", pid, number]:
                    self.learners.send_signal(pid, number)
                case ["end", pid]:
                    ended = self.learners.end(pid)
                    _reply(control, [ended.exit_code, ended.cpu_seconds, ended.overrun])
                case other:
                    return other is None

    def _become_branch(
        self, trunk: socket.socket, root: str, worker: int, descriptor: int
    ) -> NoReturn:
        trunk.close()
        self.learners.start_afresh()
        self._root, self._branches = root, set()
        with suppress(OSError):  # some containers forbid it
            os.sched_setaffinity(0, os.sched_getaffinity(worker))
        self.run(socket.socket(fileno=descriptor))

    def _become_learner(self, folder: str, descriptor: int) -> NoReturn:
        self._service.enter(folder)
        self.learners.confine(folder, descriptor)
        self._service.run(socket.socket(socket.AF_UNIX, socket.SOCK_STREAM, 0, descriptor))
