"""Starts a clean Python: with our import path, but not our folder, environment or terminal."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import platformdirs

from grader.sandbox.limits import ONE_THREAD
from grader.sandbox.settings import Settings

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
    "LANG": "C.UTF-8",
    "TZ": "UTC0",
    "MPLBACKEND": "Agg",
    "JOBLIB_MULTIPROCESSING": "0",
    "LOKY_MAX_CPU_COUNT": "1",
    "MALLOC_TRIM_THRESHOLD_": str(2**24),  # reuse freed pages: faulting in new ones is slow
    "MALLOC_MMAP_THRESHOLD_": str(2**22),
    "MALLOC_ARENA_MAX": "1",  # each arena would take 64 MiB of the memory limit
}


def start_python(
    module: str, stdin: Any, settings: Settings, root: Path
) -> subprocess.Popen[bytes]:
    """Runs `main` of a module in `child`, with the root of its working folders as HOME."""
    here = Path.cwd()
    path = [entry for entry in sys.path if entry and not _is_same(Path(entry), here)]
    path.append(str(Path(__file__).parents[3]))
    code = f"import sys; sys.path[:] = sys.argv[1:]; from {_CHILD}.{module} import main; main()"
    # A Windows environment's python.exe is only a launcher, whose CPU time would tell nothing.
    python = getattr(sys, "_base_executable", "") if sys.platform == "win32" else sys.executable
    environment = _ENVIRONMENT | {
        name: os.environ[name] for name in _PASSED_ON if name in os.environ
    }
    environment |= {"HOME": str(root), "TMPDIR": str(root), "PATH": _search_path(settings)}
    if settings.packages or settings.any_package:
        environment["MPLCONFIGDIR"] = str(platformdirs.user_cache_path("grader") / "matplotlib")
    if sys.platform == "win32":
        environment |= dict.fromkeys(("USERPROFILE", "TEMP", "TMP"), str(root))
    return subprocess.Popen(
        [python, "-S", "-P", "-c", code, *map(os.path.abspath, path)],
        stdin=stdin,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        cwd=here.anchor,
        env=environment,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # spared by Ctrl-C
    )


def last_error(process: subprocess.Popen[bytes]) -> str:
    """The last line of what it wrote to standard error. Waits until it has ended."""
    return b"".join(list(process.stderr or ())[-1:]).decode(errors="replace").strip()


def _is_same(entry: Path, here: Path) -> bool:
    return entry.absolute() == here and not here.is_relative_to(sys.base_prefix)


def _search_path(settings: Settings) -> str:
    """Only the folders that hold allowed programs. Windows also finds its libraries by PATH."""
    if sys.platform == "win32":
        return os.environ.get("PATH", "")
    found = filter(None, map(shutil.which, settings.programs))
    folders = [str(Path(program).absolute().parent) for program in found]
    usual = os.defpath.split(os.pathsep)
    return os.pathsep.join(dict.fromkeys([*(f for f in folders if f not in usual), *usual]))
