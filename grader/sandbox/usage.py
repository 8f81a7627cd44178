"""What a process, with the programs that it has started, is using right now."""

import ctypes
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from grader.sandbox.limits import MAX_FOLDER_DEPTH, MAX_THREADS, Limits, Overrun

PROVIDED_MTIME = 1_000_000_000
"""Set on provided files. Confined code can't set a time, so what has this one is not its work."""

_GONE = (FileNotFoundError, ProcessLookupError, NotADirectoryError)


class Usage(NamedTuple):
    cpu_seconds: float
    memory_bytes: int
    threads: int
    sleeping: bool
    """Only Linux tells sleep from waiting for a core. Elsewhere, all idle time counts as sleep."""


def usage_of(pid: int, programs: bool = False) -> Usage | None:
    """None once the process has ended. With `programs`, its whole process group counts."""
    if sys.platform != "linux":
        return _from_psutil(pid)
    own = _from_proc(pid)
    if own is None or not programs:
        return own
    others = (_from_proc(other) for other in process_group(pid) if other != pid)
    cpu, memory, threads, sleeping = zip(own, *filter(None, others), strict=True)
    return Usage(sum(cpu), sum(memory), sum(threads), all(sleeping))


def process_group(leader: int) -> Iterator[int]:
    for name in os.listdir("/proc"):  # noqa: PTH208
        with suppress(OSError):
            if name.isdigit() and os.getpgid(int(name)) == leader:
                yield int(name)


def check_process(usage: Usage, limits: Limits, memory_at_start: int) -> None:
    if usage.threads > MAX_THREADS:
        raise Overrun(f"started more than {MAX_THREADS} threads or programs")
    if usage.memory_bytes > memory_at_start + limits.memory_mib * 2**20:
        raise Overrun(f"used more than {limits.memory_mib} MiB of memory")


def check_folder(folder: str, limits: Limits, deleted_bytes: int = 0) -> None:
    """Raise `Overrun` if the code has put too much in its working folder."""
    count, size = 0, deleted_bytes
    for found in _contents(folder, 0):
        if found.st_mtime != PROVIDED_MTIME and not stat.S_ISLNK(found.st_mode):
            count += 1
            size += found.st_size if stat.S_ISREG(found.st_mode) else 0
            if count > limits.folder_files:
                raise Overrun(f"made more than {limits.folder_files} files and folders")
    if size > limits.folder_mib * 2**20:
        raise Overrun(f"wrote more than {limits.folder_mib} MiB of files")


def deleted_bytes(pid: int, folder: str, limits: Limits) -> int:
    """The room taken by files that were deleted from the folder, but are still open or mapped."""
    sizes: dict[int, int] = {}
    with suppress(*_GONE, PermissionError):  # that of a process which is exiting
        # Threads share these, but a main thread that has exited no longer shows them.
        thread = next((t for t in _threads(pid) if _stat(t)[0] != b"Z"), f"/proc/{pid}")
        for line in Path(thread, "maps").read_bytes().splitlines():
            if line.endswith(b"(deleted)") and os.fsencode(folder) in line:
                sizes[int(line.split()[4])] = limits.folder_mib * 2**20  # the most it can be
        for descriptor in Path(thread, "fd").iterdir():
            with suppress(*_GONE):
                found = descriptor.stat()
                if stat.S_ISREG(found.st_mode) and not found.st_nlink:
                    sizes[found.st_ino] = found.st_size * (found.st_mtime != PROVIDED_MTIME)
    return sum(sizes.values())


def _contents(folder: str, depth: int) -> Iterator[os.stat_result]:
    if depth > MAX_FOLDER_DEPTH:
        raise Overrun(f"nested folders more than {MAX_FOLDER_DEPTH} deep")
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                with suppress(*_GONE):
                    found = entry.stat(follow_symlinks=False)
                    yield found
                    if stat.S_ISDIR(found.st_mode):
                        yield from _contents(entry.path, depth + 1)
    except _GONE:
        pass
    except OSError as error:
        if len(os.fsencode(folder)) > 3800:
            raise Overrun("made a path too long to open") from error
        if not isinstance(error, PermissionError):  # only unconfined code can lock a folder
            raise


def _threads(pid: int) -> list[str]:
    return [f"/proc/{pid}/task/{name}" for name in os.listdir(f"/proc/{pid}/task")]  # noqa: PTH208


def _stat(folder: str) -> list[bytes]:
    """The fields from the state on, which is the third in proc(5)."""
    with open(f"{folder}/stat", "rb", buffering=0) as file:  # noqa: PTH123
        if fields := file.read(4096).rpartition(b")")[2].split():
            return fields
    raise ProcessLookupError


def _from_proc(pid: int) -> Usage | None:
    try:
        fields = _stat(f"/proc/{pid}")
        states = [fields[0]] if fields[20 - 3] == b"1" else list(_thread_states(pid))
    except _GONE:
        return None
    if set(states) <= {b"Z", b"X"} and len(states) <= 1:
        return None
    # Its own user and system time, and those of the children that it has waited for.
    cpu = sum(map(int, fields[14 - 3 : 18 - 3])) / os.sysconf("SC_CLK_TCK")
    memory = int(fields[24 - 3]) * os.sysconf("SC_PAGE_SIZE")
    return Usage(cpu, memory, len(states), set(states) <= {b"S", b"Z"})


def _thread_states(pid: int) -> Iterator[bytes]:
    for thread in _threads(pid):
        with suppress(*_GONE):
            yield _stat(thread)[0]


def _is_wine() -> bool:
    return sys.platform == "win32" and hasattr(ctypes.windll.ntdll, "wine_get_version")


def _from_psutil(pid: int) -> Usage | None:
    import psutil

    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        if process.status() != psutil.STATUS_ZOMBIE:
            cpu = sum(process.cpu_times()[:2])
            if _is_wine():  # it gives the caller's times for any process, but a thread's own
                cpu = sum(thread.user_time + thread.system_time for thread in process.threads())
            return Usage(cpu, process.memory_info().rss, process.num_threads(), True)
    return None
