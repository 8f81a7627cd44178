"""seccomp: the system calls that a learner's process may make. Any other fails with EPERM."""

import errno
import fcntl
import os
import socket
import stat
import tempfile
import termios
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import pyseccomp
from pyseccomp import ALLOW, EQ, ERRNO, MASKED_EQ, Arg

Rule = tuple[Any, ...]
"""An action, a call's name, and conditions on its arguments."""

_CLONE_FS, _CLONE_FILES, _CLONE_THREAD = 0x200, 0x400, 0x10000
_CLONE_ESCAPES = 0x7E828080
"""New namespaces, CLONE_PARENT and CLONE_UNTRACED."""
_RENAME_NOREPLACE = 1
_SOCKET_TYPE_MASK = 0xF

# Absent on purpose: sched_yield, with which a loop could dodge the CPU limit on a busy machine;
# each call that sends a signal, so that a fatal one is known to have come from outside; and
# those that make links or devices or change a mode or a time, which Landlock doesn't all govern.
_FREE = """
    read readv pread64 preadv write writev pwrite64 pwritev sendto recvfrom
    lseek _llseek dup dup2 dup3 pipe pipe2 ftruncate ftruncate64 chdir fchdir getcwd
    stat lstat fstat newfstatat statx stat64 lstat64 fstat64 fstatat64 statfs fstatfs
    access faccessat faccessat2 readlink readlinkat getdents getdents64
    brk mmap mmap2 munmap mremap mprotect madvise msync
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigsuspend sigaltstack restart_syscall
    alarm setitimer getitimer futex futex_time64 set_robust_list rseq sched_getaffinity getcpu
    clock_gettime clock_gettime64 clock_getres gettimeofday time times getrusage
    nanosleep clock_nanosleep clock_nanosleep_time64 select pselect6 poll ppoll pause
    epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd2 getsockname
    getpid getppid getpgrp gettid getuid geteuid getgid getegid getgroups getresuid getresgid
    getrlimit uname sysinfo getrandom exit exit_group
"""
_FOR_PROGRAMS = "fork vfork wait4 waitid arch_prctl set_tid_address"
_ANSWERS = {
    # These change nothing, and succeed: they would reach past the process, or only waste time.
    0: "fsync fdatasync fchmod flock fadvise64",
    # A filter can't see clone3's flags. On ENOSYS, callers fall back to simpler calls.
    errno.ENOSYS: "clone3 openat2 sendfile copy_file_range",
    errno.ENOTSUP: "fallocate listxattr llistxattr flistxattr getxattr lgetxattr fgetxattr",
}
_FCNTL = "F_GETFD F_SETFD F_GETFL F_DUPFD F_DUPFD_CLOEXEC F_GETLK F_SETLK F_SETLKW"
_IOCTL = (termios.TCGETS, termios.TIOCGWINSZ, termios.FIOCLEX, termios.FIONCLEX, termios.FIONBIO)


def plain_filter(programs: bool) -> bytes:
    """Leaves it to Landlock which files the calls may reach."""
    return _compiled([*_rules(programs), *_file_rules(programs)])


def brokered_filter(programs: bool, traced: list[str], channel: int) -> bytes:
    """Stops the `traced` calls for the tracer. With no tracer, they fail."""
    return _compiled(
        [
            *_rules(programs),
            *((pyseccomp.TRACE(0), name) for name in traced),
            (ALLOW, "recvmsg"),
            # Starting a program closes all other descriptors, but it will need this one.
            (ALLOW, "close", Arg(0, pyseccomp.NE, channel)),
            (ERRNO(errno.ENOSYS), "close_range"),
        ]
    )


def number_of(call: str) -> int:
    """Negative if this kind of CPU has no such call."""
    return int(pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, call))


def _compiled(allowed: list[Rule]) -> bytes:
    """A BPF program, which each process can load at little cost."""
    rules = pyseccomp.SyscallFilter(ERRNO(errno.EPERM))
    with suppress(OSError):  # from libseccomp 2.5: a tree, which the kernel loads sooner
        rules.set_attr(pyseccomp.Attr.CTL_OPTIMIZE, 2)
    for action, name, *conditions in allowed:
        if number_of(name) >= 0:
            rules.add_rule(action, name, *conditions)
    with tempfile.TemporaryFile() as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.read()


def _rules(programs: bool) -> Iterator[Rule]:
    for name in _FREE.split() + (_FOR_PROGRAMS.split() if programs else []):
        yield ALLOW, name
    for number, names in _ANSWERS.items():
        yield from ((ERRNO(number), name) for name in names.split())
    # A thread shares its files, so that the limits on them hold for the process.
    thread = _CLONE_THREAD | _CLONE_FILES | _CLONE_FS
    yield ALLOW, "clone", Arg(0, MASKED_EQ, thread | _CLONE_ESCAPES, thread)
    if programs:
        yield ALLOW, "clone", Arg(0, MASKED_EQ, _CLONE_THREAD | _CLONE_ESCAPES, 0)
    yield ALLOW, "prlimit64", Arg(2, EQ, 0)  # reading a limit, not setting one
    yield ALLOW, "umask", Arg(0, MASKED_EQ, stat.S_IRWXU, 0)
    yield ERRNO(0), "utimensat", Arg(1, EQ, 0)  # on an open file, as `touch` does
    # For asyncio. Unlike a datagram socket, one of this pair can reach only the other.
    stream = Arg(1, MASKED_EQ, _SOCKET_TYPE_MASK, socket.SOCK_STREAM)
    yield ALLOW, "socketpair", Arg(0, EQ, socket.AF_UNIX), stream
    yield from ((ALLOW, "ioctl", Arg(1, EQ, request)) for request in _IOCTL)
    yield from ((ALLOW, "fcntl", Arg(1, EQ, getattr(fcntl, name))) for name in _FCNTL.split())
    yield ALLOW, "fcntl", Arg(1, EQ, fcntl.F_SETFL), Arg(2, MASKED_EQ, os.O_ASYNC, 0)


def _file_rules(programs: bool) -> Iterator[Rule]:
    for name, flags in (("open", 1), ("openat", 2)):
        # Landlock's first versions let O_TRUNC empty a file that is not opened for writing.
        yield ALLOW, name, Arg(flags, MASKED_EQ, os.O_ACCMODE | os.O_TRUNC, os.O_RDONLY)
        for mode in (os.O_WRONLY, os.O_RDWR):
            yield ALLOW, name, Arg(flags, MASKED_EQ, os.O_ACCMODE, mode)
    for name, mode in (("mkdir", 1), ("mkdirat", 2)):  # we must be able to look inside
        yield ALLOW, name, Arg(mode, MASKED_EQ, stat.S_IRWXU, stat.S_IRWXU)
    for name in "close close_range creat unlink unlinkat rmdir rename renameat".split():  # noqa: SIM905
        yield ALLOW, name
    yield ALLOW, "renameat2", Arg(4, MASKED_EQ, 0xFFFFFFFF & ~_RENAME_NOREPLACE, 0)
    if programs:
        yield ALLOW, "execve"
