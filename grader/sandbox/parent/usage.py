"""What a process is doing right now."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple


class Usage(NamedTuple):
    cpu_seconds: float
    memory_bytes: int
    threads: int
    sleeping: bool
    """Only Linux tells sleep from waiting for a core. Elsewhere, all idle time counts as sleep."""


def usage_of(pid: int) -> Usage | None:
    """None once the process has ended."""
    return _from_proc(pid) if sys.platform == "linux" else _from_psutil(pid)


def _from_proc(pid: int) -> Usage | None:
    try:
        fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
    except (FileNotFoundError, ProcessLookupError):
        return None
    # proc(5) numbers the fields from 1, and the state is its third.
    state, user, system, threads, pages = (fields[number - 3] for number in (3, 14, 15, 20, 24))
    if state == b"Z" and int(threads) == 1:
        return None
    cpu = (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")
    return Usage(cpu, int(pages) * os.sysconf("SC_PAGE_SIZE"), int(threads), state in b"SZ")


def _from_psutil(pid: int) -> Usage | None:
    import psutil

    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        if process.status() != psutil.STATUS_ZOMBIE:
            cpu = sum(process.cpu_times()[:2])
            return Usage(cpu, process.memory_info().rss, process.num_threads(), True)
    return None
