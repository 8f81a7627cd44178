"""How many submissions this machine, or this container, can mark at once."""

import math
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_WORKER_MIB = 160
"""A worker and its fork server, beside the learner's own allowance."""


def default_jobs(learner_mib: int, cgroups: Path = Path("/sys/fs/cgroup")) -> int:
    if sys.platform != "linux":
        return os.cpu_count() or 1
    cores = [float(len(os.sched_getaffinity(0)))]
    memory = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for folder in _own_groups(cgroups):
        if len(quota := _numbers(folder, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")) == 2:
            cores.append(quota[0] / quota[1])
        memory += _numbers(folder, "memory.max", "memory.limit_in_bytes")
    fit = min(memory) // ((learner_mib + _WORKER_MIB) * 2**20)
    return max(1, min(math.ceil(min(cores)), fit))


def _own_groups(root: Path) -> Iterator[Path]:
    """Each control group that may limit us, of version 1 or 2."""
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            group = Path(path.lstrip("/"))
            yield from (root / controllers / folder for folder in (group, *group.parents))


def _numbers(folder: Path, *files: str) -> list[int]:
    """Without "max" and "-1", which mean no limit."""
    words = []
    for name in files:
        with suppress(OSError):
            words += (folder / name).read_text().split()
    return [int(word) for word in words if word.isdigit()]
