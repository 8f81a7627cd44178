"""Starts a clean Python: with our import path, but not our folder, environment or terminal."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from grader.sandbox.limits import ONE_THREAD

_CHILD = "grader.sandbox.child"
_PASSED_ON = (
    "LD_LIBRARY_PATH",
    "SYSTEMROOT",
    "PYTHONHOME",
    "OPENBLAS_CORETYPE",
    "OPENBLAS_L2_SIZE",
)
_ENVIRONMENT = ONE_THREAD | {
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "MALLOC_TRIM_THRESHOLD_": str(2**24),  # reuse freed pages: faulting in new ones is slow
    "MALLOC_MMAP_THRESHOLD_": str(2**22),
    "MALLOC_ARENA_MAX": "1",  # each arena would take 64 MiB of the memory limit
}


def start_python(module: str, stdin: Any) -> subprocess.Popen[bytes]:
    """Runs `main` of a module of this package."""
    here = Path.cwd()
    path = [entry for entry in sys.path if entry and Path(entry) != here]
    path.append(str(Path(__file__).parents[3]))
    code = f"import sys; sys.path[:] = sys.argv[1:]; from {_CHILD}.{module} import main; main()"
    # A Windows environment's python.exe is only a launcher, whose CPU time would tell nothing.
    python = getattr(sys, "_base_executable", "") if sys.platform == "win32" else sys.executable
    return subprocess.Popen(
        [python, "-S", "-P", "-c", code, *path],
        stdin=stdin,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        cwd=here.anchor,
        env=_ENVIRONMENT | {name: os.environ[name] for name in _PASSED_ON if name in os.environ},
        start_new_session=True,
    )


def last_error(process: subprocess.Popen[bytes]) -> str:
    """The last line of what it wrote to standard error. Waits until it has ended."""
    return b"".join(list(process.stderr or ())[-1:]).decode(errors="replace").strip()
