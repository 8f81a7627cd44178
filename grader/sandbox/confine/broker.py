"""Confinement without Landlock: the process can't open or change any file by itself.

seccomp stops it at each call that would, and the fork server, which traces it, makes the call
in its place. To hand over an open file, the server sends it on a socket, and turns the stopped
call into a `recvmsg`. If the server is gone, the kernel kills the process.
"""

import errno
import os
import signal
import socket
from collections import deque
from contextlib import suppress
from ctypes import c_int
from dataclasses import dataclass, field

from grader.sandbox.confine import file_calls, ptrace, seccomp
from grader.sandbox.confine.access import Access
from grader.sandbox.confine.method import Method
from grader.sandbox.limits import MAX_OPEN_FILES

_CHANNEL = MAX_OPEN_FILES - 1
"""The descriptor on which a process, and each program that it starts, receives files."""
_BELOW_STACK = 512
"""Where we put the arguments of `recvmsg`: past what a function may use below its stack."""
# There, a msghdr is followed by its iovec, room for a byte, and a control message.
_VECTOR_AT, _BYTE_AT, _CONTROL_AT, _CONTROL_BYTES, _DESCRIPTOR_AT = 56, 72, 80, 24, 96


@dataclass
class _Client:
    """A learner's process and its programs. They share a channel, so they take turns."""

    folder: str
    ours: socket.socket
    theirs: socket.socket
    receiving: ptrace.Call | None = None
    waiting: deque[int] = field(default_factory=deque)


class Broker(Method):
    name: str | None = "seccomp"
    kept_descriptors = (_CHANNEL,)

    def __init__(self, access: Access) -> None:
        traced = [*file_calls.NAMES, *(["execve"] if access.programs else [])]
        super().__init__(seccomp.brokered_filter(bool(access.programs), traced, _CHANNEL))
        self._names = {seccomp.number_of(name): name for name in traced}
        self._recvmsg = seccomp.number_of("recvmsg")
        self._access = access
        self._clients: dict[int, _Client] = {}
        self._server = self._waker = -1
        os.dup2(0, _CHANNEL)  # so that no other descriptor of a child gets this number

    def before_fork(self) -> None:
        if self._server != os.getpid():  # each branch needs a pipe of its own
            self._server = os.getpid()
            self._waker, alarm = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
            signal.set_wakeup_fd(alarm, warn_on_full_buffer=False)
            signal.signal(signal.SIGCHLD, lambda *_: None)
        self._next_channel = socket.socketpair()

    def adopt(self, pid: int, folder: str) -> None:
        client = self._clients[pid] = _Client(folder, *self._next_channel)
        ptrace.seize(pid)
        client.ours.send(b"!")

    def restrict_files(self, folder: str) -> None:
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        os.dup2(self._next_channel[1].fileno(), _CHANNEL)
        os.read(_CHANNEL, 1)  # until it is traced

    def wakers(self) -> list[int]:
        return [self._waker]

    def release(self, pid: int) -> None:
        if client := self._clients.pop(pid, None):
            client.ours.close()
            client.theirs.close()

    def attend(self, thread: int, status: int) -> None:
        client = next((c for c in self._clients.values() if _is_receiving(c, thread)), None)
        with suppress(ProcessLookupError):  # it was killed meanwhile
            if client and os.WIFSTOPPED(status) and os.WSTOPSIG(status) == ptrace.SYSCALL_STOP:
                if not self._finish_receiving(client):
                    return
            elif os.WIFSTOPPED(status):
                self._handle_stop(thread, status >> 16, os.WSTOPSIG(status))
        if client:
            self._next_turn(client)

    def _handle_stop(self, thread: int, event: int, number: int) -> None:
        if event == ptrace.SECCOMP_EVENT:
            client = self._clients[os.getpgid(thread)]
            if client.receiving:
                client.waiting.append(thread)
            else:
                self._serve(client, thread)
        elif event == ptrace.EXEC_EVENT and not self._runs_a_program(thread):
            os.kill(thread, signal.SIGKILL)
        elif event == ptrace.STOP_EVENT and number != signal.SIGTRAP:
            ptrace.leave_stopped(thread)
        else:
            ptrace.resume(thread, 0 if event or number == ptrace.SYSCALL_STOP else number)

    def _runs_a_program(self, pid: int) -> bool:
        with suppress(OSError):
            return os.readlink(f"/proc/{pid}/exe") in self._access.programs  # noqa: PTH115
        return False

    def _serve(self, client: _Client, thread: int) -> None:
        call = ptrace.Call(thread)
        files = file_calls.FileCall(call, self._access, client.folder)
        name = self._names[c_int(call.number).value]
        try:
            if name == "execve":
                files.check_program(*call.arguments)
            elif opened := getattr(files, name)(*call.arguments):
                return self._hand_over(client, call, *opened)
            else:
                call.skip(0)
        except OSError as error:
            call.skip(-(error.errno or errno.EFAULT))
        ptrace.resume(thread)

    def _hand_over(self, client: _Client, call: ptrace.Call, descriptor: int, flags: int) -> None:
        at = _scratch(call)
        header = (0, 0, at + _VECTOR_AT, 1, at + _CONTROL_AT, _CONTROL_BYTES, 0)
        try:
            call.write_words(at, (*header, at + _BYTE_AT, 1))
            call.write_words(at + _DESCRIPTOR_AT, [-1])
            socket.send_fds(client.ours, [b"!"], [descriptor], socket.MSG_DONTWAIT)
        finally:
            os.close(descriptor)
        client.receiving = call
        on_exec = socket.MSG_CMSG_CLOEXEC if flags & os.O_CLOEXEC else 0
        call.replace(self._recvmsg, _CHANNEL, at, socket.MSG_DONTWAIT | on_exec)
        ptrace.resume_until_syscall(call.thread)

    def _finish_receiving(self, client: _Client) -> bool:
        call = client.receiving
        assert call is not None
        if ptrace.Call(call.thread).result == -errno.ENOSYS:  # gVisor also stops before the call
            ptrace.resume_until_syscall(call.thread)
            return False
        descriptor = -1
        with suppress(OSError):
            descriptor = c_int(call.read_word(_scratch(call) + _DESCRIPTOR_AT)).value
        call.finish(descriptor if descriptor >= 0 else -errno.EMFILE)
        ptrace.resume(call.thread)
        return True

    def _next_turn(self, client: _Client) -> None:
        client.receiving = None
        with suppress(OSError):  # a file that was not taken must not stay open, uncounted
            client.theirs.recv(64, socket.MSG_DONTWAIT)
        while client.waiting and not client.receiving:
            with suppress(ProcessLookupError):
                self._serve(client, client.waiting.popleft())


def _is_receiving(client: _Client, thread: int) -> bool:
    return client.receiving is not None and client.receiving.thread == thread


def _scratch(call: ptrace.Call) -> int:
    return (call.stack - _BELOW_STACK) & ~15
