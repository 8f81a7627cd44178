"""Keeps a test from doing harm with what the learner's code gave it.

A test may open a path that the code returned, or count up to a number that it returned.
"""

import builtins
import io
import os
import shutil
import signal
import sys
import sysconfig
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from grader.remote.failure import Failure
from grader.remote.precedent import Precedent
from grader.remote.session import Session
from grader.sandbox.patching import patched

_READING = [(builtins, "open"), (io, "open"), (os, "listdir"), (os, "scandir")]
_CHANGING = [(os, name) for name in ("remove", "unlink", "rmdir", "rename", "replace")]
_CHANGING.append((shutil, "rmtree"))
_GRADER = f"{Path(__file__).parents[1]}{os.sep}"
_LIBRARIES = (Path(sysconfig.get_path(name)).resolve() for name in ("stdlib", "purelib", "platlib"))
_SYSTEM = (*(f"{folder}{os.sep}" for folder in _LIBRARIES), "/usr/share/", "/sys/", "/dev/null")


@contextmanager
def keeping_to_folder(session: Session, suites: str, reference: Precedent | None) -> Iterator[None]:
    """Outside the working folder, a test may use only the files that it used on the reference."""
    folder = f"{session.sandbox.folder.path}{os.sep}"

    def check(given: Any, is_read: bool) -> None:
        if not _is_for_a_test(suites):
            return
        path = os.path.realpath(os.fsdecode(given))
        if f"{path}{os.sep}".startswith(folder):
            return
        if is_read and path.startswith(_SYSTEM) and not path.startswith((_GRADER, suites)):
            return
        session.record.opened.add(path)
        if not (session.program.is_ours or (reference and path in reference.opened)):
            session.lost_by = Failure("Your code gave the test a path outside its working folder.")
            raise session.lost_by

    def guarded(real: Callable[..., Any], reads: bool) -> Callable[..., Any]:
        def call(*args: Any, **kwargs: Any) -> Any:
            mode = kwargs.get("mode", args[1] if reads and args[1:] else "r")
            for given in args[: 1 if reads else 2]:
                if isinstance(given, str | bytes | os.PathLike) and "dir_fd" not in kwargs:
                    check(given, reads and set(mode) <= set("rbt"))
            return real(*args, **kwargs)

        return call

    with patched(
        *((owner, name, guarded(getattr(owner, name), True)) for owner, name in _READING),
        *((owner, name, guarded(getattr(owner, name), False)) for owner, name in _CHANGING),
    ):
        yield


def _is_for_a_test(suites: str) -> bool:
    """As opposed to our own work, an import, or another thread's."""
    frame: Any = sys._getframe(3)
    while frame:
        file = frame.f_code.co_filename
        if file.startswith(suites):
            return True
        is_ours = file.startswith(_GRADER) and not file.endswith(("intercepts.py", "commands.py"))
        if is_ours or file.startswith("<frozen importlib"):
            return False
        frame = frame.f_back
    return False


@contextmanager
def limiting_time(session: Session, seconds: float) -> Iterator[Callable[[], object]]:
    """Gives the function that starts a check's clock. Only the main thread gets signals."""
    if sys.platform == "win32" or threading.current_thread() is not threading.main_thread():
        yield lambda: None
        return

    def stop(number: int, frame: object) -> None:
        session.sandbox.end_process()
        detail = f"The test was still working on what your code gave after {seconds:g} s."
        session.lost_by = Failure(detail, stopped=True)
        raise session.lost_by

    earlier = signal.signal(signal.SIGVTALRM, stop)
    try:
        yield lambda: signal.setitimer(signal.ITIMER_VIRTUAL, seconds, seconds)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, earlier or signal.SIG_DFL)
