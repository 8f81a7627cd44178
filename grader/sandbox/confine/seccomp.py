"""seccomp: the system calls that a learner's process may make. Any other fails with EPERM."""

import errno
import fcntl
import os
import termios
from contextlib import suppress

import pyseccomp
from pyseccomp import EQ, MASKED_EQ, Arg

_CLONE_THREAD = 0x10000
# Landlock's first version lets open(O_RDONLY | O_TRUNC) empty a file that it may only read.
_WRITING = os.O_ACCMODE | os.O_CREAT | os.O_TRUNC | os.O_APPEND

# Absent on purpose: sched_yield, with which a loop could dodge the CPU limit on a busy machine;
# and each call that sends a signal, so that a fatal one is known to have come from outside.
_FREE = """
    read readv pread64 write writev sendto recvfrom close lseek _llseek dup dup2 dup3
    stat lstat fstat newfstatat statx stat64 lstat64 fstat64 fstatat64
    access faccessat faccessat2 readlink readlinkat getdents64 getcwd
    brk mmap mmap2 munmap mremap mprotect madvise
    rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall
    futex futex_time64 set_robust_list rseq sched_getaffinity getcpu
    clock_gettime clock_gettime64 clock_getres gettimeofday time times getrusage
    nanosleep clock_nanosleep clock_nanosleep_time64 select pselect6 poll ppoll pause
    getpid gettid getuid geteuid getgid getegid uname sysinfo getrandom exit exit_group
"""
_CONDITIONAL = [
    ("open", Arg(1, MASKED_EQ, _WRITING, 0)),
    ("openat", Arg(2, MASKED_EQ, _WRITING, 0)),
    ("clone", Arg(0, MASKED_EQ, _CLONE_THREAD, _CLONE_THREAD)),
    ("prlimit64", Arg(2, EQ, 0)),  # reading a limit, not setting one
    *(("ioctl", Arg(1, EQ, request)) for request in (termios.TCGETS, termios.FIOCLEX)),
    *(
        ("fcntl", Arg(1, EQ, command))
        for command in (fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_DUPFD_CLOEXEC)
    ),
]


def compiled_filter() -> bytes:
    """The allow-list as a BPF program, which each process can load at little cost."""
    rules = pyseccomp.SyscallFilter(pyseccomp.ERRNO(errno.EPERM))
    with suppress(OSError):  # from libseccomp 2.5: a tree, which the kernel loads sooner
        rules.set_attr(pyseccomp.Attr.CTL_OPTIMIZE, 2)
    for name, *conditions in (*((name,) for name in _FREE.split()), *_CONDITIONAL):
        if pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, name) >= 0:  # exists on this CPU
            rules.add_rule(pyseccomp.ALLOW, name, *conditions)
    # A filter can't see clone3's flags. On ENOSYS, libc falls back to clone.
    rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), "clone3")
    with os.fdopen(os.memfd_create("filter"), "w+b") as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.read()
