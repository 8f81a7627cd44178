"""The few Linux calls for which Python has no function."""

import ctypes
import os
import signal
from functools import cache

WAIT_ALL = 0x40000000
"""`__WALL`: wait for traced threads too."""

_PR_SET_PDEATHSIG = 1
_PR_GET_SECCOMP = 21
_PR_SET_SECCOMP = 22
_PR_SET_CHILD_SUBREAPER = 36
_PR_SET_NO_NEW_PRIVS = 38
_SECCOMP_MODE_FILTER = 2
_CAPABILITY_VERSION_3 = 0x20080522
_INSTRUCTION_BYTES = 8


class _Program(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))


def die_with_parent(parent: int) -> None:
    _call("prctl", _PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
    if os.getppid() != parent:  # it died before the call above
        os._exit(1)


def adopt_orphans() -> None:
    _call("prctl", _PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))


def drop_capabilities() -> None:
    """For good: not even root gets them back by running a program."""
    _call("prctl", _PR_SET_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    _call("capset", (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION_3, 0), (ctypes.c_uint32 * 6)())


def ptrace(request: int, thread: int, address: int, data: int) -> int:
    ctypes.set_errno(0)  # -1 may also be a word that was read
    result: int = _libc().ptrace(request, thread, address, data)
    if result == -1 and ctypes.get_errno():
        raise _error("ptrace")
    return result


def load_filter(instructions: bytes) -> None:
    program = _Program(len(instructions) // _INSTRUCTION_BYTES, instructions)
    _call("prctl", _PR_SET_SECCOMP, ctypes.c_ulong(_SECCOMP_MODE_FILTER), ctypes.byref(program))


@cache
def _libc() -> ctypes.CDLL:
    libc = ctypes.CDLL(None, use_errno=True)
    libc.prctl(_PR_GET_SECCOMP)  # a first call is slow: make it before the forks, not in each
    libc.ptrace.argtypes, libc.ptrace.restype = [ctypes.c_long] * 4, ctypes.c_long
    return libc


def _call(function: str, *arguments: object) -> None:
    if getattr(_libc(), function)(*arguments) != 0:
        raise _error(function)


def _error(function: str) -> OSError:
    number = ctypes.get_errno()
    return OSError(number, f"{function}: {os.strerror(number)}")
