"""Reads and changes the system call at which a traced thread has stopped."""

import ctypes
import errno
import os
import platform
import sys
from collections.abc import Iterable
from typing import NamedTuple

from grader.sandbox import linux

WORD = 8
SECCOMP_EVENT, EXEC_EVENT, STOP_EVENT = 7, 4, 128
SYSCALL_STOP = 0x85
"""In place of a signal's number: SIGTRAP with a flag."""

_PEEK, _POKE, _CONTINUE, _UNTIL_SYSCALL, _LISTEN = 2, 5, 7, 24, 0x4208
_GET_REGISTERS, _SET_REGISTERS, _SEIZE = 0x4204, 0x4205, 0x4206
_GENERAL_REGISTERS, _ARM_SYSCALL_NUMBER = 1, 0x404
_OPTIONS = 0x10009F
"""Flag syscall stops; follow forks, threads, execs and seccomp; kill them all if we die."""
_MAX_PATH = 4096


class _Layout(NamedTuple):
    """Places in the kernel's `user_regs_struct`."""

    size: int
    number: int
    arguments: tuple[int, ...]
    result: int
    stack: int


_LAYOUTS = {
    "x86_64": _Layout(27, 15, (14, 13, 12, 7, 9), 10, 19),
    "aarch64": _Layout(34, 8, (0, 1, 2, 3, 4), 0, 31),
}
_MACHINE = platform.machine()


def seize(pid: int) -> None:
    if _MACHINE not in _LAYOUTS or ctypes.sizeof(ctypes.c_long) != WORD:
        raise OSError(errno.ENOTSUP, f"it needs a 64-bit Python on {' or '.join(_LAYOUTS)}")
    linux.ptrace(_SEIZE, pid, 0, _OPTIONS)


def resume(thread: int, signal: int = 0) -> None:
    linux.ptrace(_CONTINUE, thread, 0, signal)


def resume_until_syscall(thread: int) -> None:
    linux.ptrace(_UNTIL_SYSCALL, thread, 0, 0)


def leave_stopped(thread: int) -> None:
    """Until a SIGCONT, as if it were not traced."""
    try:
        linux.ptrace(_LISTEN, thread, 0, 0)
    except OSError:  # gVisor can't
        resume(thread)


class Call:
    def __init__(self, thread: int) -> None:
        self.thread = thread
        self._layout = _LAYOUTS[_MACHINE]
        self._registers = (ctypes.c_long * self._layout.size)()
        self._transfer(_GET_REGISTERS, _GENERAL_REGISTERS, self._registers)
        self.number: int = self._registers[self._layout.number]
        self.arguments: list[int] = [self._registers[place] for place in self._layout.arguments]
        self.result: int = self._registers[self._layout.result]
        self.stack: int = self._registers[self._layout.stack]

    def replace(self, number: int, *arguments: int) -> None:
        """Make another call in its place. `finish` puts the registers back."""
        registers = type(self._registers)(*self._registers)
        for place, value in zip(self._layout.arguments, arguments, strict=False):
            registers[place] = value
        self._set_number(registers, number)

    def skip(self, result: int) -> None:
        self._registers[self._layout.result] = result
        self._set_number(self._registers, -1)

    def finish(self, result: int) -> None:
        self._registers[self._layout.result] = result
        self._transfer(_SET_REGISTERS, _GENERAL_REGISTERS, self._registers)

    def read_word(self, address: int) -> int:
        return linux.ptrace(_PEEK, self.thread, address, 0)

    def write_words(self, address: int, words: Iterable[int]) -> None:
        for place, word in enumerate(words):
            linux.ptrace(_POKE, self.thread, address + place * WORD, word)

    def read_path(self, address: int) -> str:
        text, skipped = b"", address % WORD  # an aligned word never reaches an unmapped page
        for at in range(address - skipped, address + _MAX_PATH, WORD):
            text += self.read_word(at).to_bytes(WORD, sys.byteorder, signed=True)
            if (end := text.find(0, skipped)) >= 0:
                return os.fsdecode(text[skipped:end])
        raise OSError(errno.ENAMETOOLONG, "")

    def _set_number(self, registers: "ctypes.Array[ctypes.c_long]", number: int) -> None:
        if _MACHINE == "aarch64":
            self._transfer(_SET_REGISTERS, _ARM_SYSCALL_NUMBER, ctypes.c_int(number))
        else:
            registers[self._layout.number] = number
        self._transfer(_SET_REGISTERS, _GENERAL_REGISTERS, registers)

    def _transfer(
        self, request: int, kind: int, buffer: "ctypes.Array[ctypes.c_long] | ctypes.c_int"
    ) -> None:
        vector = (ctypes.c_ulong * 2)(ctypes.addressof(buffer), ctypes.sizeof(buffer))
        linux.ptrace(request, self.thread, kind, ctypes.addressof(vector))
