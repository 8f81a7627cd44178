"""The limits and settings that a process inherits from the one that starts it."""

import os
import resource
import signal
import sys
from contextlib import suppress
from pathlib import Path

from grader.sandbox.limits import MAX_OPEN_FILES, Interference, Limits

MAX_DESCRIPTOR = 1024
"""Of the fork server."""
_STACK_BYTES = 8 * 2**20


def reset_inherited_state() -> None:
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
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, MAX_DESCRIPTOR), most))
        resource.setrlimit(resource.RLIMIT_NOFILE, (MAX_DESCRIPTOR, MAX_DESCRIPTOR))
    stack, most = resource.getrlimit(resource.RLIMIT_STACK)
    if stack != _STACK_BYTES:
        with suppress(ValueError, OSError):
            most = most if most == resource.RLIM_INFINITY else max(most, _STACK_BYTES)
            resource.setrlimit(resource.RLIMIT_STACK, (_STACK_BYTES, most))
            os.execv(sys.executable, sys.orig_argv)  # libc reads it at the start, for threads


def address_space() -> int:
    return int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()


def resource_limits(limits: Limits) -> dict[int, int]:
    wanted = {
        "-v": (resource.RLIMIT_AS, address_space() + limits.memory_mib * 2**20),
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
